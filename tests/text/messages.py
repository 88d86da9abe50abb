"""Made-up labelled messages."""

import numpy as np


def messages(n_rows, shares=(0.5, 0.5), seed=0, topical=0.25, length=10):
    """Return texts in which some words belong to the class, and their labels c0, c1, ..."""
    random = np.random.default_rng(seed)
    codes = random.choice(len(shares), n_rows, p=np.divide(shares, np.sum(shares)))
    ranks = random.zipf(1.4, (n_rows, length)) % 3000
    is_topical = random.random(ranks.shape) < topical
    texts = [
        " ".join(
            f"t{code}x{rank % 20}" if own else f"w{rank}" for rank, own in zip(*row, strict=True)
        )
        for code, *row in zip(codes, ranks.tolist(), is_topical.tolist(), strict=True)
    ]
    return texts, np.array([f"c{code}" for code in codes])
