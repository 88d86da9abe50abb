"""What the default model learns from a bounded sample: bins, terms, smoothing and weights."""
