"""What the user chose on the command line, in the user's own spelling."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from naivete.cli.terminal import note
from naivete.core.data.arrow import as_text
from naivete.core.data.blocks import Name
from naivete.core.decision import Decision
from naivete.core.method import Method, check_amount
from naivete.core.model import Model
from naivete.core.table_model import TableModel
from naivete.core.values.names import Names
from naivete.errors import InputError
from naivete.io.datasets.base import Data
from naivete.io.datasets.tables import TableData
from naivete.training.methods.naive_bayes import NaiveBayesMethod
from naivete.training.methods.pvalue import PValueMethod
from naivete.wording import listing, quote

AnyModel = TypeVar("AnyModel", bound=Model)


@dataclass(frozen=True)
class ModelChoices:
    """Which model to train. Only `evaluate` takes several `alphas`."""

    plain: bool = False
    alphas: Sequence[float] = (1.0,)
    method: str = "bayes"
    interactions: int | None = None
    max_order: int | None = None
    monotonic: Mapping[str, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for alpha in self.alphas:
            check_amount("alpha", alpha)
        if self.method == "pvalue" and (tuple(self.alphas) != (1,) or self.interactions):
            raise InputError("--method pvalue has no smoothing and no interactions to set.")
        if self.plain and self.interactions:
            raise InputError("The plain model has no interactions. Leave out one of the options.")
        if (self.plain or self.method == "pvalue") and (
            self.monotonic or (self.max_order or 1) > 1
        ):
            raise InputError("--monotonic and --max-order are for the default model.")

    def method_for(self, data: Data, decision: "DecisionChoices") -> Method:
        """Return the method with the first alpha."""
        columns: Any = dict(data.kinds) or None
        if not isinstance(data, TableData):
            from naivete.training.methods.images import ImageMethod  # Pillow is slow to import.

            if self.method != "bayes" or self.interactions is not None:
                raise InputError("--method pvalue and --interactions are for tables, not images.")
            if self.monotonic or self.max_order:
                raise InputError("--monotonic and --max-order are for tables, not images.")
            return ImageMethod(self.plain, self.alphas[0])
        if self.method == "pvalue":
            return PValueMethod(columns)
        shape = self.interactions, self.max_order, self._directions(data, decision) or None
        return NaiveBayesMethod(self.plain, self.alphas[0], columns, *shape)

    def _directions(self, data: TableData, decision: "DecisionChoices") -> dict[Name, int]:
        """The user's are toward the positive class, and the method's toward the last."""
        signs: dict[Name, int] = {
            data.reader.files.find(name): sign for name, sign in self.monotonic.items()
        }
        if not signs or len(classes := data.retrying(lambda: _first_classes(data))) != 2:
            return signs
        positive = decision.positive_class(classes)
        for verb, wanted in ("lowers", 1), ("raises", -1):
            if names := [name for name, sign in signs.items() if sign == wanted]:
                note(f"A rise in {listing(names)} never {verb} the chance of {quote(positive)}.")
        return {name: sign if positive == classes[-1] else -sign for name, sign in signs.items()}


def _first_classes(data: Data) -> list[Any]:
    """Read until two classes have appeared, and return them in order."""
    classes: set[Any] = set()
    for rows in data.rows():
        classes.update(rows.labelled().labels.classes.tolist())
        if len(classes) > 1:
            break
    return sorted(classes)


@dataclass(frozen=True)
class DecisionChoices:
    """Priors and costs, which can be matched to classes only once those are known."""

    priors: Mapping[str, float] | str = field(default_factory=dict)
    costs: Mapping[str, float] = field(default_factory=dict)
    threshold: float | None = None
    positive: str | None = None

    def __post_init__(self) -> None:
        if self.costs and self.threshold is not None:
            raise InputError("--cost and --threshold set the same thing. Give one of them.")

    def apply(self, model: AnyModel) -> AnyModel:
        """Return the model with these choices in place of its own, where any were made."""
        chosen, own = self.resolve(model.labels), model.decision
        if chosen == Decision():
            return model.checked()
        rule = chosen if chosen.costs else own
        return model.with_decision(replace(rule, priors=chosen.priors or own.priors))

    def resolve(self, classes: Sequence[Any]) -> Decision:
        """Return the decision rule for these sorted classes."""
        costs = {find_class(name, classes): cost for name, cost in self.costs.items()}
        positive = self.positive_class(classes)
        if self.threshold is not None:
            if len(classes) != 2:
                raise InputError(f"--threshold needs two classes, not {len(classes)}. Use --cost.")
            costs = dict.fromkeys(classes, self.threshold) | {positive: 1 - self.threshold}
        if isinstance(self.priors, str):
            return Decision(self.priors, costs or None, self.threshold is not None)
        priors = {find_class(name, classes): share for name, share in self.priors.items()}
        rest = [label for label in classes if label not in priors]
        if priors and len(rest) == 1:
            priors[rest[0]] = max(0.0, 1 - sum(priors.values()))
        return Decision(priors or None, costs or None, self.threshold is not None)

    def positive_class(self, classes: Sequence[Any]) -> Any:
        """Return the class that `--positive` names, or else the last."""
        return classes[-1] if self.positive is None else find_class(self.positive, classes)


def without_columns(model: AnyModel, names: Sequence[str]) -> AnyModel:
    """Return the model for which the columns that the user spelled so are unknown."""
    if not names:
        return model
    if not isinstance(model, TableModel):
        raise InputError("--unknown is for models of tables, not images.")
    columns = model.schema.names
    known = Names([str(name) for name in columns], "column", "The model")
    spelled = [
        part
        for text in names
        for part in ([text] if known.get(text) is not None else text.split(","))
    ]
    return model.without([columns[known.find(name)] for name in spelled])


def find_class(name: str, classes: Sequence[Any]) -> Any:
    """Return the class that a user's spelling means."""
    return classes[Names([as_text(label) for label in classes], "class", "The model").find(name)]
