"""Each estimator's arguments, and the terms that they choose."""
