"""The three databases."""

import json
import math
from collections.abc import Mapping
from fractions import Fraction
from itertools import groupby

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sqlglot import exp

from naivete.arrays import Array, Floats
from naivete.export import syntax
from naivete.export.dialect import FEW_KEYS, Dialect, collated
from naivete.export.syntax import NULL, Sql, call, case, cast, integer, plus, string, times

SHORT_TABLE = 10


class DuckDB(Dialect):
    name, title = "duckdb", "DuckDB"
    # It has no limit of its own, but takes minutes to plan a wider query.
    most_columns = 10_000
    double_type = "DOUBLE"
    exact_collation = '"binary"'

    read_number = read_number_or_boolean = "NULLIF(CAST(:x AS DOUBLE), 'NaN')"
    read_seconds = "EPOCH(:x)"
    read_text = """
        CASE WHEN TYPEOF(:x) IN ('DOUBLE', 'FLOAT')
        THEN NULLIF(REGEXP_REPLACE(CAST(:x AS TEXT), '[.]0$', ''), 'nan')
        ELSE CAST(:x AS TEXT) END"""
    is_boolean = "TYPEOF(:x) = 'BOOLEAN'"

    def digits(self, value: float) -> str:
        """Without an exponent, a literal is a DECIMAL, which may not round to the same double."""
        digits = repr(value)
        return digits if "e" in digits else f"{digits}e0"

    def element(self, table: Array, position: Sql) -> Sql:
        kind = "DOUBLE[]" if table.dtype.kind == "f" else "INT[]"
        values = cast(_packed("[", _spelled(table), ",", "]"), kind)
        return call("LIST_EXTRACT", values, plus(position, integer(1)))

    def find_among_many(self, text: Sql, codes: Mapping[str, int]) -> Sql:
        names = exp.DataType(this=exp.DataType.Type.ENUM, expressions=list(map(string, codes)))
        place = cast(call("ENUM_CODE", exp.TryCast(this=text, to=names)), "INT")
        found = np.array(list(codes.values()))
        return place if found[-1] == len(found) - 1 else self.element(found, place)


class PostgreSQL(Dialect):
    name, title = "postgres", "PostgreSQL"
    most_columns = 1664
    longest_name = 63
    raises_on_underflow = True
    fence = " OFFSET 0"
    double_type = "DOUBLE PRECISION"
    exact_collation = '"C"'

    read_number = "NULLIF(CAST(:x AS DOUBLE PRECISION), 'NaN')"
    # A boolean has no cast to a double, so the way that suits every type leads through text.
    read_number_or_boolean = """
        NULLIF(CASE PG_TYPEOF(:x)
        WHEN CAST('boolean' AS REGTYPE) THEN CAST(CAST(:x AS TEXT) = 'true' AS INT)
        WHEN CAST('real' AS REGTYPE) THEN CAST(CAST(:x AS TEXT) AS REAL)
        ELSE CAST(CAST(:x AS TEXT) AS DOUBLE PRECISION) END, 'NaN')"""
    read_seconds = "CAST(EXTRACT(EPOCH FROM :x) AS DOUBLE PRECISION)"
    read_text = """
        CASE WHEN PG_TYPEOF(:x) IN ('double precision', 'real')
        THEN NULLIF(CAST(:x AS TEXT), 'NaN') ELSE CAST(:x AS TEXT) END"""
    is_boolean = "PG_TYPEOF(:x) = CAST('boolean' AS REGTYPE)"

    def name_key(self, name: str) -> bytes:
        return name.encode()[: self.longest_name].decode(errors="ignore").encode()

    def text(self, text: str) -> Sql:
        """An escape string means the same whatever `standard_conforming_strings` is set to."""
        if "\0" in text:
            return NULL  # No cell can hold it.
        escaped = text.replace("\\", "\\\\").replace("\r", "\\r")
        literal = string(escaped)
        return literal if escaped == text else exp.Var(this=f"E{literal.sql(self.name)}")

    def element(self, table: Array, position: Sql) -> Sql:
        values = exp.Paren(this=self._array(table))
        return exp.Bracket(this=values, expressions=[plus(position, integer(1))], offset=1)

    def bin(self, value: Sql, edges: Floats) -> Sql:
        """WIDTH_BUCKET also counts an edge that equals the value, so each moves up by one bit."""
        return call("WIDTH_BUCKET", value, self._array(np.nextafter(edges, np.inf)))

    def find_among_many(self, text: Sql, codes: Mapping[str, int]) -> Sql:
        document = cast(self.text(json.dumps(codes, ensure_ascii=False)), "JSONB")
        return cast(call("JSONB_OBJECT_FIELD", document, text), "INT")

    def _array(self, values: Array) -> Sql:
        kind = self.double_type if values.dtype.kind == "f" else "INT"
        return cast(_packed("{", _spelled(values), ",", "}"), f"{kind}[]")


