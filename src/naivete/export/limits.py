"""The models that SQL cannot hold."""

from naivete.core.forms.lookup import Lookup
from naivete.errors import InputError
from naivete.export.dialects.base import Dialect
from naivete.export.query import too_wide
from naivete.models.base import Model
from naivete.models.pvalue import PValueModel
from naivete.models.table_model import TableModel
from naivete.wording import listing

# At up to 25 bytes each, these stay well under the 1 GB that SQLite and PostgreSQL accept.
MAX_TABLE_NUMBERS = 10_000_000
# Each term is an expression for each class, which the database must parse and plan.
MAX_EXPRESSIONS = 100_000


def exportable(model: Model, dialect: Dialect) -> TableModel:
    """Return the model, or say why its query could not give the same answers."""
    if not isinstance(model, TableModel):
        raise InputError(
            "An image model cannot be exported: it reads pictures, not columns. To score pixels "
            "in SQL, train on the table that `naivete flatten` writes."
        )
    if isinstance(model, PValueModel):
        raise InputError(
            f"A p-value model cannot be exported: {listing(model.schema.used, 3)} would need the "
            "tail of a t distribution, which SQL lacks. Use NaiveBayes (--method bayes)."
        )
    if texts := model.schema.of_kind("text"):
        raise InputError(
            f"The text in {listing(texts)} cannot be exported: SQL cannot split it into the same "
            "words. Train with the kind 'ignore' or 'categorical' for it."
        )
    _check_size(model, dialect)
    return model


def _check_size(model: TableModel, dialect: Dialect) -> None:
    n_columns, n_classes = len(model.schema.used), len(model.labels)
    if (width := max(n_columns, n_classes)) > dialect.most_columns:
        raise too_wide(width, dialect)
    tables = [part.form.table for part in model.parts if isinstance(part.form, Lookup)]
    sizes = (
        ("numbers in its tables", sum(table.size for table in tables), MAX_TABLE_NUMBERS),
        ("terms times classes", max(n_columns, len(model.terms)) * n_classes, MAX_EXPRESSIONS),
    )
    for what, size, limit in sizes:
        if size > limit:
            raise InputError(
                f"The model has {size:,} {what}, and the limit for SQL is {limit:,}. Use fewer "
                "columns, categories, classes or interactions."
            )
