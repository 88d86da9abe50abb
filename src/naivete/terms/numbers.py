"""What the textbook's terms for columns of numbers share."""

from collections.abc import Sequence

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.data.blocks import Block, Name
from naivete.core.data.table import Table
from naivete.core.encoders.columns import Numbers, describe_cells
from naivete.core.part import Part, TermTable, importance

# Importance compares every class with every other, so it samples this many of them.
SAMPLED_CLASSES = 64


class NumberPart(Part):
    """Columns of numbers, each a term of its own."""

    encoder: Numbers

    @property
    def terms(self) -> Sequence[Name]:
        return self.encoder.columns

    def block(self, data: Table) -> Block:
        return data.numbers(self.encoder.columns, additive=self.form.additive)

    def values(self, data: Table, term: int, rows: Array) -> Sequence[str]:
        return describe_cells(data.cells(self.encoder.columns[term], rows))


def level_table(
    name: Name, kind: str, values: Sequence[str], counts: Floats, logs: Floats
) -> TermTable:
    rank = importance(logs, counts.sum(axis=1), counts.sum(axis=0)) if counts.any() else 0.0
    return TermTable(name, kind, rank, values, counts, np.exp(logs), logs)
