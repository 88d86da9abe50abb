"""PostgreSQL: tables are arrays, and many categories a JSONB object."""

import json
from collections.abc import Mapping

import numpy as np
from sqlglot import exp

from naivete.arrays import Array, Floats
from naivete.export.sql.dialects.base import Define, Dialect, element_type, packed, spelled
from naivete.export.sql.syntax import (
    NULL,
    Sql,
    call,
    cast,
    integer,
    plus,
    string,
)


class PostgreSQL(Dialect):
    name, title = "postgres", "PostgreSQL"
    max_columns = 1664
    max_name_bytes = 63
    raises_on_underflow = True
    fence = " OFFSET 0"
    double_type = "DOUBLE PRECISION"
    exact_collation = '"C"'
    trim = "BTRIM"

    read_number = "NULLIF(CAST(:x AS DOUBLE PRECISION), 'NaN')"
    # A boolean has no cast to a double, so the way that suits every type leads through text.
    read_number_or_boolean = """
        NULLIF(CASE PG_TYPEOF(:x)
        WHEN CAST('boolean' AS REGTYPE) THEN CAST(CAST(:x AS TEXT) = 'true' AS INT)
        WHEN CAST('real' AS REGTYPE) THEN CAST(CAST(:x AS TEXT) AS REAL)
        ELSE CAST(CAST(:x AS TEXT) AS DOUBLE PRECISION) END, 'NaN')"""
    # A time of day counts as its clock shows it, whatever its zone.
    read_seconds = """
        CAST(EXTRACT(EPOCH FROM :x) + CASE WHEN PG_TYPEOF(:x) = CAST('timetz' AS REGTYPE)
        THEN EXTRACT(TIMEZONE FROM :x) ELSE 0 END AS DOUBLE PRECISION)"""
    time_sort = """
        CASE WHEN PG_TYPEOF(:x) = CAST('timestamptz' AS REGTYPE) THEN 'zoned'
        WHEN PG_TYPEOF(:x) IN ('timestamp', 'date') THEN 'local'
        WHEN PG_TYPEOF(:x) IN ('time', 'timetz') THEN 'span'
        WHEN EXTRACT(YEAR FROM :x) = 0 AND EXTRACT(MONTH FROM :x) = 0 THEN 'span'
        WHEN :x IS NOT NULL THEN 'unclear' END"""
    # FORMAT spells a value as a client gets it. A cast drops the padding of char(8), and adds /32
    # to an address.
    read_text = """
        CASE WHEN PG_TYPEOF(:x) IN ('double precision', 'real', 'numeric', 'boolean')
        THEN NULLIF(CAST(:x AS TEXT), 'NaN') WHEN :x IS NOT NULL THEN FORMAT('%s', :x) END"""
    has_thousands_point = """
        PG_TYPEOF(:x) IN ('text', 'varchar', 'bpchar') AND BTRIM(CAST(:x AS TEXT)) LIKE '%.___'"""

    def name_key(self, name: str) -> bytes:
        return name.encode()[: self.max_name_bytes].decode(errors="ignore").encode()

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

    def bin(self, value: Sql, edges: Floats, define: Define) -> Sql:
        """WIDTH_BUCKET also counts an edge that equals the value, so each moves up by one bit."""
        return call("WIDTH_BUCKET", value, self._array(np.nextafter(edges, np.inf)))

    def find_among_many(self, text: Sql, codes: Mapping[str, int]) -> Sql:
        document = cast(self.text(json.dumps(codes, ensure_ascii=False)), "JSONB")
        return cast(call("JSONB_OBJECT_FIELD", document, text), "INT")

    def _array(self, values: Array) -> Sql:
        return cast(packed("{", spelled(values), ",", "}"), f"{element_type(values)}[]")
