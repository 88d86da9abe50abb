"""Models and rows that the tests of every export share."""

from functools import cache

import numpy as np
import pandas as pd
import pyarrow as pa

from naivete import NaiveBayes


@cache
def public(path, plain):
    frame = pd.read_csv(path, keep_default_na=False, na_values=[""])
    frame = frame.sample(min(len(frame), 3000), random_state=0, ignore_index=True)
    labels, held = frame.pop("class"), len(frame) // 4
    model = NaiveBayes(plain=plain, interactions=None if plain or labels.nunique() < 9 else 4)
    return model.fit(frame[held:], labels[held:]), frame[:held]


def mixed_rows(n, seed):
    rng = np.random.default_rng(seed)
    a, b, c, d = rng.normal(size=(4, n))
    shop = rng.choice(["north", "south", "west", f"only in {seed}"], n)
    labels = (a > 0.3) * 1 + ((d > 0) ^ (shop == "north") ^ (c > 0.7))
    # Only a weighted sum of the three shows what a was.
    a, b = a + 9 * b + 9 * c, b - c
    columns = {"a": a, "b": b * 1e-9, "c": c.astype(np.float32), "d": np.exp(3 * d), "shop": shop}
    columns |= {"visits": rng.poisson(1 + labels), "member": rng.random(n) < 0.2 + labels / 4}
    gaps = {name: pa.array(v, mask=rng.random(n) < 0.02) for name, v in columns.items()}
    return pa.table(gaps), np.array(["low", "middle", "high"])[labels]


@cache
def mixed_model(plain):
    return NaiveBayes(plain=plain).fit(*mixed_rows(4000, 0))
