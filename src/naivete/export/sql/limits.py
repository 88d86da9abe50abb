"""The models that are too large for SQL."""

import numpy as np

from naivete.core.forms.lookup import Lookup
from naivete.core.forms.tables import Additive
from naivete.core.scoring import Scoring
from naivete.errors import InputError
from naivete.export.sql.dialects.base import Dialect
from naivete.export.sql.query import too_wide

# At up to 25 bytes each, these stay well under the 1 GB that SQLite and PostgreSQL accept.
MAX_TABLE_NUMBERS = 10_000_000
# Each term is an expression for each class, which the database must parse and plan.
MAX_EXPRESSIONS = 100_000


def check_size(scoring: Scoring, dialect: Dialect, explain: int) -> None:
    """To explain, a table of several columns is written once more for each of them."""
    n_columns, n_classes = len(scoring.columns), len(scoring.labels)
    if (width := max(n_columns, n_classes)) > dialect.max_columns:
        raise too_wide(width, dialect)
    n_numbers = n_terms = 0
    for part in scoring.parts:
        if isinstance(part.form, Additive):
            for tables in part.form.main, *(fallback.tables for fallback in part.form.fallbacks):
                copies = np.array([1 + len(term) if explain else 1 for term in tables.grid.terms])
                n_numbers += int(copies @ np.diff(tables.grid.starts)) * n_classes
                n_terms += int(copies.sum())
        else:
            n_numbers += part.form.table.size if isinstance(part.form, Lookup) else 0
            n_terms += len(part.terms)
    sizes = (
        ("numbers in its tables", n_numbers, MAX_TABLE_NUMBERS),
        ("terms times classes", max(n_columns, n_terms) * n_classes, MAX_EXPRESSIONS),
    )
    remedy = ", or do not explain" if explain else ""
    for what, size, limit in sizes:
        if size > limit:
            raise InputError(
                f"The query would have {size:,} {what}, and the limit for SQL is {limit:,}. Use "
                f"fewer columns, categories, classes or interactions{remedy}."
            )
