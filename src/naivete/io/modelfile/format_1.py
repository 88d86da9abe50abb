"""The migration from format 1, which saved each class of that release field by field."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np

import naivete.training.methods.drop_ins  # noqa: F401  # Registers their records.
from naivete.arrays import Array, Codes, Floats
from naivete.core.data.blocks import Name
from naivete.core.encoders.cells import CellEncoder
from naivete.core.encoders.grid import Axis, Grid
from naivete.core.forms.tables import Additive, Tables
from naivete.core.method import Method
from naivete.core.model import Model
from naivete.core.part import Part
from naivete.core.terms import Terms
from naivete.io.modelfile.codec import ValueDecoder, build, is_of_type
from naivete.records import field_values, require, require_array
from naivete.terms.binned.part import BinnedPart
from naivete.terms.pixels.ink import InkTerms
from naivete.terms.pixels.terms import Choice, PatternTerms
from naivete.terms.text.counts import WordCounts
from naivete.terms.text.privacy import assumed_marks
from naivete.training.methods.images import ImageMethod
from naivete.training.methods.pvalue import PValueMethod

_DROP_INS = {
    "gaussian-family": "GaussianNB",
    "multinomial-family": "MultinomialNB",
    "complement-family": "ComplementNB",
    "bernoulli-family": "BernoulliNB",
    "categorical-family": "CategoricalNB",
}
# Records that only changed their name, and fields that did.
_RENAMED = _DROP_INS | {
    "table-settings": "NaiveBayes",
    "number-summary": "gaussian-terms",
    "count-summary": "count-terms",
    "category-summary": "category-terms",
    "word-summary": "word-terms",
    "p-value-summary": "p-value-terms",
}
_RENAMED_FIELDS = {"names": "columns", "name": "column"}


def decode_model(description: Any, arrays: Array) -> Model:
    model = _Decoder(arrays).decode(description)
    if not (isinstance(model, Model) and is_of_type(model.remarks, tuple[str, ...])):
        raise TypeError("It holds something else.")
    return model


class _Decoder(ValueDecoder):
    def decode(self, value: Any) -> Any:
        if not (isinstance(value, dict) and "record" in value):
            return super().decode(value)
        name: str = value["record"]
        fields = {key: self.decode(item) for key, item in value["fields"].items()}
        if name.endswith("-summary"):
            fields = {_RENAMED_FIELDS.get(key, key): item for key, item in fields.items()}
        if name in _MIGRATIONS:
            return _MIGRATIONS[name](**fields)
        return build(_RENAMED.get(name, name), fields)


def _drop_in(family: Any, statistics: Any, names: Any, **rest: Any) -> Model:
    columns = names or range(statistics.shape[0])
    require(len(columns), "it has no columns")
    return cast(Model, family.model(state=(family.terms(statistics, columns),), **rest))


def _plain(settings: Method, summaries: Any, **rest: Any) -> Model:
    return settings.model(state=summaries, **rest)


def _p_values(columns: Any, summary: Terms, **rest: Any) -> Model:
    return PValueMethod(columns).model(state=(summary,), **rest)


def _text(name: Name, form: dict[str, Any], importance: float) -> Part:
    typical_n, weights = form.pop("typical_n"), build("ngram-weights", form)
    own = {"form": weights, "importance": importance, "typical_n": typical_n}
    return cast(Part, build("ngrams", own | {"encoder": build("texts", {"column": name})}))


def _encoder(grid: Grid, **fields: Any) -> tuple[CellEncoder, Grid]:
    return build("cells", fields), grid


def _grid(axes: tuple[Axis, ...], terms: tuple[tuple[int, ...], ...]) -> Grid:
    sides = tuple(tuple((axis,) for axis in term) for term in terms)
    return cast(Grid, build("grid", {"axes": axes, "terms": sides}))


def _axis(source: int, levels: Codes) -> Axis:
    require_array(levels, (None,), np.int32)
    return cast(Axis, build("axis", field_values(Axis.of(source, levels))))


def _tuned(
    settings: Method,
    encoder: tuple[CellEncoder, Grid],
    evidence: Floats,
    counts: Floats,
    importances: Floats,
    class_offsets: Floats,
    texts: tuple[Part, ...],
    families: dict[str, Any],
    **rest: Any,
) -> Model:
    parts: list[Part] = []
    cells, grid = encoder
    if grid.terms:
        nothing = np.zeros(grid.n_singles)
        form = Additive(Tables(grid, evidence), nothing)
        parts.append(BinnedPart(cells, form, counts, importances, nothing))
    parts += texts
    for terms, weight in zip(families["summaries"], families["weights"].tolist(), strict=True):
        parts += [p.scaled(weight) for p in terms.parts(settings.smoothing, rest["class_weights"])]
    return settings.model(tuned=tuple(parts), offsets=class_offsets, **rest)


def _plain_image(alpha: float, ink: Floats, **rest: Any) -> Model:
    return ImageMethod(True, alpha).model(state=(InkTerms(ink),), **rest)


def _patterns(
    alpha: float,
    ink: Floats,
    choice: Choice,
    counts: Floats,
    scale: float,
    class_offsets: Floats,
    **rest: Any,
) -> Model:
    require_array(counts, (None, choice.zones(ink.shape).entries))
    (part,) = PatternTerms(choice, counts, ink).parts(alpha, rest["class_weights"])
    return ImageMethod(False, alpha).model(
        tuned=(part.scaled(scale),), offsets=class_offsets, remarks=(choice.description(),), **rest
    )


_MIGRATIONS: dict[str, Callable[..., Any]] = {
    "drop-in-model": _drop_in,
    "plain-model": _plain,
    "p-value-model": _p_values,
    "tuned-model": _tuned,
    "encoder": _encoder,
    "grid": _grid,
    "axis": _axis,
    "text-term": _text,
    "word-counts": lambda words, counts: WordCounts(words, counts, assumed_marks(counts)),
    "ngram-weights": dict,
    "families": dict,
    "plain-image-model": _plain_image,
    "pattern-model": _patterns,
    "pattern-choice": Choice,
}
