"""The mistakes that a model was surest of, kept with what is needed to explain them."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from naivete.arrays import Array
from naivete.core.batch import Batch
from naivete.core.explanation import Reason
from naivete.core.model import Model
from naivete.evaluation.scored import Scored, finite_log_odds
from naivete.wording import percent


@dataclass(frozen=True)
class Mistake:
    """`row` counts from 0. `probability` and `log_odds` are those of the predicted class."""

    row: int
    actual: Any
    predicted: Any
    probability: float
    log_odds: float
    # The model that made the mistake, and some rows among which this one is at `place`.
    model: Model = field(repr=False)
    source: Batch = field(repr=False)
    place: int = field(repr=False)

    @property
    def confidence(self) -> str:
        """The probability in words, which never claim certainty."""
        return percent(min(self.probability, 0.99999))

    @property
    def data(self) -> Any:
        """The row alone, as the model takes it."""
        return self.source.take(slice(self.place, self.place + 1)).data

    def reasons(self, n: int = 3) -> list[Reason]:
        """Return what spoke most for the predicted class against the true one."""
        rival = self.actual if self.actual in self.model.labels else None
        found = self.model.explain(self.data).reasons(n, self.predicted, against=rival)
        return [reason for reason in found if reason.evidence > 0]


def varied(mistakes: list[Mistake], n: int) -> list[Mistake]:
    """Return `n` of them, taking each pair of true and predicted class in turn."""
    seen, turns = Counter[tuple[Any, Any]](), []
    for mistake in mistakes:
        seen[mistake.actual, mistake.predicted] += 1
        turns.append(seen[mistake.actual, mistake.predicted])
    return [mistakes[place] for place in np.sort(np.argsort(turns, kind="stable")[:n])]


class Surest:
    """Keeps the `limit` most confident mistakes, each row once."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.mistakes: list[Mistake] = []

    def add(
        self, model: Model, dataset: Batch, stretch: slice, scored: Scored, wanted: Array
    ) -> None:
        wrong = np.flatnonzero(~scored.is_right & (scored.weights > 0) & wanted)
        is_full = 0 < self.limit == len(self.mistakes)
        if is_full:  # Probabilities rule out most rows, at less cost than log-odds.
            chances = np.exp(scored.logs[wrong, scored.predicted[wrong]])
            wrong = wrong[chances >= self.mistakes[-1].probability - 1e-12]
        odds = finite_log_odds(scored.logs[wrong])[np.arange(len(wrong)), scored.predicted[wrong]]
        if is_full:
            surer = odds > self.mistakes[-1].log_odds
            wrong, odds = wrong[surer], odds[surer]
        order = np.argsort(-odds, kind="stable")[: self.limit]
        if not len(order):
            return
        chosen, source = scored.take(wrong[order]), dataset.take(stretch.start + wrong[order])
        facts = zip(
            chosen.rows.tolist(),
            chosen.classes[chosen.truth].tolist(),
            chosen.classes[chosen.predicted].tolist(),
            np.exp(chosen.logs[np.arange(len(order)), chosen.predicted]).tolist(),
            odds[order].tolist(),
            strict=True,
        )
        found = [Mistake(*fact, model, source, place) for place, fact in enumerate(facts)]
        by_row: dict[int, Mistake] = {}
        for mistake in sorted(self.mistakes + found, key=lambda mistake: -mistake.log_odds):
            by_row.setdefault(mistake.row, mistake)
        self.mistakes = list(by_row.values())[: self.limit]
