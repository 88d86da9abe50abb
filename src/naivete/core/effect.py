"""One column's whole effect, with the rows behind each value and a band for its uncertainty."""

from typing import Any

import numpy as np

from naivete.arrays import Floats
from naivete.core.bands import with_neighbours
from naivete.core.forms.log_odds import contrasts
from naivete.core.part import TermTable
from naivete.errors import InputError

DEVIATIONS = 1.96
CURVE_BINS = 50
# Haldane's correction, which keeps the band finite where a class has no row.
HALF_A_ROW = 0.5


def margins(table: TermTable) -> Floats:
    """Return half the width of the 95% band of each value's log-odds, indexed [value, class].

    For counts it is Woolf's interval, for the rows that the value draws on, with its neighbours'.
    """
    assert table.counts is not None
    counts = table.counts.copy()
    if table.variances is not None:
        # The other classes count as far as they are expected at the value.
        shares = counts + 1e-100
        others = ~np.eye(counts.shape[1], dtype=bool)
        theirs = (shares**2 * table.variances) @ others / (shares @ others + 1e-100) ** 2
        return np.asarray(DEVIATIONS * np.sqrt(table.variances + theirs))
    if table.cuts is not None and table.reach > 0:
        bins = slice(len(table.cuts) + 1)
        counts[bins] = with_neighbours(counts[bins], table.reach)
    rest = counts.sum(axis=1, keepdims=True) - counts
    return np.asarray(DEVIATIONS * np.sqrt(1 / (counts + HALF_A_ROW) + 1 / (rest + HALF_A_ROW)))


def effect_frame(table: TermTable, class_weights: Floats, toward: int) -> Any:
    """Return the change in log-odds toward a class for each value of a column."""
    import pandas as pd

    if table.counts is None or table.evidence is None or table.kind == "text":
        raise InputError(
            f"{table.term!r} is a term of the kind {table.kind!r}, which has no list of values. "
            "Use naivete.plot.evidence, or the default model's kind for the column."
        )
    lows, highs = np.full((2, len(table.values)), np.nan)
    if table.cuts is not None:
        n_bins = len(table.cuts) + 1
        lows[:n_bins] = np.append(-np.inf, table.cuts)
        highs[:n_bins] = np.append(table.cuts, np.inf)
    evidence = contrasts(table.evidence, class_weights)[:, toward]
    margin = margins(table)[:, toward]
    columns = {"value": table.values, "low": lows, "high": highs, "rows": table.counts.sum(axis=1)}
    band = {"evidence": evidence, "lower": evidence - margin, "upper": evidence + margin}
    return pd.DataFrame(columns | band)
