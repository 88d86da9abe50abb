"""Turn images into pattern codes, choose the patterns, and search pictures with a model."""
