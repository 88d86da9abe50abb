"""Choosing how far each term's counts are smoothed, by held-out log-likelihood."""

import numpy as np

from naivete.arrays import Array, Floats
from naivete.training.config import Config
from naivete.training.tables.counts import Counts

TRIAL_TERMS = 3
MIN_ALPHA = 1e-3
ROWS_PER_PSEUDO_COUNT = 4


def smooth_singles(
    counts: Counts, is_ordered: Array, alpha: float, config: Config
) -> tuple[Floats, Floats]:
    """Return the best smoothing for each single column, and what the column then gains."""
    choices = np.zeros((len(config.widths), len(is_ordered), 3))
    choices[..., 0] = np.array(config.widths)[:, None]
    # No weight is fitted to a few rows, and so none could make up for too much smoothing.
    most = max(config.number_pseudo_count, counts.rows.totals.sum() / ROWS_PER_PSEUDO_COUNT)
    pseudo_counts = np.minimum(config.pseudo_counts, most)[:, None]
    choices[..., 2] = np.where(is_ordered, config.number_pseudo_count, pseudo_counts)
    choices[..., 2] *= max(alpha, MIN_ALPHA)
    gains = np.array([counts.gains(counts.evidence(choice)) for choice in choices])
    best = (gains - config.roughness_cost * np.arange(len(choices))[:, None]).argmax(axis=0)
    terms = np.arange(len(best))
    return choices[best, terms], gains[best, terms]


def smooth_joint(counts: Counts, alpha: float, config: Config) -> Floats:
    """Return one smoothing for all these terms of several columns: the best for the first few."""
    pseudo = config.joint_pseudo_count * max(alpha, MIN_ALPHA)
    widths = [config.joint_width * (len(term) - 1) for term in counts.grid.terms]
    usual = np.array([(width, config.joint_share, pseudo) for width in widths])
    choices: list[Floats] = [usual * (multiple, multiple, 1) for multiple in config.joint_multiples]
    return max(choices, key=lambda own: counts.gains(counts.evidence(own[:TRIAL_TERMS])).sum())
