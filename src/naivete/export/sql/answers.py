"""A model's scores, probabilities and prediction as one SELECT."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from sqlglot import exp

from naivete.arrays import Floats
from naivete.core.data.arrow import as_text
from naivete.core.encoders.cells import CellEncoder
from naivete.core.encoders.columns import CategoryCodes, Numbers
from naivete.core.forms.linear import Linear
from naivete.core.forms.lookup import Lookup
from naivete.core.forms.quadratic import Quadratic
from naivete.core.forms.tables import Additive
from naivete.core.part import Part
from naivete.core.scoring import Scoring
from naivete.errors import InputError
from naivete.export.refusals import check_exportable
from naivete.export.sql import forms, syntax
from naivete.export.sql.cells import Cells
from naivete.export.sql.dialects import DIALECTS
from naivete.export.sql.dialects.base import Dialect
from naivete.export.sql.grid import additive
from naivete.export.sql.limits import check_size
from naivete.export.sql.names import Names, check_columns, check_name
from naivete.export.sql.query import Query
from naivete.export.sql.syntax import Sql, at_most, call, case, cast, integer, minus, plus
from naivete.kernels.outputs import SMALLEST_EXPONENT


def to_sql(
    scoring: Scoring, table: str, dialect: str = "duckdb", keep: Iterable[str] | str = ()
) -> str:
    """Return a SELECT of the columns to `keep`, `prediction`, and `p_<class>` for each class.

    `dialect` is "sqlite", "duckdb" or "postgres". `table` may be "schema.table".
    """
    database = _dialect(dialect)
    check_exportable(scoring, "SQL")
    check_size(scoring, database)
    kept = list(dict.fromkeys(map(str, [keep] if isinstance(keep, str) else keep or ())))
    check_columns([*map(str, scoring.columns), *kept], database)
    names = _output_names(scoring, kept, database)
    query = Query(table, database)
    values = [query.define(name, "kept", query.source(name)) for name in kept]
    values += _answers(scoring, _evidence(scoring, query), query)
    return query.select(list(zip(names, values, strict=True)))


def _dialect(name: str) -> Dialect:
    key = str(name).lower().replace("postgresql", "postgres")
    if key not in DIALECTS:
        raise InputError(f"{name!r} is not a dialect. Choose from: {', '.join(DIALECTS)}.")
    return DIALECTS[key]


def _output_names(scoring: Scoring, kept: Sequence[str], dialect: Dialect) -> list[str]:
    """As in `naivete predict`, a kept column gives way to an answer of the same name."""
    labels = list(map(as_text, scoring.labels))
    for label in filter(None, labels):
        check_name(label, "class")
    own = ["prediction", *(f"p_{label}" for label in labels)]
    if dialect.longest_name:
        own = list(map(Names(dialect).fresh, own))
    answers, taken = Names(dialect, own), Names(dialect, [*own, *kept])
    return [taken.fresh(f"input_{name}") if name in answers else name for name in kept] + own


def _evidence(scoring: Scoring, query: Query) -> dict[int, Sql]:
    """Return the parts' sum for each class that can be predicted, or NULL if a cell is at fault."""
    cells, n_classes = Cells(query, scoring), len(scoring.labels)
    sums: list[list[Sql]] = [[] for _ in range(n_classes)]
    for part in scoring.parts:
        terms = _terms(part, cells)
        for own, more in zip(sums[n_classes - len(terms) :], terms, strict=True):
            own += more
    # Not TRUE and FALSE, which SQLite reads as columns if the table has those names.
    faults = case([(fault, integer(1)) for fault in cells.faults], integer(0))
    is_valid = syntax.equal(query.define("bad", "cell", faults), integer(0))
    evidence, zero = {}, cast(integer(0), query.dialect.double_type)
    for place in np.flatnonzero(np.isfinite(scoring.base)).tolist():
        # The CASE also spares DuckDB a search of the tables for common subexpressions.
        value = case([(is_valid, syntax.total(sums[place] or [zero]))])
        evidence[place] = query.define(scoring.labels[place], "evidence", value)
    return evidence


def _terms(part: Part, cells: Cells) -> forms.Terms:
    match part.encoder, part.form.relative():
        case Numbers(columns=names), Linear() as linear:
            return forms.linear(linear, names, cells)
        case Numbers(columns=names), Quadratic() as quadratic:
            return forms.quadratic(quadratic, names, cells)
        case Numbers(columns=names), Lookup() as lookup:
            codes = forms.given_codes(lookup, names, cells)
        case CategoryCodes(columns=names, categories=categories), Lookup() as lookup:
            codes = list(map(cells.code, names, categories))
        case CellEncoder() as encoder, Additive() as tables:
            return additive(encoder, tables, cells)
        case _:
            raise InputError(f"The term {part.terms[0]!r} cannot be written as SQL.")
    return forms.lookup(lookup, codes, cells.dialect)


def _answers(scoring: Scoring, evidence: dict[int, Sql], query: Query) -> list[Sql]:
    """Return the prediction, which is the first of the best classes, and the probabilities."""
    dialect, labels = query.dialect, scoring.labels

    def ranked(base: Floats, role: str) -> tuple[dict[int, Sql], Sql]:
        scores = {c: plus(value, dialect.double(base[c])) for c, value in evidence.items()}
        best = syntax.grouped(lambda group: call(dialect.greatest, *group), list(scores.values()))
        return scores, query.define("best", role, best)

    scores, best = choices, chosen = ranked(scoring.relative_base, "score")
    if scoring.log_costs is not None:
        choices, chosen = ranked(scoring.relative_base + scoring.log_costs, "score_with_costs")
    winners = [(score, _label(labels[c], dialect)) for c, score in choices.items()]
    prediction = query.define("best", "class", case(winners, of=chosen))

    odds = {c: query.define(labels[c], "odds", _exp(minus(s, best))) for c, s in scores.items()}
    total = query.define("total", "odds", syntax.total(list(odds.values())))
    shares = [syntax.divided(odds.get(c, integer(0)), total) for c in range(len(labels))]
    return [prediction, *shares]


def _exp(gap: Sql) -> Sql:
    """PostgreSQL raises an error where the result would round to zero."""
    return case([(at_most(gap, integer(int(SMALLEST_EXPONENT))), integer(0))], call("EXP", gap))


def _label(label: Any, dialect: Dialect) -> Sql:
    if isinstance(label, bool):
        return exp.Boolean(this=label)
    if isinstance(label, int):
        return integer(label)
    if isinstance(label, float):
        return cast(dialect.double(label), dialect.double_type)
    return dialect.text(as_text(label))
