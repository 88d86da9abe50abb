"""Comparing a database's answers with Python's."""

import numpy as np
import pyarrow as pa


def answers(database, estimator, table="t", **options):
    return database.run(estimator.to_sql(table, database.dialect, **options))


def assert_same(database, estimator, rows, *, loaded=False):
    """Load the rows as the table t, unless they are `loaded`, and compare every answer."""
    rows = pa.table(rows) if isinstance(rows, dict) else rows
    if not loaded:
        database.load(pa.table(rows))
    _, found = answers(database, estimator)
    expected = estimator.predict_proba(rows)
    np.testing.assert_allclose([row[1:] for row in found], expected, rtol=0, atol=1e-9)
    assert [row[0] for row in found] == estimator.predict(rows).tolist()
