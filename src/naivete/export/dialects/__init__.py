"""The databases, by the name that users give."""

from naivete.export.dialects.base import Dialect
from naivete.export.dialects.duckdb import DuckDB
from naivete.export.dialects.postgres import PostgreSQL
from naivete.export.dialects.sqlite import SQLite

DIALECTS: dict[str, Dialect] = {d.name: d for d in (SQLite(), DuckDB(), PostgreSQL())}
