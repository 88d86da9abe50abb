"""Smoothed tables of counts over the bins and categories of one or more columns."""
