"""What a model has learned about one term, printed as a textbook would."""

from typing import Any

import numpy as np

from naivete.arrays import Array, Floats
from naivete.cli.terminal import heading, print_table, say
from naivete.core.data.arrow import as_text
from naivete.core.effect import margins
from naivete.core.forms.log_odds import contrasts
from naivete.core.model import Model
from naivete.core.part import TermTable
from naivete.core.table_model import TableModel
from naivete.report.outline import coarser
from naivete.wording import amount


def print_term(table: TermTable, model: Model, classes: Array, limit: int | None) -> None:
    """Print the tables of a term for these classes, each of at most `limit` values."""
    names = [as_text(model.labels[c]) for c in classes]
    if table.parameters:
        heading(f"{table.term} ({table.kind})")
        print_table(["", *names], _parameters(table, model, classes))
    if limit and table.kind == "binned" and len(table.values) > limit:
        table = coarser(table, limit // 2)
    rows = _chosen_values(table, limit)
    if not rows:
        return
    header, values = ["word" if table.kind == "text" else table.term, *names], table.values
    if (counts := table.counts) is not None:
        heading(f"{table.term}: frequencies")
        lines = [(values[r], counts[r]) for r in rows]
        if table.kind != "text":
            lines.append(("total", counts.sum(axis=0)))
        cells = [[value, *map(amount, line[classes]), amount(line.sum())] for value, line in lines]
        print_table([*header, "total"], cells)
    if table.likelihoods is not None:
        heading(f"{table.term}: likelihoods, P(value | class)")
        cells = probabilities(table.likelihoods, counts, rows, classes)
        print_table(header, [[values[r], *line] for r, line in zip(rows, cells, strict=True)])
    is_tuned = model.method.is_tuned
    if table.evidence is not None and (is_tuned or table.likelihoods is None):
        heading(f"{table.term}: evidence, as the change in log-odds toward each class")
        odds = contrasts(table.evidence[rows], model.class_weights)[:, classes]
        cells = [[f"{value:+.2f}" for value in line] for line in odds]
        if is_tuned and counts is not None and table.kind in ("binned", "categorical"):
            cells = [
                [f"{cell} ±{margin:.2f}" for cell, margin in zip(line, own, strict=True)]
                for line, own in zip(cells, margins(table)[rows][:, classes], strict=True)
            ]
        print_table(header, [[values[r], *line] for r, line in zip(rows, cells, strict=True)])
    if len(rows) < len(values):
        say(f"  ({len(rows)} of {len(values):,} values; --all shows the rest)")


def probabilities(
    shares: Floats, counts: Floats | None, rows: Any, columns: Any
) -> list[list[str]]:
    """Spell some of `shares`, with the fractions that give them if no smoothing came between."""
    counts = np.zeros_like(shares) if counts is None else counts
    totals = counts.sum(axis=0)
    are_fractions = totals.all() and np.allclose(shares * totals, counts, 1e-9, 1e-6)

    def spell(row: int, column: int) -> str:
        share = shares[row, column]
        text = f"{share:.1e}" if 1e-9 < share < 0.001 else f"{share:.3f}"
        fraction = f"{amount(counts[row, column])}/{amount(totals[column])} = "
        return fraction + text if are_fractions else text

    return [[spell(row, column) for column in columns] for row in rows]


def _parameters(table: TermTable, model: Model, classes: Array) -> list[list[str]]:
    schema = model.schema if isinstance(model, TableModel) else None
    is_time = schema and (table.term, "time") in zip(schema.names, schema.types, strict=True)

    def spell(name: str, value: float) -> str:
        # A model keeps times in seconds.
        if is_time and name == "mean" and np.isfinite(value):
            moment = str(np.datetime64(round(value), "s"))
            return moment.replace("T", " ").removeprefix("1970-01-01 ")
        if is_time and name == "standard deviation":
            return f"{value / 86_400:,.4g} days"
        return f"{value:,.6g}"

    return [
        [name, *(spell(name, value) for value in values[classes])]
        for name, values in table.parameters.items()
    ]


def _chosen_values(table: TermTable, limit: int | None) -> list[int]:
    """Return the values to list: the commonest or, of an interaction, the strongest few."""
    if limit is None or len(table.values) <= limit or table.kind == "text":
        return list(range(len(table.values))[:limit])
    if table.counts is not None:
        return sorted(np.argsort(-table.counts.sum(axis=1), kind="stable")[:limit])
    assert table.evidence is not None
    return sorted(np.argsort(-np.ptp(table.evidence, axis=1), kind="stable")[: limit // 3])
