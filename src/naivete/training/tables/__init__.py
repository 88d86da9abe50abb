"""What the default model learns from a sample of a table: bins, terms and their weights."""
