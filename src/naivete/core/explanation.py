"""Why a model gave its answers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.data.blocks import Name
from naivete.core.part import Part
from naivete.core.statistics.fold import MAX_CELLS
from naivete.errors import InputError
from naivete.kernels.evidence import weigh_against_rest
from naivete.parallel import map_ranges


class TermView:
    """The terms of some parts, in the order of their `rank`."""

    def __init__(self, parts: Sequence[Part], rank: Callable[[Name], int]) -> None:
        self.parts = parts
        sources = [(part, place) for part in parts for place in range(len(part.terms))]
        ranks = [rank(part.terms[place]) for part, place in sources]
        self._order = sorted(range(len(ranks)), key=ranks.__getitem__)
        self.sources = [sources[place] for place in self._order]

    @property
    def terms(self) -> list[Name]:
        return [part.terms[place] for part, place in self.sources]

    def scores(self, prepared: Any, n_classes: int, *, relative: bool) -> Floats:
        """Return scores indexed [row, term, class]."""
        shape = (len(prepared), len(self.sources), n_classes)
        if np.prod(shape, dtype=float) > MAX_CELLS:
            raise InputError(
                f"Explaining {shape[0]:,} rows by {shape[1]:,} terms and {shape[2]:,} classes "
                "takes more than 4 GB. Explain fewer rows at a time."
            )
        if not self.parts:
            return np.zeros(shape)
        each = [part.evidence(prepared, relative=relative) for part in self.parts]
        scores = np.concatenate(each, axis=1) if len(each) > 1 else each[0]
        is_in_order = self._order == sorted(self._order)
        return scores if is_in_order else scores.take(self._order, axis=1)


def class_place(classes: Array, label: Any) -> int:
    labels: list[Any] = classes.tolist()
    if label not in labels:
        raise InputError(f"{label!r} is not one of the classes: {labels[:20]}.")
    return labels.index(label)


def centre_on_median(evidence: Floats) -> None:
    """A mean would let one far-off class wash out the digits of the others."""
    n_classes = evidence.shape[-1]
    ordered, middle = evidence if n_classes <= 2 else np.sort(evidence), n_classes // 2
    evidence -= ((ordered[..., middle] + ordered[..., -1 - middle]) / 2)[..., np.newaxis]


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
        return f"{self.term} {self.value}: {self.evidence:+z{digits}} toward {self.toward}"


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
    # The columns that the model does without, which are never reasons.
    _unknown: frozenset[Name] = field(repr=False)

    def top(self, n: int = 3, toward: Any = None) -> Any:
        """Return a pandas frame of each row's `n` strongest reasons for a class.

        Its columns are row, term, value, evidence and toward. The class is the predicted one
        unless `toward` names another. Words and counted columns are named one by one.
        """
        import pandas as pd

        names = [each.name for each in fields(Reason)]
        return pd.DataFrame(dict(zip(names, self._strongest(n, toward), strict=True)))

    def reasons(self, n: int = 3, toward: Any = None, against: Any = None) -> list[Reason]:
        """Return what `top` does as a list, in which each reason prints as a sentence.

        `against` names one class to weigh the evidence against, in place of all the others.
        """
        rival = None if against is None else class_place(self.classes, against)
        columns = self._strongest(n, toward, rival)
        return list(map(Reason, *(column.tolist() for column in columns)))

    def _strongest(self, n: int, toward: Any, rival: int | None = None) -> tuple[Array, ...]:
        """Return an array for each field of `Reason`."""
        if not isinstance(n, int | np.integer) or n < 1:
            raise InputError(f"The number of reasons must be a whole number from 1, not {n!r}.")
        targets = self._targets(toward)
        items = {term: part.items(self._data) for term, (part, _) in enumerate(self._sources)}
        known = (term for term, name in enumerate(self.terms) if name not in self._unknown)
        whole = np.array([term for term in known if items[term] is None], np.intp)
        # Candidates are (row, term, item, strength), with each row's best whole terms among them.
        strengths = self._strength(self.evidence, targets[:, np.newaxis], rival)[:, whole]
        best = np.argsort(-strengths, axis=1, kind="stable")[:, :n]
        rows = np.repeat(np.arange(len(best)), best.shape[1])
        candidates = [(rows, whole[best.ravel()], rows, strengths[rows, best.ravel()])]
        for term, found in items.items():
            if found is not None:
                places = np.arange(len(found.rows))
                strength = self._strength(found.evidence, targets[found.rows], rival)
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
        return np.full(len(self.evidence), class_place(self.classes, toward))

    def _strength(self, evidence: Floats, targets: Array, rival: int | None) -> Floats:
        """Return the evidence for the target class against the others."""
        n_classes = len(self.classes)
        if rival is not None:
            own = np.take_along_axis(evidence, targets[..., np.newaxis], axis=-1)
            return np.asarray(own[..., 0] - evidence[..., rival])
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
