"""What the default model learns from a sample of texts: n-grams and their weights."""
