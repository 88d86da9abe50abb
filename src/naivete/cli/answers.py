"""What `naivete predict` writes for each row."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from naivete.arrays import Array, Floats
from naivete.cli.output import CsvWriter
from naivete.core.data.arrow import as_text
from naivete.core.data.table import Table
from naivete.core.forms.log_odds import log_odds
from naivete.core.model import Model
from naivete.io.datasets.base import Chunk
from naivete.parallel import tiles

# Rows are scored in slices of about this many numbers, however many classes and terms there are.
_SLICE_CELLS = 1 << 20


@dataclass(frozen=True)
class Answers:
    """What is written for each row."""

    model: Model
    reasons: int
    log_odds: bool
    reject: float | None
    min_confidence: float | None = None
    coverage: float | None = None

    def names(self) -> list[str]:
        """Return the header."""
        classes = [as_text(label) for label in self.model.labels]
        return [
            "prediction",
            *(f"p_{name}" for name in classes),
            *(f"log_odds_{name}" for name in classes if self.log_odds),
            *(["typicality"] if self.reject else []),
            *(["set", "set_size"] if self.coverage else []),
            *(f"reason_{rank + 1}" for rank in range(self.reasons)),
        ]

    def slices(self, batches: Iterator[Chunk]) -> Iterator[Chunk]:
        """Cut batches so that their scores take bounded memory."""
        for rows in batches:
            size = max(1, _SLICE_CELLS // self._cells_per_row(rows.inputs))
            for start, stop in tiles(0, len(rows.inputs), size):
                cut, is_table = slice(start, stop), isinstance(rows.inputs, Table)
                inputs = rows.inputs.take(cut) if is_table else rows.inputs[cut]
                yield Chunk(inputs, kept=[column[cut] for column in rows.kept])

    def lines(self, rows: Chunk, writer: CsvWriter) -> tuple[pa.Buffer, int]:
        """Return the output's lines for these rows, and how many of them have no prediction."""
        model: Any = self.model
        inputs = model.prepare(rows.inputs)
        probabilities = model.probabilities(inputs)
        columns: list[Any] = list(probabilities.T)
        if self.log_odds:
            columns += list(log_odds(model.log_probabilities(inputs)).T)
        places = model.decide_from(probabilities)
        rejected = np.zeros(len(places), bool)
        if self.min_confidence:
            rejected |= probabilities[np.arange(len(places)), places] < self.min_confidence
        if self.reject:
            columns.append(model.typicality(inputs).max(axis=1))
            rejected |= columns[-1] < self.reject
        if self.coverage:
            columns += self._sets(model.sets(inputs, self.coverage), probabilities)
        if self.reasons:
            columns += self._reasons(inputs)
        places = pa.array(places, mask=rejected)
        predicted = pa.DictionaryArray.from_arrays(places, list(map(as_text, model.labels)))
        return writer.lines([*rows.kept, predicted, *columns]), places.null_count

    def _sets(self, sets: Array, probabilities: Floats) -> list[Any]:
        """Return each set's classes, the likeliest first, and their number."""
        rows, codes = np.nonzero(sets)
        names = pa.array(list(map(as_text, self.model.labels)), pa.string())
        members = names.take(codes[np.lexsort((-probabilities[rows, codes], rows))])
        sizes = sets.sum(axis=1)
        lists = pa.ListArray.from_arrays(np.append(0, sizes.cumsum()), members)
        return [pc.binary_join(lists, "|"), sizes]

    def _cells_per_row(self, inputs: Any) -> int:
        if not self.reasons:
            return len(self.model.labels)
        # Each word of a text has evidence of its own, and a sentence takes more than a number.
        texts = [c for c in getattr(inputs, "columns", ()) if c.type == pa.string()]
        words: int = sum(column.nbytes for column in texts) // (4 * len(inputs))
        return len(self.model.labels) * (len(self.model.terms) + words) + 50 * self.reasons

    def _reasons(self, inputs: Any) -> list[list[str]]:
        columns = [[""] * len(inputs) for _ in range(self.reasons)]
        row = rank = -1
        for reason in self.model.explain(inputs).reasons(self.reasons):
            row, rank = reason.row, rank + 1 if reason.row == row else 0
            columns[rank][row] = str(reason)
        return columns
