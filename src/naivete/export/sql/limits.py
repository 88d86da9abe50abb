"""The models that are too large for SQL."""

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


def check_size(scoring: Scoring, dialect: Dialect) -> None:
    n_columns, n_classes = len(scoring.columns), len(scoring.labels)
    if (width := max(n_columns, n_classes)) > dialect.most_columns:
        raise too_wide(width, dialect)
    tables = [part.form.table for part in scoring.parts if isinstance(part.form, Lookup)]
    tables += [part.form.main.table for part in scoring.parts if isinstance(part.form, Additive)]
    n_terms = sum(len(part.terms) for part in scoring.parts)
    sizes = (
        ("numbers in its tables", sum(table.size for table in tables), MAX_TABLE_NUMBERS),
        ("terms times classes", max(n_columns, n_terms) * n_classes, MAX_EXPRESSIONS),
    )
    for what, size, limit in sizes:
        if size > limit:
            raise InputError(
                f"The model has {size:,} {what}, and the limit for SQL is {limit:,}. Use fewer "
                "columns, categories, classes or interactions."
            )
