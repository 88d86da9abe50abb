"""The one reader: any files, as record batches of one schema, in flat memory."""

import copy
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from naivete.arrays import Array
from naivete.errors import InputError
from naivete.io.readers import words
from naivete.io.readers.account import Account
from naivete.io.readers.ahead import in_order
from naivete.io.readers.blanks import blank_rows
from naivete.io.readers.codes import LateCodesError, are_too_long, codes_note, look_like_codes
from naivete.io.readers.columns import (
    ARROW_TYPES,
    Column,
    Spelling,
    StrayCellError,
    convert,
    stored_type,
)
from naivete.io.readers.files import Files
from naivete.io.readers.plan import FilePlan, make_plans, unusable
from naivete.io.readers.source import Draw, Piece


class _Part(NamedTuple):
    batch: pa.RecordBatch
    positions: Array
    account: Account
    progress: float


class Reader:
    """Iterate over it, any number of times, for batches with the given columns (default: all).

    With `keep_empty_rows`, a row of bare separators amid the data is a row of missing cells.
    """

    def __init__(
        self, files: Files, columns: Sequence[Column] | None = None, keep_empty_rows: bool = False
    ) -> None:
        self.files, self._keep_empty_rows = files, keep_empty_rows
        self._columns = [Column(name) for name in files.names] if columns is None else columns
        self._plans, self._notes = make_plans(files.sources, self._columns, files.options)
        self.types = [spelling.type for spelling in self._plans[0].spellings]
        pairs = zip(self._columns, self.types, strict=True)
        self.schema = pa.schema([(column.name, ARROW_TYPES[type_]) for column, type_ in pairs])
        self._vocabularies = [
            words.Vocabulary(column.known) if column.known and column.type == "words" else None
            for column in self._columns
        ]
        # Of the pass under way, or else of the last one.
        self.account = Account()
        self.progress = 0.0

    @property
    def notes(self) -> list[str]:
        """What the user should know about the files and the last pass over them."""
        of_files = [note for source in self.files.sources for note in source.notes]
        return list(dict.fromkeys([*of_files, *self._notes, *self.account.notes()]))

    def only(self, place: int) -> "Reader":
        """Return a reader of just one of the files, with the types that all of them settled."""
        one = copy.copy(self)
        one.files, one._plans, one._notes = self.files.only(place), [self._plans[place]], []
        return one

    def with_codes(self, name: str) -> "Reader":
        """Return a reader that keeps the spelling of the column that a `LateCodesError` names."""
        columns = [
            replace(column, type="words") if (column.name, column.type) == (name, None) else column
            for column in self._columns
        ]
        again = Reader(self.files, columns, self._keep_empty_rows)
        again._notes += [*self._notes, codes_note(name)]
        return again

    def __iter__(self) -> Iterator[pa.RecordBatch]:
        return (batch for batch, _ in self.batches())

    def batches(self, share: float = 1.0) -> Iterator[tuple[pa.RecordBatch, Array]]:
        """Yield all the rows in order, or a uniform draw of about `share` of them.

        With each batch come its rows' positions from 0, in which skipped rows count too.
        """
        self.account, self.progress = Account(), 0.0
        for part in in_order(self._tasks(share)):
            start = self.account.rows + self.account.left_out.total()
            self.account.add(part.account)
            self.progress = part.progress
            if part.batch.num_rows:
                yield part.batch, start + part.positions

    def _tasks(self, share: float) -> Iterator[Callable[[], _Part]]:
        done, total = 0, max(1, sum(self.files.sizes))
        for file, (plan, size) in enumerate(zip(self._plans, self.files.sizes, strict=True)):
            draw = Draw(share, file) if share < 1 else None
            request = replace(plan.request(), keep_empty_rows=self._keep_empty_rows, draw=draw)
            for piece in plan.source.pieces(request):
                yield partial(self._read, plan, piece, draw, (done / total, size / total))
            done += size

    def _read(
        self, plan: FilePlan, piece: Piece, draw: Draw | None, span: tuple[float, float]
    ) -> _Part:
        cells = piece().only(draw)
        account, positions = Account(file_notes=list(cells.notes)), np.arange(len(cells.lines))
        arrays = [cells.columns[place] for place in plan.places]
        # Required columns come first, so that nothing else in a skipped row can be at fault.
        for index in sorted(range(len(arrays)), key=lambda i: not self._columns[i].required):
            column, spelling = self._columns[index], plan.spellings[index]
            is_open = column.type is None and plan.places[index] in plan.maybe_codes
            if is_open and self._are_codes(arrays[index]):
                raise LateCodesError(column.name)
            try:
                arrays[index] = self._convert(index, arrays[index], spelling, account)
            except StrayCellError as stray:
                source, line = plan.source, cells.lines[positions[stray.row]]
                skippable = None if source.typed else line
                cause = stray.explain(column.name, spelling, column.type is not None, skippable)
                raise InputError(f"{source.name}, {source.unit} {line}: {cause}") from None
            except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
                raise unusable(plan.source, column.name, arrays[index]) from None
            if column.required and arrays[index].null_count:
                account.left_out[column.name] = arrays[index].null_count
                present = arrays[index].is_valid()
                positions = positions[present.to_numpy(zero_copy_only=False)]
                arrays = [array.filter(present) for array in arrays]
        account.rows = len(positions)
        if self._keep_empty_rows and len(blank := blank_rows(self._columns, arrays)):
            account.blank = len(blank)
            line = cells.lines[positions[blank[0]]]
            account.first_blank = f"{plan.source.name}, {plan.source.unit} {line}"
        batch = pa.RecordBatch.from_arrays(arrays, schema=self.schema)
        return _Part(batch, positions, account, span[0] + span[1] * cells.progress)

    def _are_codes(self, cells: pa.Array) -> bool:
        if cells.type != pa.string():
            return stored_type(cells.type) == "number" and are_too_long(cells)
        return look_like_codes(words.trimmed(cells, self.files.options.missing_values).drop_null())

    def _convert(
        self, index: int, cells: pa.Array, spelling: Spelling, account: Account
    ) -> pa.Array:
        name, known = self._columns[index].name, self._columns[index].known
        if spelling.type != "words":
            values = convert(cells, spelling, self.files.options)
            if known and spelling.type == "number":
                new = values.filter(pc.invert(pc.is_in(values, pa.array(known).cast(values.type))))
                if len(new := new.drop_null()):
                    account.new[name], account.new_example[name] = (
                        len(new),
                        f"{new[0].as_py():.15g}",
                    )
            return values
        encoded = words.encode(cells)
        written = encoded.dictionary
        meant = words.clean(written, self.files.options.missing_words)
        if vocabulary := self._vocabularies[index]:
            meant, respelled, new = vocabulary.match(written, meant)
            count, entry = words.count_rows(encoded, respelled)
            if count:
                account.respelled[name] = count
                account.respelled_example[name] = written[entry].as_py(), meant[entry].as_py()
            count, entry = words.count_rows(encoded, new)
            if count:
                account.new[name], account.new_example[name] = count, meant[entry].as_py()
        return words.respell(encoded, meant)
