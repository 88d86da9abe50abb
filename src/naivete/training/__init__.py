"""Training: one driver over a source of rows, one sampler and one stacker."""
