"""From raw strings to words, word counts and the default model's n-gram weights."""
