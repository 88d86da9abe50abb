"""SQLite: tables are digits of fixed width, and a column may hold values of any type."""

import math
from collections.abc import Mapping
from fractions import Fraction
from itertools import groupby

import pyarrow.compute as pc
from sqlglot import exp

from naivete.arrays import Array
from naivete.export.sql import syntax
from naivete.export.sql.dialects.base import FEW_KEYS, Dialect, collated, packed, spelled
from naivete.export.sql.syntax import Sql, call, case, cast, integer, plus, string, times

MAX_CASE_TABLE = 10


class SQLite(Dialect):
    name, title = "sqlite", "SQLite"
    max_columns = 2000
    fence = " LIMIT -1 OFFSET 0"
    double_type, whole_type = "REAL", "INTEGER"
    exact_collation = "BINARY"
    greatest, least, character = "MAX", "MIN", "CHAR"

    # A cast alone would read any text as 0. An imported file leaves its empty cells as ''; other
    # text reads as infinity, for which the row is refused.
    _number = "WHEN TYPEOF(:x) <> 'text' OR :x = CAST(:x AS REAL) THEN CAST(:x AS REAL)"
    _other = "WHEN LOWER(:x) NOT IN ('', 'nan') THEN 9e999"
    read_number = f"CASE {_number} {_other} END"
    read_number_or_boolean = f"""
        CASE {_number}
        WHEN LOWER(:x) = 'true' THEN 1.0 WHEN LOWER(:x) = 'false' THEN 0.0 {_other} END"""
    # JULIANDAY keeps only milliseconds, and puts a time of day on the first day of 2000.
    _fraction = "CAST(SUBSTR(:x, INSTR(:x || '.', '.')) AS REAL)"
    _is_clock = ":x LIKE '__:%'"
    _has_offset = ":x GLOB '*:*[-+][0-9][0-9]:[0-9][0-9]'"
    _day = f"""
        CASE WHEN NOT {_is_clock} THEN JULIANDAY(:x) - 2440587.5
        WHEN {_has_offset} THEN JULIANDAY(SUBSTR(:x, 1, LENGTH(:x) - 6)) - 2451544.5
        ELSE JULIANDAY(:x) - 2451544.5 END"""
    read_seconds = f"""
        CASE {_number} WHEN JULIANDAY(:x) > 0
        THEN ROUND({_day} * 86400 - {_fraction}) + {_fraction} {_other} END"""
    # A larger number is likely milliseconds. JULIANDAY would take 30 February for 2 March.
    time_sort = f"""
        CASE WHEN :x IS NULL OR LOWER(:x) IN ('', 'nan') THEN NULL
        WHEN TYPEOF(:x) <> 'text' OR :x = CAST(:x AS REAL)
        THEN CASE WHEN ABS(CAST(:x AS REAL)) < 1e11 THEN 'number' ELSE 'unclear' END
        WHEN {_is_clock} THEN 'span'
        WHEN DATE(SUBSTR(:x, 1, 10), '+0 days') <> SUBSTR(:x, 1, 10) THEN 'unclear'
        WHEN :x LIKE '%Z' OR {_has_offset} THEN 'zoned' ELSE 'local' END"""
    read_text = """
        CAST(CASE WHEN TYPEOF(:x) = 'real' AND :x = CAST(:x AS INTEGER)
        THEN CAST(:x AS INTEGER) ELSE :x END AS TEXT)"""
    has_thousands_point = "TYPEOF(:x) = 'text' AND TRIM(:x) LIKE '%.___'"
    # There is no TRANSLATE, and LOWER knows only ASCII. A letter that is not in `old` stays.
    _translate = """
        CASE WHEN :x GLOB '*[^ -~]*' THEN (
        WITH RECURSIVE walk(done, rest) AS (
        SELECT '', :x UNION ALL
        SELECT walk.done
        || SUBSTR(:new || walk.rest, INSTR(:old || walk.rest, SUBSTR(walk.rest, 1, 1)), 1),
        SUBSTR(walk.rest, 2) FROM walk WHERE walk.rest <> '')
        SELECT walk.done FROM walk WHERE walk.rest = '') ELSE LOWER(:x) END"""

    def translate(self, text: Sql, letters: Mapping[str, str]) -> Sql:
        old, new = self.text("".join(letters)), self.text("".join(letters.values()))
        return self.fill(self._translate, text, old=old, new=new)

    def digits(self, value: float) -> str:
        """SQLite may misread digits that lie nearly half-way between two doubles."""
        digits = repr(value)
        error = abs(Fraction(digits) - Fraction(value))
        return digits if 5 * error < math.ulp(value) else f"{value:.17e}"

    def element(self, table: Array, position: Sql) -> Sql:
        """SQLite has no arrays, but it finds a place in a BLOB without reading up to it."""
        is_whole = table.dtype.kind != "f"
        if len(table) <= MAX_CASE_TABLE:
            results = map(integer if is_whole else self.double, table.tolist())
            return case(zip(map(integer, range(len(table))), results, strict=True), of=position)
        texts = spelled(table)
        width = 1 + pc.max(pc.binary_length(texts)).as_py()
        blob = cast(packed("", pc.ascii_lpad(texts, width), "", ""), "BLOB")
        # A character takes two bytes in a database that is encoded in UTF-16.
        size = times(integer(width), call("LENGTH", cast(string(" "), "BLOB")))
        digits = call("SUBSTR", blob, plus(times(size, position), integer(1)), size)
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
