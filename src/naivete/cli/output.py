"""Write results: never over an input, never half a file, and never a live formula."""

import gzip
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from naivete.errors import InputError
from naivete.io.atomic import replacing
from naivete.io.readers.files import TABLE_NAME
from naivete.wording import CONTROLS

_OTHER_TABLES = (".parquet", ".xlsx", ".xls", ".json", ".jsonl", ".tsv")
_FORMULA = r"^[\s\x{feff}]*[-+=@＝＋－＠]|^[\t\r]"
# These start as formulas do, but a spreadsheet can make nothing else of them.
_HARMLESS = r"^ *([-+]+|[-+]/[-+]|[=@]|[-+](\d[\d,]*\.?\d*|\.\d+)([eE][-+]?\d+)?%?|-inf) *$"


def check_output(
    output: str | Path | None, inputs: Iterable[str | Path], ending: str | None = None
) -> None:
    """Refuse, before any work, an output that cannot be written or that is also an input.

    An output that is not CSV gives its usual `ending`, and may not have a table's name.
    """
    if output is None or str(output) == "-":
        return
    target = Path(output)
    if target.is_dir():
        raise InputError(f"Cannot write {target}: it is a folder. Give the name of a file.")
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {target}: there is no folder {target.parent}.")
    paths = (Path("/dev/stdin" if str(path) == "-" else path) for path in inputs)
    if target.is_file() and any(path.exists() and target.samefile(path) for path in paths):
        raise InputError(f"The output {target} is also an input. Choose another name for it.")
    if not ending and target.suffix.lower() in _OTHER_TABLES:
        raise InputError(f"The output is CSV, so {target} would be misnamed. End it in .csv.")
    # As in `train -o *.csv`, where the output's own name was forgotten.
    if ending and TABLE_NAME.fullmatch(target.name):
        raise InputError(f"The output {target} would not be a table. End its name in {ending}.")


class CsvWriter:
    """Writes a header, and then any number of batches of rows."""

    def __init__(self, stream: IO[bytes] | gzip.GzipFile, names: Sequence[str]) -> None:
        self._stream, self._is_terminal = stream, stream.isatty()
        header = _spell(pa.array(names, pa.string()), self._is_terminal).to_pylist()
        stream.write(",".join(header).encode() + b"\n")

    def write(self, columns: Sequence[Any]) -> None:
        """Write rows given as Arrow or NumPy columns, or lists."""
        self.write_lines(self.lines(columns))

    def lines(self, columns: Sequence[Any]) -> pa.Buffer:
        """Return what `write` would write. Any thread may call this."""
        cells = [_spell(_as_array(column), self._is_terminal) for column in columns]
        cells[-1] = pc.binary_join_element_wise(cells[-1], "", "\n", null_handling="replace")
        lines = pc.binary_join_element_wise(*cells, ",", null_handling="replace")
        if not len(lines):
            return pa.py_buffer(b"")
        _, bounds, data = lines.buffers()
        return data[: np.frombuffer(bounds, np.int32)[len(lines)]]

    def write_lines(self, lines: pa.Buffer) -> None:
        """Write what `lines` returned."""
        self._stream.write(memoryview(lines))


@contextmanager
def csv_output(output: str | Path | None, names: Sequence[str]) -> Iterator[CsvWriter]:
    """Yield a writer to a file, which appears only if the block succeeds, or to stdout."""
    if output is None or str(output) == "-":
        sys.stdout.flush()
        yield CsvWriter(sys.stdout.buffer, names)
        sys.stdout.buffer.flush()
        return
    with replacing(output) as file:
        if Path(output).suffix.lower() == ".gz":
            with gzip.GzipFile("", "wb", compresslevel=1, fileobj=file) as packed:
                yield CsvWriter(packed, names)
        else:
            yield CsvWriter(file, names)


def _as_array(column: Any) -> pa.Array:
    if isinstance(column, pa.ChunkedArray):
        return column.combine_chunks()
    return column if isinstance(column, pa.Array) else pa.array(column, from_pandas=True)


def _spell(cells: pa.Array, for_terminal: bool) -> pa.Array:
    """Return cells as they stand in a CSV file."""
    if pa.types.is_dictionary(cells.type):
        return _spell(cells.dictionary, for_terminal).take(cells.indices)
    texts = cells.cast(pa.string())
    if pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type):
        return texts
    if for_terminal:
        texts = pc.replace_substring_regex(texts, CONTROLS, "\ufffd")
    live = pc.match_substring_regex(texts, _FORMULA)
    if live.true_count:
        live = pc.and_not(live, pc.match_substring_regex(texts, _HARMLESS))
        texts = pc.if_else(live, pc.binary_join_element_wise("'", texts, ""), texts)
    # A spreadsheet in another locale would split at semicolons or tabs.
    special = pc.match_substring_regex(texts, '[",;\t\r\n]')
    if not special.true_count:
        return texts
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
    return pc.if_else(special, quoted, texts)
