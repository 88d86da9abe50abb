"""Save a model, and tell the user what it holds."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from naivete.cli.output import check_output
from naivete.cli.terminal import note
from naivete.core.data.arrow import as_text
from naivete.core.model import Model
from naivete.core.table_model import TableModel
from naivete.core.values.names import fold_name
from naivete.errors import InputError
from naivete.io.modelfile import write_model
from naivete.wording import amount, counted, listing, quote

if TYPE_CHECKING:
    from naivete.training.methods.images import ImageModel

_COMPARED_VALUES = 5000
# Among classes of this many rows on average, a class of one stands out.
_USUAL_CLASS = 10


def check_model_output(path: str, inputs: Iterable[str | Path]) -> None:
    """Refuse, before any work, a place that is not for a model."""
    if path == "-":
        raise InputError("A model is saved to a file. Give its name with -o.")
    check_output(path, inputs, ".nb")


def save(model: Model, path: str) -> None:
    """Write the model, and say what it holds."""
    write_model(model, path)
    note(f"Saved {path}: {summary(model)}.")


def summary(model: Model) -> str:
    """Return the size of a model in a few words."""
    total, classes = model.class_weights.sum(), counted(len(model.labels), "class")
    plural = "" if total == 1 else "s"
    if len(model.labels) <= 5 and len(str(model.labels)) <= 60:
        classes += f" ({', '.join(map(as_text, model.labels))})"
    if not isinstance(model, TableModel):
        height, width = cast("ImageModel", model).shape
        return f"{amount(total)} image{plural} of {height} x {width}, {classes}"
    kinds = Counter(kind for kind in model.column_kinds.values() if kind != "ignore")
    columns = counted(kinds.total(), "column")
    if kinds:
        columns += f" ({', '.join(f'{count:,} {kind}' for kind, count in kinds.most_common())})"
    return f"{amount(total)} row{plural}, {classes}, {columns}"


def likely_slips(model: Model) -> Iterator[str]:
    """Yield a note for the classes, and for each column, with values that may be typing slips."""
    if similar := _similar(model.labels):
        yield f"The labels {listing(similar)} look alike, but are separate classes."
    lone = [c for c, size in zip(model.labels, model.class_weights, strict=True) if size == 1]
    if 0 < len(lone) <= 2 and model.class_weights.sum() >= _USUAL_CLASS * len(model.labels):
        yield f"Just one row has the label {listing(lone)}. It may be a slip, or a second header."
    if isinstance(model, TableModel):
        for name in model.schema.of_kind("categorical"):
            if similar := _similar(model.known_values(name)[:_COMPARED_VALUES]):
                yield f"In column {quote(name)}, {listing(similar)} look alike, but are separate."


def _similar(values: Sequence[Any]) -> list[str]:
    seen: dict[str, str] = {}
    for value in values:
        # Single letters often differ by case on purpose.
        if isinstance(value, str) and len(key := fold_name(value).rstrip(".")) > 1:
            if key in seen:
                return [seen[key], value]
            seen[key] = value
    return []
