"""A model's scores, probabilities and prediction as one SELECT."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from sqlglot import exp

from naivete.arrays import Floats
from naivete.core.data.arrow import as_text
from naivete.core.scoring import Scoring
from naivete.errors import InputError
from naivete.export.refusals import exportable
from naivete.export.sql import syntax
from naivete.export.sql.dialects import DIALECTS
from naivete.export.sql.dialects.base import Dialect
from naivete.export.sql.evidence import Evidence
from naivete.export.sql.limits import check_size
from naivete.export.sql.names import NamePool, check_columns, check_name
from naivete.export.sql.query import Query
from naivete.export.sql.reasons import reasons
from naivete.export.sql.syntax import Sql, case, cast, integer, minus, plus

MAX_REASONS = 20


def to_sql(
    scoring: Scoring,
    table: str,
    dialect: str = "duckdb",
    keep: Iterable[str] | str = (),
    explain: int = 0,
) -> str:
    """Return a SELECT of the columns to `keep`, `prediction`, and `p_<class>` for each class.

    `dialect` is "sqlite", "duckdb" or "postgres". `table` may be "schema.table". With `explain`,
    that many pairs of `reason_<n>` and `evidence_<n>` follow.
    """
    database = _dialect(dialect)
    scoring = exportable(scoring, "SQL")
    if not isinstance(explain, int | np.integer) or not 0 <= explain <= MAX_REASONS:
        raise InputError(
            f"explain must be a whole number from 0 to {MAX_REASONS}, not {explain!r}."
        )
    check_size(scoring, database, explain)
    kept = list(dict.fromkeys(map(str, [keep] if isinstance(keep, str) else keep or ())))
    check_columns([*map(str, scoring.columns), *kept], database)
    names = _output_names(scoring, kept, explain, database)
    query = Query(table, database)
    values = [query.define(name, "kept", query.source(name)) for name in kept]
    values += _answers(Evidence(scoring, query), explain)
    return query.select(list(zip(names, values, strict=True)))


def _dialect(name: str) -> Dialect:
    key = str(name).lower().replace("postgresql", "postgres")
    if key not in DIALECTS:
        raise InputError(f"{name!r} is not a dialect. Choose from: {', '.join(DIALECTS)}.")
    return DIALECTS[key]


def _output_names(
    scoring: Scoring, kept: Sequence[str], explain: int, dialect: Dialect
) -> list[str]:
    """As in `naivete predict`, a kept column gives way to an answer of the same name."""
    labels = list(map(as_text, scoring.labels))
    for label in filter(None, labels):
        check_name(label, "class")
    own = ["prediction", *(f"p_{label}" for label in labels)]
    own += [f"{what}_{n}" for n in range(1, explain + 1) for what in ("reason", "evidence")]
    if dialect.max_name_bytes:
        own = list(map(NamePool(dialect).fresh, own))
    answers, taken = NamePool(dialect, own), NamePool(dialect, [*own, *kept])
    return [taken.fresh(f"input_{name}") if name in answers else name for name in kept] + own


def _answers(evidence: Evidence, explain: int) -> list[Sql]:
    """Return the prediction, which is the first of the best classes, and the other answers."""
    scoring, query, sums = evidence.scoring, evidence.query, evidence.by_class()
    dialect, labels = query.dialect, scoring.labels

    def ranked(base: Floats, role: str) -> tuple[dict[int, Sql], Sql]:
        scores = {c: plus(value, dialect.double(base[c])) for c, value in sums.items()}
        best = dialect.largest(list(scores.values()))
        return scores, query.define("best", role, best)

    scores, best = choices, chosen = ranked(scoring.relative_base, "score")
    if scoring.log_costs is not None:
        choices, chosen = ranked(scoring.relative_base + scoring.log_costs, "score_with_costs")
    winners = [(score, _label(labels[c], dialect)) for c, score in choices.items()]
    prediction = query.define("best", "class", case(winners, of=chosen))

    odds = {
        c: query.define(labels[c], "odds", syntax.odds(minus(s, best))) for c, s in scores.items()
    }
    total = query.define("total", "odds", syntax.total(list(odds.values())))
    shares = [syntax.divided(odds.get(c, integer(0)), total) for c in range(len(labels))]
    if not explain:
        return [prediction, *shares]
    places = [(score, integer(c)) for c, score in choices.items()]
    winner = query.define("best", "place", case(places, of=chosen))
    return [prediction, *shares, *reasons(evidence, winner, explain)]


def _label(label: Any, dialect: Dialect) -> Sql:
    if isinstance(label, bool):
        return exp.Boolean(this=label)
    if isinstance(label, int):
        return integer(label)
    if isinstance(label, float):
        return cast(dialect.double(label), dialect.double_type)
    return dialect.text(as_text(label))
