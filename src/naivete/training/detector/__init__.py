"""Train a model that finds a thing in pictures, from its patches and pictures that lack it."""
