"""HTML: the report of an evaluation, and a model's display in a notebook."""
