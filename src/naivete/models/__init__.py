"""Trained models: immutable, free of scikit-learn, and what a model file holds."""
