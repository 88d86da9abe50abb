"""`fit`, `partial_fit`, `forget` and `merge`, for the estimators to which classes may come late."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, Self, TypeVar, cast

from sklearn.utils.metaestimators import available_if

from naivete.arrays import Array
from naivete.core.batch import Batch, make_batch
from naivete.core.data.blocks import Name
from naivete.core.data.frames import column_names
from naivete.core.data.labels import encode_labels, unite_classes
from naivete.core.data.table import Table
from naivete.core.decision import Costs, Decision, Priors
from naivete.core.explanation import class_place
from naivete.core.method import Ability
from naivete.core.model import Model
from naivete.errors import InputError
from naivete.estimators.base import Estimator, Held, flat_labels
from naivete.estimators.card_aucs import card_aucs
from naivete.estimators.columns import HeldTable, WithColumns
from naivete.estimators.recoding import check_costs
from naivete.training.driver import train
from naivete.training.source import in_memory

AnyModel = TypeVar("AnyModel", bound=Model)


class PlainOnlyError(InputError, AttributeError):
    """Also an AttributeError, because scikit-learn asks `hasattr(model, "partial_fit")`."""


class Learning(Estimator[Held]):
    plain: bool
    priors: Priors
    costs: Costs
    _updates_when_tuned = False

    def _batch(self, X: Any, y: Any, weights: Any) -> Batch:
        return make_batch(X, y, weights)

    def decision(self) -> Decision:
        return Decision(self.priors, self.costs)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from the rows and their labels, starting anew."""
        return self._fit(self._batch(X, flat_labels(y), sample_weight))

    def _fit(self, batch: Batch, unlabeled: Table | None = None) -> Self:
        method, decision = self.method(), self.decision()
        check_costs(decision.costs, batch.labels.classes)
        source = in_memory(batch, unlabeled=unlabeled)
        self.model_ = cast(Held, train(source, method).with_decision(decision))
        return self

    @available_if(lambda self: self.plain or self._updates_when_tuned)
    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Learn more rows. New classes and categories are added, so `classes` is optional."""
        method, decision = self.method(), self.decision()
        batch = self._batch(X, flat_labels(y), sample_weight)
        if classes is not None:
            known = unite_classes(batch.labels.classes, encode_labels(classes)[0])[0]
            batch = replace(batch, labels=batch.labels.among(known))

        def learn(earlier: Model | None) -> Model:
            if earlier is None:
                model = train(in_memory(batch), method)
            elif earlier.method.is_tuned != method.is_tuned:
                raise InputError("`plain` has changed since the model was fitted. Fit it again.")
            else:
                model = replace(earlier, method=method).update(batch)
            return replace(model, decision=decision)

        return self._advance(learn)

    def __getattr__(self, name: str) -> Any:
        if name == "partial_fit":  # Hidden by `available_if`, whose error gives no cause.
            raise self._plain_only()
        return object.__getattribute__(self, name)

    def merge(self, other: Self) -> Self:
        """Return a new estimator, as if fitted on the rows of both, with this one's settings."""
        if not self.plain:
            raise self._plain_only()
        mine = self._able(self._fitted, "merge")
        if not isinstance(other, Learning) or type(other._fitted) is not type(mine):
            raise InputError(f"Cannot merge {type(self).__name__} with {type(other).__name__}.")
        return self._holding(mine.merge(other._able(other._fitted, "merge")).checked())

    def _forget(self, X: Any, y: Any, weights: Any) -> Self:
        batch = self._batch(X, flat_labels(y), weights)
        return self._advance(lambda _: self._able(self._fitted, "forget").forget(batch))

    def _able(self, model: AnyModel, ability: Ability) -> AnyModel:
        if not (self.plain and model.can(ability)):
            raise self._plain_only()
        return model

    def _plain_only(self) -> PlainOnlyError:
        what = "forget or merge" if self._updates_when_tuned else "learn more, forget or merge"
        return PlainOnlyError(
            f"The default model is tuned on its rows together, so it cannot {what}. "
            f"Use {type(self).__name__}(plain=True), or fit again on all of them: "
            "`naivete train` streams files that do not fit in memory."
        )


class TableEstimator(Learning[HeldTable], WithColumns[HeldTable]):
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags

    def without(self, columns: Iterable[Name] | Name) -> Self:
        """Return a copy for which these columns are unknown, and need not be given."""
        names = [columns] if isinstance(columns, str | int) else list(columns)
        return self._holding(self._fitted.without(column_names(list(dict.fromkeys(names)))))

    def effect(self, column: Name, toward: Any = None) -> Any:
        """Return a pandas frame of the change in log-odds toward a class at each value of a column.

        Its columns are value, low, high, rows, evidence, and the 95% band lower and upper. The
        class is the last of `classes_`, unless `toward` names another.
        """
        model = self._fitted
        place = -1 if toward is None else class_place(model.classes, toward)
        return model.effect(column, place)

    def drift(self, X: Any) -> Any:
        """Return a pandas frame that compares each column of new rows with the training rows.

        Its columns are column, psi, and the shares unseen and missing. `attrs["drifted"]` lists
        those that raise the alarm. `X` may be an iterator of batches, which are read one by one.
        """
        import pandas as pd

        from naivete.terms.drift import FIELDS, Drift

        drift = Drift.of(self._fitted, X if isinstance(X, Iterator) else [X])
        frame = pd.DataFrame(drift.records(), columns=FIELDS)
        frame.attrs["drifted"] = drift.drifted()
        return frame

    def scorecard(
        self,
        points: float = 600,
        odds: float = 50,
        pdo: float = 20,
        *,
        toward: Any = None,
        test: tuple[Any, Any] | None = None,
    ) -> Any:
        """Return a pandas frame of bands and whole points: column, value, low, high, rows, points.

        A row takes one line of each column. It scores `points` if its odds of the class `toward`,
        by default the last, are `odds` to 1, and `pdo` more each time that they double. With
        `test=(X, y)`, `attrs` has the card's own "auc" on those rows, and the "model_auc".
        """
        import pandas as pd

        from naivete.export.scorecard import Scorecard

        model = self._fitted
        card = Scorecard.of(model.scoring, points, odds, pdo, toward)
        frame = pd.DataFrame(card.lines())
        if test is not None:
            if not isinstance(test, tuple | list) or len(test) != 2:
                raise InputError("test must be (X, y).")
            rows = self._batch(test[0], flat_labels(test[1]), None)
            frame.attrs |= card_aucs(model, card, [rows])
        return frame

    def predict_points(
        self, X: Any, points: float = 600, odds: float = 50, pdo: float = 20, *, toward: Any = None
    ) -> Array:
        """Return each row's whole points on the `scorecard` of the same arguments."""
        from naivete.export.scorecard import Scorecard

        model = self._fitted
        return Scorecard.of(model.scoring, points, odds, pdo, toward).scores(model.prepare(X))

    @property
    def column_kinds_(self) -> dict[Name, str]:
        return self._fitted.column_kinds

    @property
    def notes_(self) -> list[str]:
        return list(self._fitted.notes)

    @property
    def n_features_in_(self) -> int:
        return len(self._fitted.schema.names)
