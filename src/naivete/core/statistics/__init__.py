"""Unsmoothed statistics for each column and class. Those of any two sets of rows merge."""
