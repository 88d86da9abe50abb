"""Parts: an encoder and a form, with the words to describe what they have learned."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, Self, cast

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.data.blocks import Block, Name, tile_rows_for
from naivete.core.data.categories import Categories
from naivete.core.forms.form import Form
from naivete.core.forms.scorer import Scorer
from naivete.core.forms.shares import Shares
from naivete.errors import InputError
from naivete.parallel import map_ranges, tiles
from naivete.records import record


@dataclass(frozen=True)
class TermTable:
    """What a model has learned about one term. Every array has the class as its last axis.

    `counts`, `likelihoods` and `evidence` have a line for each of `values`, if they apply.
    `parameters` holds figures such as each class's mean. A term of several columns has their
    names and values as `axes`, and its lines in C order. A binned column has the `cuts` between its
    bins, the `reach` in bins over which counts were shared and, if it is a curve, all its `edges`.
    `variances` are those of the evidence, if they do not follow from the counts.
    """

    term: Name
    kind: str
    importance: float
    values: Sequence[str] = ()
    counts: Floats | None = None
    likelihoods: Floats | None = None
    evidence: Floats | None = None
    parameters: Mapping[str, Floats] = field(default_factory=dict)
    edges: Floats | None = None
    axes: Sequence[tuple[Name, Sequence[str]]] = ()
    cuts: Floats | None = None
    reach: float = 0.0
    variances: Floats | None = None


@record("layer")
class Layer:
    """A layer that tuning tried: the tables that it kept, and its fall in held-out log-loss."""

    name: str
    n_tables: int
    gain: float


def spreads(evidence: Floats, class_weights: Floats) -> Floats:
    """Return twice the mean absolute deviation of `evidence[value, class]` over the classes."""
    priors = class_weights / class_weights.sum()
    return np.asarray(2 * np.abs(evidence - (evidence @ priors)[:, np.newaxis]) @ priors)


def importance(evidence: Floats, frequencies: Floats, class_weights: Floats) -> float:
    """Return how far a term moves the log-odds in a typical training row.

    It is the mean of the `spreads`, over values that occur with these `frequencies`.
    """
    if not frequencies.any():
        return 0.0
    return float(spreads(evidence, class_weights) @ frequencies / frequencies.sum())


@dataclass(frozen=True)
class Items:
    """The words or counted things inside one term, each with its row and `evidence[item, class]`.

    `describe` names the items at the given positions.
    """

    rows: Array
    evidence: Floats
    describe: Callable[[Array], Sequence[str]]


class Encoder(Protocol):
    """Turns what a model's `prepare` or `prepare_one` returns into the block that a form reads."""

    def block(self, data: Any) -> Block: ...

    def block_one(self, row: Any) -> Block: ...


class Part(ABC):
    """One or more terms of a trained model. Scoring needs only `encoder` and `form`.

    A part's other fields are what `tables` shows, such as the counts behind the form.
    """

    encoder: Encoder
    form: Form
    layers: tuple[Layer, ...] = ()

    @property
    @abstractmethod
    def terms(self) -> Sequence[Name]:
        """The name of the only term, or of one term for each column of the block."""

    @abstractmethod
    def tables(self, class_weights: Floats) -> list[TermTable]: ...

    def table(self, term: Name, class_weights: Floats) -> TermTable:
        return next(table for table in self.tables(class_weights) if table.term == term)

    def binned(self, term: Name, style: str, class_weights: Floats, n_bins: int) -> TermTable:
        """Return `table`, in which a curve is cut into about `n_bins`, spelled in this `style`."""
        return self.table(term, class_weights)

    def column_importances(self, class_weights: Floats) -> dict[Name, float]:
        """Return the `importance` of each column, if the terms are columns."""
        return {table.term: table.importance for table in self.tables(class_weights)}

    @property
    def by_column(self) -> "Part":
        """The part with its evidence shared out, so that each term is one of the user's columns."""
        return self

    def term_shares(self) -> list[Shares]:
        """Return how an `Additive` form's main tables, then its fallbacks, go to the terms."""
        raise NotImplementedError

    def without(self, names: Collection[Name]) -> "Part":
        """Return the part in which a missing cell of these columns gives no evidence."""
        return self

    def lacks_cells(self, data: Any, unknown: Collection[Name]) -> Array | bool:
        """Tell which rows lack a cell that tuning always had, outside the `unknown` columns."""
        return False

    def with_classes(self, places: Array, n_classes: int, priors: Floats) -> "Part":
        """Return a tuned part with class i at `places[i]`, among new classes of no evidence."""
        raise InputError(
            f"The model cannot learn a new class, because of its term {self.terms[0]!r}. Fit it "
            "again on all the rows, or use the plain model."
        )

    def block(self, data: Any) -> Block:
        return self.encoder.block(data)

    def scaled(self, weight: float) -> Self:
        """Return the part with its evidence multiplied."""
        return replace(cast(Any, self), form=self.form.scaled(weight))  # type: ignore[no-any-return]

    def described(self) -> Self:
        """Return the part with nothing left to compute, as a file holds it."""
        return self

    def known_categories(self, name: Name) -> Categories | None:
        """Return the categories that the part knows in a column."""
        return None

    def values(self, data: Any, term: int, rows: Array) -> Sequence[str]:
        """Describe what these rows hold in `terms[term]`. A part with `items` needs none."""
        raise NotImplementedError

    def items(self, data: Any) -> Items | None:
        """Split the evidence of a part that is one term into what `top` should name."""
        return None

    def evidence(self, data: Any, *, relative: bool) -> Floats:
        """Return scores indexed [row, term, class]. If `relative`, only their differences count."""
        block, n_classes = self.block(data), self.form.n_classes
        form = self.form.relative() if relative else self.form
        if len(self.terms) == 1:
            scorer = Scorer(np.zeros(n_classes), [form])
            return scorer.scores([block], block.n_rows)[:, np.newaxis]
        evidence = np.zeros((block.n_rows, len(self.terms), n_classes))
        size = min(block.tile_rows, tile_rows_for(len(self.terms) * n_classes))

        def fill(start: int, stop: int) -> None:
            for first, last in tiles(start, stop, size):
                scores = form.evidence(block.tile(first, last))
                evidence[first:last, :, n_classes - form.n_classes :] = scores

        map_ranges(fill, block.n_rows, evidence.size)
        return evidence
