"""DuckDB: tables are lists, and many categories an ENUM."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sqlglot import exp

from naivete.arrays import Array, Floats
from naivete.export.sql import syntax
from naivete.export.sql.dialects.base import Define, Dialect, element_type, packed, spelled
from naivete.export.sql.syntax import Sql, above, call, cast, integer, minus, plus, string, times

# A ruler over a column's edges takes the fewest marks that leave about one edge to each.
RULER_MARKS = (128, 256, 512, 1024, 2048)
MARKS_PER_COMPARISON = 1000
MIN_RULED_EDGES = 12


class DuckDB(Dialect):
    name, title = "duckdb", "DuckDB"
    # It has no limit of its own, but its time to plan grows with the square of the width.
    max_columns = 5000
    few_words = 3
    double_type = "DOUBLE"
    # Integers are checked for overflow, at thrice the time. Floats are exact at any table's size.
    cell_type = "FLOAT"
    exact_collation = '"binary"'

    read_number = read_number_or_boolean = "NULLIF(CAST(:x AS DOUBLE), 'NaN')"
    read_seconds = "EPOCH(:x)"
    time_sort = """
        CASE WHEN TYPEOF(:x) = 'TIMESTAMP WITH TIME ZONE' THEN 'zoned'
        WHEN TYPEOF(:x) = 'DATE' OR TYPEOF(:x) LIKE 'TIMESTAMP%' THEN 'local'
        WHEN REGEXP_MATCHES(CAST(:x AS TEXT), 'year|month') THEN 'unclear'
        WHEN :x IS NOT NULL THEN 'span' END"""
    read_text = """
        CASE WHEN TYPEOF(:x) IN ('DOUBLE', 'FLOAT')
        THEN NULLIF(REGEXP_REPLACE(CAST(:x AS TEXT), '[.]0$', ''), 'nan')
        ELSE CAST(:x AS TEXT) END"""
    has_thousands_point = "TYPEOF(:x) = 'VARCHAR' AND TRIM(CAST(:x AS TEXT)) LIKE '%.___'"

    def digits(self, value: float) -> str:
        """Without an exponent, a literal is a DECIMAL, which may not round to the same double."""
        digits = repr(value)
        return digits if "e" in digits else f"{digits}e0"

    def element(self, table: Array, position: Sql) -> Sql:
        return _extracted(spelled(table), element_type(table), position)

    def level(self, levels: Array, position: Sql) -> Sql:
        """NULLIF would look the level up twice."""
        texts = pc.replace_substring(spelled(levels), "-1", "NULL")
        return _extracted(texts, "INT", position)

    def square(self, value: Sql) -> Sql:
        """Computing the value twice is quicker here than POWER."""
        return times(value, exp.Paren(this=value))

    def bin(self, value: Sql, edges: Floats, define: Define) -> Sql:
        """DuckDB pays for every branch of a CASE, so find the value's mark on an even ruler.

        Marks never fall as values rise, so only the edges at the same mark need comparing.
        """
        if len(edges) < MIN_RULED_EDGES or not 1e-100 < edges[-1] / 2 - edges[0] / 2 < 1e100:
            return super().bin(value, edges, define)
        scale, counts = _ruler(edges)
        if counts.max() > len(edges) // 4:
            return super().bin(value, edges, define)
        low, high = self.double(edges[0]), self.double(edges[-1])
        along = minus(call("LEAST", call("GREATEST", value, low), high), low)
        mark = cast(call("FLOOR", times(along, self.double(scale))), "INT")
        first = define("first_edge", self.element(np.cumsum(counts) - counts, mark))
        padded = np.append(edges, np.full(counts.max(), np.inf))
        passed = [above(value, self.element(padded[n:], first)) for n in range(counts.max())]
        return syntax.total([first, *(cast(test, "INT") for test in passed)])

    def find_among_many(self, text: Sql, codes: Mapping[str, int]) -> Sql:
        names = exp.DataType(this=exp.DataType.Type.ENUM, expressions=list(map(string, codes)))
        place = cast(call("ENUM_CODE", exp.TryCast(this=text, to=names)), "INT")
        found = np.array(list(codes.values()))
        return place if found[-1] == len(found) - 1 else self.element(found, place)


def _extracted(texts: pa.Array, kind: str, position: Sql) -> Sql:
    values = cast(packed("[", texts, ",", "]"), f"{kind}[]")
    return call("LIST_EXTRACT", values, plus(position, integer(1)))


def _ruler(edges: Floats) -> tuple[float, Array]:
    """Return the marks to a unit, and the number of edges at each mark."""
    scales = [marks / float(edges[-1] - edges[0]) for marks in RULER_MARKS]
    rulers = [(s, np.bincount(((edges - edges[0]) * s).astype(np.int64))) for s in scales]
    return min(rulers, key=lambda ruler: len(ruler[1]) + MARKS_PER_COMPARISON * ruler[1].max())