class SQLite(Dialect):
    name, title = "sqlite", "SQLite"
    most_columns = 2000
    fence = " LIMIT -1 OFFSET 0"
    double_type, whole_type = "REAL", "INTEGER"
    exact_collation = "BINARY"
    greatest, character = "MAX", "CHAR"

    # A cast alone would read any text as 0, and so the empty cells of an imported CSV file.
    read_number = """
        CASE WHEN TYPEOF(:x) <> 'text' OR :x = CAST(:x AS REAL) THEN CAST(:x AS REAL) END"""
    read_number_or_boolean = """
        CASE WHEN TYPEOF(:x) <> 'text' OR :x = CAST(:x AS REAL) THEN CAST(:x AS REAL)
        WHEN LOWER(:x) = 'true' THEN 1.0 WHEN LOWER(:x) = 'false' THEN 0.0 END"""
    # JULIANDAY keeps only milliseconds, and puts a time of day on the first day of 2000.
    _fraction = "CAST(SUBSTR(:x, INSTR(:x || '.', '.')) AS REAL)"
    read_seconds = f"""
        CASE WHEN TYPEOF(:x) <> 'text' OR :x = CAST(:x AS REAL) THEN CAST(:x AS REAL)
        ELSE ROUND((JULIANDAY(:x) - CASE WHEN :x LIKE '__:%' THEN 2451544.5 ELSE 2440587.5 END)
        * 86400 - {_fraction}) + {_fraction} END"""
    read_text = """
        CAST(CASE WHEN TYPEOF(:x) = 'real' AND :x = CAST(:x AS INTEGER)
        THEN CAST(:x AS INTEGER) ELSE :x END AS TEXT)"""
    is_boolean = "TYPEOF(:x) = 'integer'"

    def digits(self, value: float) -> str:
        """SQLite may misread digits that lie nearly half-way between two doubles."""
        digits = repr(value)
        error = abs(Fraction(digits) - Fraction(value))
        return digits if 5 * error < math.ulp(value) else f"{value:.17e}"

    def element(self, table: Array, position: Sql) -> Sql:
        """SQLite has no arrays, but it finds a place in a BLOB without reading up to it."""
        is_whole = table.dtype.kind != "f"
        if len(table) <= SHORT_TABLE:
            results = map(integer if is_whole else self.double, table.tolist())
            return case(zip(map(integer, range(len(table))), results, strict=True), of=position)
        texts = _spelled(table)
        width = 1 + pc.max(pc.binary_length(texts)).as_py()
        packed = cast(_packed("", pc.ascii_lpad(texts, width), "", ""), "BLOB")
        # A character takes two bytes in a database that is encoded in UTF-16.
        size = times(integer(width), call("LENGTH", cast(string(" "), "BLOB")))
        digits = call("SUBSTR", packed, plus(times(size, position), integer(1)), size)
        return cast(digits, self.whole_type if is_whole else self.double_type)

    def find_among_many(self, text: Sql, codes: Mapping[str, int]) -> Sql:
        """Search for a short list, in the order of NOCASE, which is the same in every encoding."""
        lists: list[list[str]] = [[]]
        for _, alike in groupby(sorted(codes, key=self.name_key), self.name_key):
            if len(lists[-1]) >= FEW_KEYS:
                lists.append([])
            lists[-1] += alike
        found = [self._find_in_list(text, {key: codes[key] for key in keys}) for keys in lists]
        edges = [string(keys[-1]) for keys in lists[:-1]]
        return syntax.search(collated(text, "NOCASE"), edges, found)

    def _find_in_list(self, text: Sql, codes: Mapping[str, int]) -> Sql:
        """The time to prepare a CASE grows with the square of the query's constants."""
        rows = [exp.Tuple(expressions=[string(key), integer(code)]) for key, code in codes.items()]
        matches = syntax.equal(exp.Var(this="column1"), collated(text, self.exact_collation))
        query = exp.Select(expressions=[exp.Var(this="column2")])
        query.from_(exp.Values(expressions=rows), copy=False).where(matches, copy=False)
        return exp.Subquery(this=query)


def _spelled(values: Array) -> pa.Array:
    """Return the shortest digits that give each value back."""
    return pa.array(values).cast(pa.string())


def _packed(opening: str, numbers: pa.Array, separator: str, closing: str) -> Sql:
    """Digits need no escaping, and sqlglot would look at each of their millions."""
    text = pc.binary_join(pa.ListArray.from_arrays([0, len(numbers)], numbers), separator)[0]
    return exp.Var(this=f"'{opening}{text.as_py()}{closing}'")


DIALECTS: dict[str, Dialect] = {d.name: d for d in (SQLite(), DuckDB(), PostgreSQL())}
