"""Real databases behind one small interface: load an Arrow table, then run a query."""

import datetime
import sqlite3

import duckdb
import psycopg
import pyarrow as pa

POSTGRES_TYPES = {
    "bool": "boolean",
    "int32": "integer",
    "int64": "bigint",
    "float": "real",
    "double": "double precision",
    "decimal128": "numeric",
    "string": "text",
    "large_string": "text",
    "null": "text",
    "date32": "date",
    "time64": "time",
    "timestamp": "timestamp",
    "duration": "interval",
}


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def rows_of(table):
    return zip(*(column.to_pylist() for column in table.columns), strict=True)


class Database:
    def run(self, query):
        """Return the names of the result's columns, and its rows."""
        cursor = self.connection.execute(query)
        return [column[0] for column in cursor.description], cursor.fetchall()


class SQLite(Database):
    dialect = "sqlite"

    def __init__(self):
        self.connection = sqlite3.connect(":memory:")

    def load(self, table, name="t"):
        self.connection.execute(f"DROP TABLE IF EXISTS {name}")
        columns = ", ".join(map(quoted, table.column_names))
        self.connection.execute(f"CREATE TABLE {name} ({columns})")
        rows = (list(map(self.stored, row)) for row in rows_of(table))
        marks = ", ".join("?" * table.num_columns)
        self.connection.executemany(f"INSERT INTO {name} VALUES ({marks})", rows)

    @staticmethod
    def stored(value):
        if isinstance(value, datetime.timedelta):
            return value.total_seconds()
        return value if isinstance(value, int | float | None) else str(value)


class DuckDB(Database):
    dialect = "duckdb"

    def __init__(self):
        self.connection = duckdb.connect()
        self.connection.execute("SET TimeZone = 'Asia/Kolkata'")

    def load(self, table, name="t"):
        self.connection.register("arrow_rows", table)
        self.connection.execute(f"CREATE OR REPLACE TABLE {name} AS FROM arrow_rows")


class PostgreSQL(Database):
    """All happens in one transaction, which is never committed."""

    dialect = "postgres"

    def __init__(self, address):
        self.connection = psycopg.connect(address)
        self.connection.execute("SET TimeZone = 'Asia/Kolkata'")
        self.connection.execute("CREATE SCHEMA naivete_test; SET search_path = naivete_test")

    def load(self, table, name="t"):
        columns = ", ".join(f"{quoted(f.name)} {self.type_of(f.type)}" for f in table.schema)
        self.connection.execute(f"DROP TABLE IF EXISTS {name}; CREATE TABLE {name} ({columns})")
        with self.connection.cursor().copy(f"COPY {name} FROM STDIN") as copy:
            for row in rows_of(table):
                copy.write_row(row)

    @staticmethod
    def type_of(kind):
        if pa.types.is_timestamp(kind) and kind.tz:
            return "timestamptz"
        return POSTGRES_TYPES[str(kind).split("[")[0].split("(")[0]]
