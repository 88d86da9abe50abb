import os

import pytest
from export.databases import DuckDB, PostgreSQL, SQLite


@pytest.fixture(params=["sqlite", "duckdb", "postgres"])
def database(request):
    if request.param != "postgres":
        opened = SQLite() if request.param == "sqlite" else DuckDB()
    elif address := os.environ.get("NAIVETE_POSTGRES"):
        opened = PostgreSQL(address)
    else:
        pytest.skip("NAIVETE_POSTGRES names no PostgreSQL server; run the tests under .ci/postgres")
    yield opened
    opened.connection.close()
