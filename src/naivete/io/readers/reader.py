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
from naivete.core.values import words
from naivete.core.values.inference import CODES_NOTE, look_like_codes
from naivete.core.values.profile import Profile, StrayCellError
from naivete.errors import InputError
from naivete.io.readers.account import Account
from naivete.io.readers.columns import (
    Column,
    LateCodesError,
    are_too_long,
    is_stored,
    stray_message,
    unusable,
)
from naivete.io.readers.files import Files
from naivete.io.readers.plan import FilePlan, make_plans
from naivete.io.readers.table_file import LineSampler, Piece
from naivete.parallel.ahead import in_order
from naivete.wording import quote

_STRING_TYPES = {"words": words.WORDS, "text": pa.string(), "raw": pa.string()}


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
        self.types = [column.type for column in self._plans[0].columns]
        self.profiles = self._plans[0].profiles
        self.schema = pa.schema(
            (column.name, _STRING_TYPES.get(str(column.type)) or profile.arrow_type)
            for column, profile in zip(self._plans[0].columns, self.profiles, strict=True)
        )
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
            replace(column, type="words") if column.name == name and column.is_open else column
            for column in self._columns
        ]
        again = Reader(self.files, columns, self._keep_empty_rows)
        again._notes += [*self._notes, f"Column {quote(name)} {CODES_NOTE}"]
        return again

    def in_utc(self) -> None:
        """Hand on times by UTC, since a zone's own clocks show one hour a year twice."""
        for place, plan in enumerate(self._plans):
            profiles = [replace(each, zone=None) if each.zone else each for each in plan.profiles]
            self._plans[place] = replace(plan, profiles=profiles)

    def __iter__(self) -> Iterator[pa.RecordBatch]:
        return (batch for batch, _ in self.batches())

    def batches(
        self, share: float = 1.0, ahead: bool = True
    ) -> Iterator[tuple[pa.RecordBatch, Array]]:
        """Yield all the rows in order, or a uniform draw of about `share` of them.

        With each batch come its rows' positions from 0, in which skipped rows count too.
        With `ahead`, other threads parse the next pieces meanwhile.
        """
        self.account, self.progress = Account(), 0.0
        tasks = self._tasks(share)
        for part in in_order(tasks) if ahead else (task() for task in tasks):
            start = self.account.rows + self.account.left_out.total()
            self.account.add(part.account)
            self.progress = part.progress
            if part.batch.num_rows:
                yield part.batch, start + part.positions

    def _tasks(self, share: float) -> Iterator[Callable[[], _Part]]:
        done, total = 0, max(1, sum(self.files.sizes))
        for file, (plan, size) in enumerate(zip(self._plans, self.files.sizes, strict=True)):
            draw = LineSampler(share, file) if share < 1 else None
            request = replace(plan.request(), keep_empty_rows=self._keep_empty_rows, draw=draw)
            for piece in plan.source.pieces(request):
                yield partial(self._read, plan, piece, draw, (done / total, size / total))
            done += size

    def _read(
        self, plan: FilePlan, piece: Piece, draw: LineSampler | None, span: tuple[float, float]
    ) -> _Part:
        cells = piece().only(draw)
        account, positions = Account(file_notes=list(cells.notes)), np.arange(len(cells.lines))
        arrays = [cells.columns[place] for place in plan.places]
        # Required columns come first, so that nothing else in a skipped row can be at fault.
        for index in sorted(range(len(arrays)), key=lambda i: not self._columns[i].required):
            column, profile = self._columns[index], plan.profiles[index]
            if (
                column.is_open
                and plan.places[index] in plan.maybe_codes
                and _are_codes(arrays[index], profile)
            ):
                raise LateCodesError(column.name)
            try:
                arrays[index] = _convert(plan.columns[index], arrays[index], profile, account)
            except StrayCellError as stray:
                source, line = plan.source, cells.lines[positions[stray.row]]
                cause = stray_message(stray, column, profile, None if source.typed else line)
                raise InputError(f"{source.name}, {source.unit} {line}: {cause}") from None
            except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
                raise unusable(plan.source.name, column.name, arrays[index]) from None
            if column.required and arrays[index].null_count:
                account.left_out[column.name] = arrays[index].null_count
                present = arrays[index].is_valid()
                positions = positions[present.to_numpy(zero_copy_only=False)]
                arrays = [array.filter(present) for array in arrays]
        account.rows = len(positions)
        if self._keep_empty_rows and len(blank := _blank_rows(self._columns, arrays)):
            account.blank = len(blank)
            line = cells.lines[positions[blank[0]]]
            account.first_blank = f"{plan.source.name}, {plan.source.unit} {line}"
        batch = pa.RecordBatch.from_arrays(arrays, schema=self.schema)
        return _Part(batch, positions, account, span[0] + span[1] * cells.progress)


def _are_codes(cells: pa.Array, profile: Profile) -> bool:
    if cells.type != pa.string():
        return are_too_long(cells)
    return look_like_codes(words.trimmed(cells, profile.missing_values).drop_null())


def _convert(column: Column, cells: pa.Array, profile: Profile, account: Account) -> pa.Array:
    if column.type == "raw":
        return cells.cast(pa.string())
    if column.type == "text":
        return words.trimmed(cells, profile.missing if column.trained else profile.missing_words)
    if column.type != "words":
        values = profile.convert(cells if is_stored(cells.type) else cells.cast(pa.string()))
        if column.known:
            coded = values.dictionary_encode()
            account.count_new(column.name, coded, column.known.encode_distinct(coded.dictionary))
        return values
    coded = words.coded(cells)
    meant = words.cleaned(coded.dictionary, profile.missing_words)
    if column.known:
        meant, codes = column.known.as_known(coded.dictionary, meant)
        account.count_new(column.name, coded, codes)
        account.count_respelled(column.name, coded, codes, meant)
    return words.respelled(coded, meant)


def _blank_rows(columns: Sequence[Column], arrays: Sequence[pa.Array]) -> Array:
    """Return the rows with nothing but missing cells, and dashes that are no known category."""
    read = [pair for pair in zip(columns, arrays, strict=True) if pair[0].type != "raw"]
    blank = np.full(len(arrays[0]), bool(read))
    # The fullest column seldom leaves a row in question.
    for column, cells in sorted(read, key=lambda pair: pair[1].null_count):
        if column.type == "words" and column.known:
            dashes = pc.match_substring_regex(cells.dictionary, "^[-–—]+$")
            if dashes.true_count:
                is_new = column.known.encode_distinct(cells.dictionary) < 0
                cells = pc.if_else(pc.and_(dashes, is_new), None, dashes).take(cells.indices)
        blank &= cells.is_null().to_numpy(zero_copy_only=False)
        if not blank.any():
            break
    return np.flatnonzero(blank)
