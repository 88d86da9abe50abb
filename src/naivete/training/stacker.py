"""The stacker: a penalised softmax regression on the held-out evidence of terms.

It gives each term a weight, and each class an offset.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.statistics.levels import starts_of
from naivete.kernels.held_out import add_gradient, add_leads
from naivete.training.minimise import minimise
from naivete.training.sampled_softmax import SoftmaxSample

# A ridge that lets nothing move.
FIXED = 1e12
LANES = 8
MAX_LEAD = 60.0


@dataclass(frozen=True)
class Penalty:
    """A ridge pulls the weights of a group of terms toward `centre`, and none falls below `lowest`.

    The share `pooling` of it pulls toward their mean instead. Weights mostly stay positive,
    because negative ones could undo the leaving out of a row.
    """

    ridge: Floats | float
    centre: Floats | float = 0.0
    lowest: Floats | float = 0.0
    pooling: float = 0.0


@dataclass(frozen=True)
class Weights:
    """The weights of each named group of terms, and the offset of each class."""

    groups: Mapping[str, Floats]
    offsets: Floats

    @classmethod
    def none(cls, n_classes: int) -> "Weights":
        return cls({}, np.zeros(n_classes))

    def __getitem__(self, group: str) -> Floats:
        return self.groups[group]

    @property
    def n_terms(self) -> int:
        return sum(map(len, self.groups.values()))

    @property
    def places(self) -> dict[str, slice]:
        """Where each group stands among all terms."""
        starts = starts_of(list(map(len, self.groups.values()))).tolist()
        return dict(zip(self.groups, map(slice, starts, starts[1:]), strict=True))

    def extended(self, group: str, weights: Any) -> "Weights":
        return Weights({**self.groups, group: np.array(weights, np.float64)}, self.offsets)

    def scaled(self, factor: float) -> "Weights":
        groups = {name: own * factor for name, own in self.groups.items()}
        return Weights(groups, self.offsets * factor)

    def mixed(self, earlier: "Weights", share: float) -> "Weights":
        """Move a share of the way back to `earlier` weights, in which later terms weighed 0."""
        groups = {
            name: own + share * (earlier.groups.get(name, 0.0) - own)
            for name, own in self.groups.items()
        }
        return Weights(groups, self.offsets + share * (earlier.offsets - self.offsets))


def new_leads(sample: SoftmaxSample, n_terms: int) -> Array:
    """Return room for the stacker's `leads`, padded with zeros to whole vector registers."""
    n_rows, n_classes = sample.classes.shape
    return np.zeros((n_classes - 1, n_rows, -(-n_terms // LANES) * LANES), np.float32)


def leads_of(sample: SoftmaxSample, scores: Sequence[Array]) -> Array:
    """Return the `leads` of a few terms, given the `scores[class, row]` of each."""
    leads = new_leads(sample, len(scores))
    for term, own in enumerate(scores):
        leads[..., term] = sample.leads(own.T)
    return leads


class Stacker:
    """`leads[rival, row, term]` is a term's evidence for a rival, less that for the row's class.

    `doubt` is Platt's soft target: the share of each label that goes to all classes by `priors`.
    """

    def __init__(
        self, leads: Array, sample: SoftmaxSample, priors: Floats, doubt: float = 0.0
    ) -> None:
        self.leads, self.sample, self.priors = leads, sample, priors
        self._classes = np.ascontiguousarray(sample.classes.T)
        self._weights = sample.weights.astype(np.float32)
        starts = np.log(priors.clip(1e-30)).astype(np.float32)[self._classes] + sample.shifts.T
        self._starts = np.ascontiguousarray(starts[1:] - starts[0])
        self._targets = np.float32(doubt) * priors.astype(np.float32)[self._classes[1:]]
        # The log-loss of the last weights tried, and its slope in each rival's score.
        self.loss, self._slopes = 0.0, np.zeros(self._starts.shape, np.float32)

    @property
    def residuals(self) -> Array:
        """The weighted errors of the last weights tried, laid out as the sample's classes."""
        return np.vstack([-self._slopes.sum(axis=0), self._slopes]).T

    def fit(
        self, start: Weights, penalties: Mapping[str, Penalty], offset_ridge: float, rounds: int
    ) -> Weights:
        """Improve on `start`, whose groups each have a penalty."""
        places, width = start.places, self.leads.shape[2]
        point = np.append(np.zeros(width), start.offsets)
        ridges, centres = np.full(len(point), offset_ridge), np.zeros(len(point))
        lowest = np.full(len(point), -np.inf)
        for group, place in places.items():
            own = penalties[group]
            point[place], ridges[place] = start[group], own.ridge
            centres[place], lowest[place] = own.centre, own.lowest
        pools = [(places[group], own.pooling) for group, own in penalties.items() if own.pooling]
        # The search goes in units of rough standard errors.
        units = 1 / np.sqrt(self._curvatures() + ridges)

        def objective(point: Floats) -> tuple[float, Floats]:
            values = point * units
            loss, gradient = self.loss_and_gradient(values)
            values -= centres
            pull = ridges * values
            for place, pooling in pools:
                pull[place] -= pooling * pull[place].sum() / max(1, place.stop - place.start)
            return loss + float(pull @ values) / 2, (gradient + pull) * units

        best = minimise(objective, point / units, lowest / units, rounds) * units
        groups = {group: best[place] for group, place in places.items()}
        return Weights(groups, best[width:] - best[width:].mean())

    def loss_and_gradient(self, values: Floats) -> tuple[float, Floats]:
        """`values` has the padded weights, and then the offsets."""
        scores = self._starts.copy()
        add_leads(self.leads, self._classes, values.astype(np.float32), scores)
        # NumPy's exponential is vectorised, and numba's is not.
        best = scores.max(axis=0, initial=0)
        odds = np.exp(np.maximum(scores - best, -MAX_LEAD))
        totals = odds.sum(axis=0) + np.exp(np.maximum(-best, -MAX_LEAD))
        losses = np.log(totals) + best
        self.loss = float(self.sample.weights @ losses)
        softened = float(self.sample.weights @ (self._targets * scores).sum(axis=0))
        self._slopes = (odds / totals - self._targets) * self._weights
        gradient = np.zeros(len(values), np.float32)
        add_gradient(self.leads, self._classes, self._slopes, gradient)
        return self.loss - softened, gradient.astype(np.float64)

    def _curvatures(self) -> Floats:
        some = self.leads[:, :: max(1, self.leads.shape[1] // 200)].reshape(-1, self.leads.shape[2])
        spreads = np.einsum("ij,ij->j", some, some, dtype=np.float64) / max(1, len(some))
        return np.asarray(self.sample.weights.sum() * np.append(0.03 * spreads, 0.2 * self.priors))
