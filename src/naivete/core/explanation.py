"""Why a model gave its answers."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.data.blocks import Name
from naivete.core.part import Part
from naivete.errors import InputError
from naivete.kernels.evidence import weigh_against_rest
from naivete.parallel import map_ranges


@dataclass(frozen=True)
class Reason:
    """`evidence` is the log of how much likelier the value is in `toward` than in the rest."""

    row: int
    term: Name
    value: str
    evidence: float
    toward: Any

    def __str__(self) -> str:
        digits = ".1f" if abs(self.evidence) >= 0.1 else ".2g"
        return f"{self.term} {self.value}: {self.evidence:+{digits}} toward {self.toward}"


@dataclass(frozen=True, eq=False)
class Explanation:
    """`softmax(base + evidence.sum(axis=1))` is the model's `predict_proba`.

    `base` is indexed [class] and `evidence` [row, term, class]. Only differences between classes
    matter, so each term's evidence is centred on its median class.

    Examples
    --------
    >>> from naivete import NaiveBayes
    >>> model = NaiveBayes(plain=True).fit({"sky": ["blue", "grey"]}, ["dry", "wet"])
    >>> print(*model.explain({"sky": ["grey"]}).reasons(1))
    sky grey: +0.7 toward wet
    """

    classes: Array
    terms: list[Name]
    base: Floats
    evidence: Floats = field(repr=False)
    _predicted: Array = field(repr=False)
    _data: Any = field(repr=False)
    # Each term's part, and its position among that part's terms.
    _sources: Sequence[tuple[Part, int]] = field(repr=False)

    def top(self, n: int = 3, toward: Any = None) -> Any:
        """Return a pandas frame of each row's `n` strongest reasons for a class.

        Its columns are row, term, value, evidence and toward. The class is the predicted one
        unless `toward` names another. Words and counted columns are named one by one.
        """
        import pandas as pd

        names = [each.name for each in fields(Reason)]
        return pd.DataFrame(dict(zip(names, self._strongest(n, toward), strict=True)))

    def reasons(self, n: int = 3, toward: Any = None) -> list[Reason]:
        """Return what `top` does as a list, in which each reason prints as a sentence."""
        return list(map(Reason, *(column.tolist() for column in self._strongest(n, toward))))

    def _strongest(self, n: int, toward: Any) -> tuple[Array, ...]:
        """Return an array for each field of `Reason`."""
        if not isinstance(n, int | np.integer) or n < 1:
            raise InputError(f"The number of reasons must be a whole number from 1, not {n!r}.")
        targets = self._targets(toward)
        items = {term: part.items(self._data) for term, (part, _) in enumerate(self._sources)}
        whole = np.array([term for term, found in items.items() if found is None], np.intp)
        # Candidates are (row, term, item, strength), with each row's best whole terms among them.
        strengths = self._strength(self.evidence, targets[:, np.newaxis])[:, whole]
        best = np.argsort(-strengths, axis=1, kind="stable")[:, :n]
        rows = np.repeat(np.arange(len(best)), best.shape[1])
        candidates = [(rows, whole[best.ravel()], rows, strengths[rows, best.ravel()])]
        for term, found in items.items():
            if found is not None:
                places = np.arange(len(found.rows))
                strength = self._strength(found.evidence, targets[found.rows])
                candidates.append((found.rows, np.full(len(places), term), places, strength))
        rows, terms, places, strength = _best_of_each_row(candidates, n)

        values = np.empty(len(rows), object)
        for term in np.unique(terms).tolist():
            chosen, (part, position), found = terms == term, self._sources[term], items[term]
            values[chosen] = (
                part.values(self._data, position, places[chosen])
                if found is None
                else found.describe(places[chosen])
            )
        names = np.fromiter(self.terms, object)[terms]
        return rows, names, values, strength, self.classes[targets[rows]]

    def _targets(self, toward: Any) -> Array:
        if toward is None:
            return self._predicted
        labels = self.classes.tolist()
        if toward not in labels:
            raise InputError(f"{toward!r} is not one of the classes: {labels[:20]}.")
        return np.full(len(self.evidence), labels.index(toward))

    def _strength(self, evidence: Floats, targets: Array) -> Floats:
        """Return the evidence for the target class against the others."""
        n_classes = len(self.classes)
        if n_classes <= 2:
            return np.asarray((evidence[..., -1] - evidence[..., 0]) * (2 * targets - 1))
        flat = np.ascontiguousarray(evidence).reshape(-1, n_classes)
        chosen = np.broadcast_to(targets, evidence.shape[:-1]).flatten()
        log_priors, out = np.maximum(self.base - self.base.max(), -700.0), np.empty(len(flat))

        def weigh(start: int, stop: int) -> None:
            weigh_against_rest(flat[start:stop], chosen[start:stop], log_priors, out[start:stop])

        map_ranges(weigh, len(flat), 10 * flat.size)
        return out.reshape(evidence.shape[:-1])


def _best_of_each_row(candidates: Sequence[tuple[Array, ...]], n: int) -> list[Array]:
    columns = [np.concatenate(column) for column in zip(*candidates, strict=True)]
    if len(candidates) == 1:
        return columns
    order = np.lexsort((-columns[-1], columns[0]))
    rows = columns[0][order]
    rank = np.arange(len(rows)) - np.searchsorted(rows, rows)
    return [column[order[rank < n]] for column in columns]
