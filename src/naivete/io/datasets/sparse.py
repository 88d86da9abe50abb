"""Wide LIBSVM files, whose rows reach the model as the sparse matrix that they are."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, cast

from naivete.core.data.blocks import Name
from naivete.core.data.sparse import checked_rows
from naivete.core.data.table import Table
from naivete.io.datasets.base import Chunk
from naivete.io.datasets.tables import Selection, TableData
from naivete.io.readers.columns import Column
from naivete.io.readers.files import Files
from naivete.io.readers.libsvm import LibsvmFile
from naivete.training.concatenation import concatenated
from naivete.training.sample import MAX_DENSE_COLUMNS


def table_data(files: Files, selection: Selection, classes: list[Any] | None) -> TableData:
    """Return the selected rows, sparse if they can stay so."""
    is_sparse = (
        len(selection.inputs) > MAX_DENSE_COLUMNS
        and not files.options.missing
        and all(
            isinstance(source, LibsvmFile) and selection.inputs.keys() <= set(source.names[:-1])
            for source in files.sources
        )
    )
    return (_SparseData if is_sparse else TableData)(files, selection, classes)


class _SparseData(TableData):
    """The reader gives all but the inputs."""

    def __init__(self, files: Files, selection: Selection, classes: list[Any] | None) -> None:
        self._inputs = selection.inputs
        counted: dict[Name, Column | None] = {"label": Column("label", "raw")}
        super().__init__(files, replace(selection, inputs=counted), classes)

    def rows(self, share: float = 1.0, ahead: bool = True) -> Iterator[Chunk]:
        """Yield all the rows: they are in memory, so a draw would spare no parsing."""
        from scipy.sparse import vstack

        names, sources = tuple(self._inputs), cast(list[Any], self.reader.files.sources)
        matrix = checked_rows(vstack([source.matrix(names) for source in sources], "csr"))
        for chunk in super().rows(1.0, ahead):
            own = matrix[chunk.positions]
            yield chunk._replace(inputs=Table(names, own.shape[0], matrix=own, from_file=True))

    def settled_inputs(self) -> dict[Name, Column]:
        return {name: column for name, column in self._inputs.items() if column}

    def _joined(self, tables: list[Table]) -> Table:
        return cast(Table, concatenated(tables))
