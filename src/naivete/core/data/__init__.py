"""Turning what users pass into typed columns, blocks and labels."""
