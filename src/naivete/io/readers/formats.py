"""Tell a file's format from its content, and open it or refuse it by name."""

import re
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path
from typing import Any

from naivete.errors import InputError
from naivete.io.readers import loaders
from naivete.io.readers.delimited import DelimitedFile
from naivete.io.readers.libsvm import LibsvmFile
from naivete.io.readers.options import ReadOptions
from naivete.io.readers.streams import COMPRESSED, HEAD_BYTES, TextFile, unpacked
from naivete.io.readers.table_file import ArrowFile, TableFile

IDX = rb"\0\0[\x08\x09\x0b-\x0e][\x01-\x04]"
_PARQUET = rb"PAR1[\0\x15]"
_WORKBOOK = rb"PK\x03\x04|\xd0\xcf\x11\xe0"
_LOADERS: dict[bytes, Callable[[bytes], Any]] = {
    rb"ARROW1\0\0|FEA1\0": loaders.feather,
    rb"\xff\xff\xff\xff.{3}\0": loaders.arrow_stream,
    rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\0": loaders.stata,
    rb"\0{12}\xc2\xea\x81\x60": loaders.sas,
}
_EXPORT = "Save the table as CSV or Parquet."
_REFUSED = {
    IDX: "an MNIST idx file. Give the images, and their file of labels with --labels.",
    # pandas can lose the last rows of these, which it takes for padding.
    rb"HEADER RECORD\*{7}LIB": f"a SAS transport file. {_EXPORT}",
    rb"\$FL[23]@|.{40}ASCII SPSS PORT FILE": f"an SPSS file. {_EXPORT}",
    rb"SQLite format 3\0": f"an SQLite database. {_EXPORT}",
    rb".{8}DUCK.\0": f"a DuckDB database. {_EXPORT}",
    rb"\0\x01\0\0Standard (Jet|ACE)": f"an Access database. {_EXPORT}",
    rb"MATLAB \d\.\d MAT": f"a MATLAB file. {_EXPORT}",
    rb"\x89HDF": f"an HDF5 file. {_EXPORT}",
    rb"RD[AX]\d\n|X\n\0\0\0": f"an R data file. {_EXPORT}",
    rb"\x80[\x02-\x05]": f"a Python pickle. {_EXPORT}",
    rb"\x93NUMPY": f"a NumPy file, which is read only as images. {_EXPORT}",
    rb"ORC[\0-\x08\x11\n].*\0": f"an ORC file. {_EXPORT}",
    rb"Obj\x01": f"an Avro file. {_EXPORT}",
    rb"%PDF-": f"a PDF document. {_EXPORT}",
    rb"(?i:\s*<(\?xml|!doctype html|html|table))": f"an XML or HTML document. {_EXPORT}",
    rb"\x89PNG|\xff\xd8\xff": "a picture. Give a folder with a sub-folder for each class.",
    rb"7z\xbc\xaf|Rar!\x1a|.{257}ustar": "a 7z, RAR or tar archive. Unpack it first.",
    rb"\x04\x22\x4d\x18|\x5d\0\0.\0|\x1f\x9d": "compressed with LZ4, LZMA or LZW. Unpack it first.",
    COMPRESSED: "compressed twice. Unpack it once first.",
    rb"!BDN": "an Outlook data file. Export its mail as mbox or .eml files.",
    rb"%%MatrixMarket": f"a Matrix Market file. {_EXPORT}",
    rb"(--[^\n]*\n|\s)*+(CREATE TABLE|PRAGMA \w+=|/\*!\d|SET \w+ =)": f"an SQL dump. {_EXPORT}",
    rb"version https://git-lfs": "a Git LFS pointer. Fetch the data with: git lfs pull",
}

# Repeats are possessive (*+). Otherwise a file that does not match can take exponential time.
_ARFF = r"(?i)(\s*+%.*\n)*+\s*+@relation\s"
_FASTTEXT = r"\s*+(.* )?__label__[^\s,;]+(\s|$)"
_LABEL = r"[-+]?\d+(\.\d*|(,\d+)*)"
_LIBSVM = rf"(\s*+(#.*+|{_LABEL})[ \t]*+\n)*+\s*+{_LABEL}([ \t]+(qid|\d+):[-+.\deE]+)+\s*?(#|\n|$)"
# An array, or an object that is spread over lines and so cannot be JSON Lines.
_WHOLE_JSON = r'\s*(\[\s*\{\s*["}]|\{ *\n)'
# One line above may be a comment or a code fence, for which the error then names it.
_JSON_LINES = r'\s*+([#/`].*\n)?(\[\s*)?\{\s*["}]'
_ORANGE = (
    r".*\n((.*\t)?(c|d|s|t|continuous|discrete|string|time)(\t.*)?|.*\t.*(?=\n\t*class\t*\n))\n"
    r"(?=.*\t)(\w++=\S*+|class|meta|ignore|weight|[cmiw]|[\t ])*+\n"
)


def open_file(path: Path, name: str, options: ReadOptions, expected: Collection[str]) -> TableFile:
    """Return a file as a table. `expected` are the column names that the caller needs."""
    with unpacked(path, name) as (stream, raw):
        head = stream.read(HEAD_BYTES)
        starts = partial(re.match, string=head, flags=re.DOTALL)
        # Each format's library is imported only when a file needs it: start-up time counts.
        if starts(_PARQUET):
            from naivete.io.readers.parquet import ParquetFile

            return ParquetFile(path if stream is raw else head + stream.read(), name)
        if starts(_WORKBOOK):
            from naivete.io.readers.excel import ExcelSheet

            return ExcelSheet(head + stream.read(), name, options, expected)
        if signature := next(filter(starts, _LOADERS), None):
            return ArrowFile.holding(name, _LOADERS[signature](head + stream.read()))
        if signature := next(filter(starts, _REFUSED), None):
            raise InputError(f"{name} is {_REFUSED[signature]}")
    return _open_text(TextFile(path, name, options.encoding, head), options, expected)


def _open_text(file: TextFile, options: ReadOptions, expected: Collection[str]) -> TableFile:
    starts = partial(re.match, string=file.head.replace("\r\n", "\n").replace("\r", "\n"))
    if starts(r".*\n?\0"):
        raise InputError(
            f"{file.name} is not a table in a format that naivete reads. "
            "If it is text, name its encoding with --encoding, such as utf-16-le."
        )
    is_array = ".json" in Path(file.name).suffixes and starts(r"\s*\[")
    if is_array or starts(_JSON_LINES):
        from naivete.io.readers.json_lines import JsonLinesFile, read_whole

        return read_whole(file) if is_array or starts(_WHOLE_JSON) else JsonLinesFile(file, options)
    if starts(_ARFF):
        return ArrowFile(file.name, partial(loaders.arff, file), labelled=True)
    if starts(_FASTTEXT) and not options.separator:
        return ArrowFile(file.name, partial(loaders.fasttext, file), labelled=True)
    if starts(_LIBSVM) and not options.separator:
        return LibsvmFile(file, expected)
    if starts(_ORANGE) and not options.skip:
        raise InputError(
            f"{file.name} is an Orange table, with types and roles under its header. "
            "Pass --skip 2-3 to leave those lines out, and --ignore for any meta columns."
        )
    return DelimitedFile(file, options, expected)
