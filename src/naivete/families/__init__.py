"""Likelihood families: each turns statistics into a scorer form. Smoothing lives here."""
