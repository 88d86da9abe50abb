"""A trained model, and all that it can do. It is immutable, and free of scikit-learn."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, cast

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.batch import Batch
from naivete.core.conformal import HeldOut, Truths, check_coverage, likeliest
from naivete.core.data.arrow import as_text
from naivete.core.data.blocks import Block, Name
from naivete.core.data.labels import Labels, unite_classes
from naivete.core.data.schema import Schema, absent_columns
from naivete.core.decision import Costs, Decision, Priors
from naivete.core.explanation import Explanation, TermView, centre_on_median
from naivete.core.forms.scorer import Scorer
from naivete.core.method import Ability, Method
from naivete.core.part import Layer, Part, TermTable
from naivete.core.scoring import Scoring
from naivete.core.statistics.fold import difference, never_learned, placed
from naivete.core.terms import Terms
from naivete.errors import InputError
from naivete.records import field_values, reduced, require, require_array
from naivete.wording import listing


@dataclass(frozen=True, eq=False)
class Model(ABC):
    """A row's score for a class is its log prior, plus its offset, plus the parts' evidence.

    Parts come from the `state`, which can learn more rows, or were `tuned` once and for all.
    `target` is the name of the label column, if training knew it. `held_out` gives sets of classes.
    """

    classes: Array
    class_weights: Floats
    method: Method
    state: tuple[Terms, ...] = ()
    tuned: tuple[Part, ...] = ()
    offsets: Floats | None = None
    remarks: tuple[str, ...] = ()
    decision: Decision = field(default=Decision())
    target: Name | None = None
    held_out: HeldOut | None = None

    def __post_init__(self) -> None:
        require(isinstance(self.classes, np.ndarray), "it has no classes")
        require_array(self.class_weights, (len(self.classes),))
        if self.offsets is not None:
            require_array(self.offsets, self.classes.shape)

    @abstractmethod
    def prepare(self, data: Any) -> Any:
        """Check what a user passed, and return it as the parts take it, with a `len`."""

    @abstractmethod
    def prepare_one(self, row: Any) -> Any: ...

    __reduce__ = reduced

    @property
    def estimator_name(self) -> str:
        return self.method.estimator_name

    def can(self, ability: Ability) -> bool:
        return ability in self.method.abilities

    def parameters(self) -> dict[str, Any]:
        """The arguments of the estimator that would train this model again."""
        return field_values(self.method) | {
            "priors": self.decision.priors,
            "costs": self.decision.costs,
        }

    @property
    def notes(self) -> Sequence[str]:
        """What training left out or guessed, in sentences for the user."""
        return self.remarks

    @cached_property
    def parts(self) -> Sequence[Part]:
        alpha, weights = self.method.smoothing, self.class_weights
        return [*self.tuned, *(p for terms in self.state for p in terms.parts(alpha, weights))]

    @property
    def scoring(self) -> Scoring:
        return self.described(None)

    def described(self, schema: Schema | None) -> Scoring:
        parts = tuple(part.described() for part in self.parts)
        return Scoring(self.classes, self.base, self.log_costs, schema, parts)

    @cached_property
    def priors(self) -> Floats:
        if not self.class_weights.any():
            raise InputError("Nothing was learned: the sample weights are all zero.")
        chosen = self.decision.shares(self.classes, self.class_weights > 0)
        return self.method.class_priors(self.class_weights) if chosen is None else chosen

    @cached_property
    def base(self) -> Floats:
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(self.priors) + (0.0 if self.offsets is None else self.offsets))

    @cached_property
    def log_costs(self) -> Floats | None:
        """The least expected cost lies with the class whose score plus this is highest."""
        costs = self.decision.class_costs(self.classes)
        return None if costs is None else np.log(np.maximum(costs, 1e-300))

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer(self.base, [part.form.relative() for part in self.parts])

    @cached_property
    def joint_scorer(self) -> Scorer:
        """Keeps what is the same for all classes, so plain models give log P(row, class)."""
        return Scorer(self.base, [part.form for part in self.parts])

    @cached_property
    def labels(self) -> list[Any]:
        """The classes as Python values."""
        return list(self.classes.tolist())

    def checked(self) -> Self:
        """Return the model if it can score, so that a fault shows when it is made."""
        _ = self.priors
        return self

    def with_decision(self, decision: Decision) -> Self:
        decision.check_labels(self.classes)
        return replace(self, decision=decision).checked()

    def with_priors(self, priors: Priors) -> Self:
        return self.with_decision(replace(self.decision, priors=priors))

    def with_costs(self, costs: Costs) -> Self:
        return self.with_decision(Decision(self.decision.priors, costs))

    def with_classes(self, others: Array) -> Self:
        """Return the model with these classes too, each with no rows if it is new."""
        if others is self.classes:
            return self
        classes, places, _ = unite_classes(self.classes, others)
        if len(classes) == len(self.classes):
            return self
        size, weights = len(classes), self.class_weights
        return replace(
            self,
            classes=classes,
            class_weights=placed(weights, places, size, axis=0),
            state=tuple(terms.with_classes(places, size) for terms in self.state),
            tuned=tuple(p.with_classes(places, size, weights / weights.sum()) for p in self.tuned),
            offsets=None if self.offsets is None else placed(self.offsets, places, size, axis=0),
        )

    def codes_of(self, labels: Labels) -> Array:
        """Return the position in `classes` of the labels of rows on which to test the model."""
        every, _, places = unite_classes(self.classes, labels.classes)
        if len(every) > len(self.classes):
            new = [label for label in every.tolist() if label not in self.labels]
            raise InputError(f"The rows have labels that are new to the model: {listing(new)}.")
        return np.asarray(places[labels.codes])

    def merge(self, other: Self) -> Self:
        """Return the model of the rows of both, with this one's settings, priors and costs."""
        mine = self.with_classes(other.classes)
        theirs, state = other.with_classes(mine.classes), {t.name: t for t in mine.state}
        for terms in theirs.state:
            state[terms.name] = state[terms.name].merge(terms) if terms.name in state else terms
        weights = mine.class_weights + theirs.class_weights
        return replace(mine, class_weights=weights, state=tuple(state.values()), held_out=None)

    def summarize(self, batch: Batch) -> Self:
        """Return the model of these rows alone, which merges with this one."""
        return cast(Self, self.method.summarize(batch))

    def update(self, batch: Batch) -> Self:
        return cast(Self, self.method.update(self, batch))

    def forget(self, batch: Batch) -> Self:
        """Return the model as if it had never learned these rows."""
        mine = self.with_classes(batch.labels.classes)
        theirs = self.summarize(batch).with_classes(mine.classes)
        weights = difference(mine.class_weights, theirs.class_weights)
        if not weights.any():
            raise InputError("Cannot forget these rows: the model would have none left.")
        state = {terms.name: terms for terms in mine.state}
        for terms in theirs.state:
            if terms.name not in state:
                raise never_learned()
            state[terms.name] = state[terms.name].subtract(terms)
        return replace(mine, class_weights=weights, state=tuple(state.values()), held_out=None)

    def blocks(self, data: Any) -> tuple[list[Block], int]:
        prepared = self.prepare(data)
        return [part.block(prepared) for part in self.parts], len(prepared)

    def probabilities(self, data: Any) -> Floats:
        return self.scorer.probabilities(*self.blocks(data))

    def log_probabilities(self, data: Any) -> Floats:
        return self.scorer.log_probabilities(*self.blocks(data))

    def decide(self, data: Any) -> Array:
        """Return the position in `classes` of each row's prediction."""
        return self.scorer.best(*self.blocks(data), self.log_costs)

    def decide_from(self, probabilities: Floats) -> Array:
        """Do the same from probabilities already at hand."""
        costs = 1.0 if self.log_costs is None else np.exp(self.log_costs)
        return np.asarray((probabilities * costs).argmax(axis=1))

    def predict(self, data: Any) -> Array:
        return self.classes.take(self.decide(data))

    def predict_proba(self, data: Any) -> Floats:
        """Users of `read_model` hold a model, and know it by the estimators' names."""
        return self.probabilities(data)

    def sets(self, data: Any, coverage: float) -> Array:
        """Return `[row, class]`: sets that hold the true class in this share of the rows."""
        held_out = self.able_to_cover(coverage)
        logs = self.log_probabilities(data)
        sets = held_out.sets(self.classes, self.priors, logs, coverage)
        rows = self.unlike_held_out(data, held_out)
        sets[rows] |= likeliest(logs[rows], coverage)
        return sets

    def able_to_cover(self, coverage: float) -> HeldOut:
        check_coverage(coverage)
        if self.held_out is None or not self.held_out.fits(self.class_weights):
            raise InputError(
                "Sets of classes need held-out scores, and this model has none, or has learned "
                "more since. Give it labelled rows that it has not learned: "
                "`model.with_held_out(X, y)`, or `naivete predict --held-out FILE`. The default "
                "model of tables and text gets its own from training, and from updates of 20 "
                "rows or more."
            )
        return self.held_out

    def unlike_held_out(self, data: Any, held_out: HeldOut) -> Array | slice:
        """Return the rows of which the held-out scores say nothing."""
        return slice(0)

    @property
    def unknown(self) -> tuple[Name, ...]:
        """The columns that the model was told to do without."""
        return ()

    def with_held_out(self, batches: Iterable[Batch]) -> Self:
        """Return the model whose sets come from its scores on these rows."""
        found = []
        for batch in batches:
            codes, logs = self.codes_of(batch.labels), self.log_probabilities(batch.data)
            found.append(Truths(codes, logs[np.arange(len(codes)), codes], batch.weights))
        truths = Truths.joined(found)
        if not truths.weights.any():
            raise InputError("The held-out rows have no weight.")
        shares = np.bincount(truths.codes, truths.weights, len(self.classes)) / truths.weights.sum()
        n_trained = float(self.class_weights.sum())
        held_out = HeldOut.of(self.classes, self.priors, shares, n_trained, truths)
        return replace(self, held_out=replace(held_out, unknown=self.unknown))

    def _blocks_one(self, row: Any) -> list[Block]:
        prepared = self.prepare_one(row)
        try:
            return [part.encoder.block_one(prepared) for part in self.parts]
        except KeyError as error:
            raise absent_columns(error.args[:1], list(prepared)) from None
        except OverflowError:
            raise InputError("The row holds a whole number that is too large to score.") from None

    def predict_proba_one(self, row: Any) -> dict[Any, float]:
        probabilities = self.scorer.probabilities(self._blocks_one(row), 1)
        return dict(zip(self.labels, probabilities.tolist()[0], strict=True))

    def predict_one(self, row: Any) -> Any:
        return self.labels[self.scorer.best(self._blocks_one(row), 1, self.log_costs)[0]]

    @cached_property
    def _views(self) -> dict[str, TermView]:
        return {
            "term": TermView(self.parts, self.term_rank),
            "column": TermView([part.by_column for part in self.parts], self.term_rank),
        }

    def view(self, by: str = "column") -> TermView:
        """Return the terms as the user's columns, or as the model's own tables."""
        if by not in ("column", "term"):
            raise InputError(f"by must be 'column' or 'term', not {by!r}.")
        return self._views[by]

    def term_rank(self, term: Name) -> int:
        """Terms are listed by this rank, and then in the order of the parts."""
        return 0

    @property
    def terms(self) -> list[Name]:
        return self.view().terms

    @property
    def layers(self) -> list[Layer]:
        return [layer for part in self.parts for layer in part.layers]

    def term_scores(self, data: Any, *, relative: bool = False) -> Floats:
        """Return scores indexed [row, term, class]: for a plain model, log-likelihoods."""
        return self.view().scores(self.prepare(data), len(self.classes), relative=relative)

    def explain(self, data: Any, by: str = "column") -> Explanation:
        view, prepared = self.view(by), self.prepare(data)
        return self._explain(view, prepared, self.decide(prepared))

    def _explain(self, view: TermView, prepared: Any, predicted: Array) -> Explanation:
        evidence, base = view.scores(prepared, len(self.classes), relative=True), self.base.copy()
        centre_on_median(evidence)
        unknown = frozenset(self.unknown)
        return Explanation(
            self.classes, view.terms, base, evidence, predicted, prepared, view.sources, unknown
        )

    def explain_one(self, row: Any, top: int = 3) -> dict[str, Any]:
        def plain(label: Any) -> Any:
            return label if isinstance(label, str | int | float) else as_text(label)

        blocks, labels = self._blocks_one(row), list(map(plain, self.labels))
        predicted = self.scorer.best(blocks, 1, self.log_costs)
        why, toward = self._explain(self.view(), self.as_rows(row), predicted), labels[predicted[0]]
        probabilities = self.scorer.probabilities(blocks, 1)[0].tolist()
        return {
            "prediction": toward,
            "probabilities": dict(zip(labels, probabilities, strict=True)),
            "reasons": [
                {"term": r.term, "value": r.value, "evidence": r.evidence, "toward": toward}
                for r in why.reasons(top)
            ],
        }

    def as_rows(self, row: Any) -> Any:
        """Return one row as `prepare` returns several."""
        return self.prepare([row])

    def part_of(self, term: Name) -> Part:
        for part in self.parts:
            if term in part.terms:
                return part
        raise absent_columns([term], self.terms)

    def table(self, term: Name) -> TermTable:
        """Return what was learned about one term."""
        return self.part_of(term).table(term, self.class_weights)

    def tables(self) -> list[TermTable]:
        """Return what was learned about each term, the most important first."""
        tables = [table for part in self.parts for table in part.tables(self.class_weights)]
        return sorted(tables, key=lambda table: -table.importance)
