"""Each row's strongest reasons for its prediction, as `Explanation.top` ranks them."""

import numpy as np

from naivete.arrays import Floats
from naivete.export.sql import syntax
from naivete.export.sql.evidence import Evidence
from naivete.export.sql.inputs import MAX_DOUBLE
from naivete.export.sql.query import Query
from naivete.export.sql.syntax import NULL, Sql, call, case, cast, equal, integer, minus, plus

# Below any evidence, yet far enough from overflow to be subtracted from.
MIN_STRENGTH = -MAX_DOUBLE / 4


def reasons(evidence: Evidence, winner: Sql, count: int) -> list[Sql]:
    """Return the column and the evidence of each reason in turn. `winner` is a class's position."""
    query, dialect, base = evidence.query, evidence.query.dialect, evidence.scoring.base
    lowest, strengths = dialect.double(MIN_STRENGTH), {}
    log_priors = np.maximum(base - base.max(), -700.0)
    for name, by_class in evidence.by_column().items():
        strength = _strength(query, name, by_class, log_priors, winner)
        if (amount := evidence.inputs.counted.get(name)) is not None:
            strength = case([(syntax.unequal(amount, integer(0)), strength)], lowest)
        strengths[name] = query.define(name, "strength", strength)
    names = [(integer(place), dialect.text(str(name))) for place, name in enumerate(strengths)]

    found = []
    for rank in range(1, min(count, len(strengths)) + 1):
        best = query.define(f"reason {rank}", "strength", dialect.largest(list(strengths.values())))
        is_left = syntax.above(best, lowest)
        places = [(value, integer(place)) for place, value in enumerate(strengths.values())]
        chosen = query.define(f"reason {rank}", "place", case([(is_left, case(places, of=best))]))
        found += [case(names, of=chosen), case([(is_left, best)])]
        for place, (name, value) in enumerate(strengths.items()):
            rest = case([(equal(chosen, integer(place)), lowest)], value)
            strengths[name] = query.define(name, "strength", rest)
    absent = [cast(NULL, "TEXT"), cast(NULL, dialect.double_type)]
    return found + absent * (count - len(found) // 2)


def _strength(
    query: Query, name: object, by_class: list[Sql], log_priors: Floats, winner: Sql
) -> Sql:
    """Return the evidence for the winner against the other classes, mixed by their priors."""
    dialect, places = query.dialect, list(map(integer, range(len(by_class))))
    if len(by_class) <= 2:
        first, last = by_class[0], by_class[-1]
        return case(zip(places, [minus(first, last), minus(last, first)], strict=False), of=winner)
    others = [
        case(
            [(equal(winner, place), dialect.double(MIN_STRENGTH))],
            plus(value, dialect.double(prior)),
        )
        for place, value, prior in zip(places, by_class, log_priors, strict=True)
    ]
    peak = query.define(name, "peak", dialect.largest(others))
    mixed = call("LN", syntax.total([syntax.odds(minus(other, peak)) for other in others]))
    rests = [np.logaddexp.reduce(np.delete(log_priors, c)) for c in range(len(log_priors))]
    own = map(plus, by_class, map(dialect.double, rests))
    return minus(case(zip(places, own, strict=True), of=winner), plus(peak, mixed))
