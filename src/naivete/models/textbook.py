"""The frequency and likelihood tables of each family, as a textbook prints them."""

from collections.abc import Sequence

import numpy as np

from naivete.arrays import Floats
from naivete.core.data.blocks import Name
from naivete.core.forms.linear import Linear
from naivete.core.forms.lookup import Lookup
from naivete.core.statistics.levels import LevelCounts
from naivete.families.gaussian import Bells
from naivete.models.part import TermTable, importance

# The middles of the four quarters of a standard bell curve.
QUARTERS = np.array([-1.15, -0.32, 0.32, 1.15])
# Importance compares every class with every other, so it samples this many of them.
SAMPLED_CLASSES = 64


def gaussian_tables(names: Sequence[Name], bells: Bells, weight: Floats) -> list[TermTable]:
    form, spread = bells.form(), np.sqrt(bells.variance)
    step = -(-weight.shape[1] // SAMPLED_CLASSES)
    tables = []
    for j, name in enumerate(names):
        typical = (bells.mean[j, ::step] + QUARTERS[:, np.newaxis] * spread[j, ::step]).ravel()
        evidence = form.offset[j] - ((typical[:, np.newaxis] - form.mean[j]) * form.scale[j]) ** 2
        frequencies = np.tile(weight[j, ::step], len(QUARTERS))
        rank = importance(evidence, frequencies, weight[j]) if weight[j].any() else 0.0
        parameters = {"rows": weight[j], "mean": bells.mean[j], "standard deviation": spread[j]}
        tables.append(TermTable(name, "gaussian", rank, parameters=parameters))
    return tables


def poisson_tables(names: Sequence[Name], rates: Floats, observed: Floats) -> list[TermTable]:
    step = -(-observed.shape[1] // SAMPLED_CLASSES)
    tables = []
    for name, rate, weight in zip(names, rates, observed, strict=True):
        evidence = rate[::step, np.newaxis] * np.log(rate) - rate
        rank = importance(evidence, weight[::step], weight) if weight.any() else 0.0
        parameters = {"rows": weight, "mean": rate}
        tables.append(TermTable(name, "poisson", rank, parameters=parameters))
    return tables


def _level_table(
    name: Name, kind: str, values: Sequence[str], counts: Floats, logs: Floats
) -> TermTable:
    rank = importance(logs, counts.sum(axis=1), counts.sum(axis=0)) if counts.any() else 0.0
    return TermTable(name, kind, rank, values, counts, np.exp(logs), logs)


def bernoulli_tables(
    names: Sequence[Name], form: Linear, ones: Floats, observed: Floats
) -> list[TermTable]:
    absent = np.zeros_like(ones) if form.offsets is None else form.offsets
    counts = np.stack([np.maximum(observed - ones, 0.0), ones], axis=1)
    logs = np.stack([absent, absent + form.weights], axis=1)
    return [
        _level_table(name, "bernoulli", ["0", "1"], counts[j], logs[j])
        for j, name in enumerate(names)
    ]


def categorical_tables(
    names: Sequence[Name], values: Sequence[Sequence[str]], levels: LevelCounts, form: Lookup
) -> list[TermTable]:
    logs = np.split(form.table, form.starts[1:-1])
    return [
        _level_table(name, "categorical", values[j], counts, logs[j])
        for j, (name, counts) in enumerate(zip(names, levels.split(), strict=True))
    ]


def counts_table(
    term: Name, names: Sequence[Name], counts: Floats, logs: Floats, class_weights: Floats
) -> TermTable:
    per_row = counts.sum() / class_weights.sum()
    rank = float(per_row * importance(logs, counts.sum(axis=1), class_weights))
    likelihoods = np.exp(logs) if logs.max() <= 0 else None
    return TermTable(term, "counts", rank, list(map(str, names)), counts, likelihoods, logs)
