"""What every model is made of: typed columns, blocks, statistics, forms and the scorer."""
