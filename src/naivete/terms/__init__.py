"""The types of term. Each summarises rows, merges, gives held-out evidence and becomes a form."""
