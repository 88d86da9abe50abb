"""The databases, by the name that users give."""

from naivete.export.sql.dialects.base import Dialect
from naivete.export.sql.dialects.duckdb import DuckDB
from naivete.export.sql.dialects.postgres import PostgreSQL
from naivete.export.sql.dialects.sqlite import SQLite

DIALECTS: dict[str, Dialect] = {d.name: d for d in (SQLite(), DuckDB(), PostgreSQL())}
