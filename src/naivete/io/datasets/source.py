"""Files as a source of rows for the trainer."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from naivete.core.batch import Batch
from naivete.core.data.table import Table
from naivete.io.datasets.base import Chunk, Data
from naivete.io.datasets.tables import TableData
from naivete.training.config import Config
from naivete.training.draft import Draft, TunedMethod
from naivete.training.sample import Sample
from naivete.training.source import Stream

_SMALL_BYTES = 4 << 20
_MANY_ROWS = 1_000_000
_DRAWN_ROWS = 250_000
_RARE_ROWS = 200


class FileSource(Stream):
    def __init__(self, data: Data, unlabeled: Table | None = None) -> None:
        super().__init__(lambda title: _renumbered(data.batches(title)), unlabeled)
        self._data = data

    def tune(self, method: TunedMethod, config: Config) -> Draft:
        """The first time, parse only a draw of a large file's lines, if those will do.

        They will not if a class is rare: a full pass keeps extra rows of such a class to tune on.
        """
        data, may_skim = self._data, not self.has_skimmed
        self.has_skimmed = False
        if isinstance(data, TableData):  # Sampling a very wide file would take long.
            from naivete.training.tables.survey import check_width

            columns = zip(data.reader.schema.names, data.reader.types, strict=True)
            check_width(sum(t == "number" and name not in data.kinds for name, t in columns))
        if may_skim and isinstance(data, TableData) and (share := _tuning_share(data)) < 1:
            sample = method.sample(
                _renumbered(map(Chunk.labelled, data.shown("Sampling", share))), config
            )
            rarest = np.bincount(sample.batch.labels.codes).min()
            if data.reader.account.rows >= _DRAWN_ROWS / 2 and rarest >= _RARE_ROWS:
                self.has_skimmed = True
                return method.tune(Sample(sample.batch, False, self.unlabeled), config)
        return super().tune(method, config)


def _renumbered(batches: Iterable[Batch]) -> Iterator[Batch]:
    """Rows are sampled by their position, in which skipped rows must not count."""
    return (replace(batch, positions=None) for batch in batches)


def _tuning_share(data: TableData) -> float:
    """Return the share of rows that the first pass must parse to fill the tuning sample."""
    # Text learns from the sample alone, which is therefore far larger.
    if "text" in data.reader.types or sum(data.reader.files.sizes) < _SMALL_BYTES:
        return 1.0
    expected = len(data.head()) / data.progress
    if expected < _MANY_ROWS:
        return 1.0
    # A power of two, so that the same rows are drawn however many bytes spell them.
    return 2.0 ** math.ceil(math.log2(_DRAWN_ROWS / expected))
