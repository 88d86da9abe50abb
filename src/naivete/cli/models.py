"""Saving and describing models."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from naivete.cli.output import check_output
from naivete.cli.terminal import note
from naivete.data.arrow import as_text
from naivete.errors import InputError
from naivete.modelfile import write_model
from naivete.models.base import Model
from naivete.models.table_model import TableModel
from naivete.readers.files import TABLE_NAME
from naivete.readers.names import fold
from naivete.wording import amount, counted, listing, quote

_COMPARED_VALUES = 5000


def check_model_output(path: str, inputs: Iterable[str | Path]) -> None:
    """Refuse, before any work, a place that is not for a model."""
    if path == "-":
        raise InputError("A model is saved to a file. Give its name with -o.")
    check_output(path, inputs)
    # As in `train -o *.csv`, where the model's name was forgotten.
    if TABLE_NAME.fullmatch(path):
        raise InputError(f"-o names the model, but {path} is a name for a table. End it in .nb.")


def save(model: Model, path: str) -> None:
    """Write the model, and say what it holds."""
    write_model(model, path)
    note(f"Saved {path}: {summary(model)}.")


def summary(model: Model) -> str:
    """Return the size of a model in a few words."""
    shape = getattr(model, "shape", None)
    many = "s" * bool(model.class_weights.sum() != 1)
    unit = f"image{many} of {shape[0]} x {shape[1]}" if shape else f"row{many}"
    parts = [f"{amount(model.class_weights.sum())} {unit}", counted(len(model.labels), "class")]
    if len(model.labels) <= 5 and len(str(model.labels)) <= 60:
        parts[-1] += f" ({', '.join(map(as_text, model.labels))})"
    if isinstance(model, TableModel):
        kinds = Counter(model.column_kinds.values())
        used = kinds.total() - kinds.pop("ignore", 0)
        shares = ", ".join(f"{count:,} {kind}" for kind, count in kinds.most_common())
        parts.append(counted(used, "column") + f" ({shares})" * bool(used))
    return ", ".join(parts)


def near_duplicates(model: Model) -> Iterator[str]:
    """Yield a note for the classes, and for each column, with values that may be typing slips."""
    if similar := _similar(model.labels):
        yield f"The labels {listing(similar)} look alike, but are separate classes."
    if isinstance(model, TableModel):
        for name in model.schema.of_kind("categorical"):
            if similar := _similar(model.known_values(name)[:_COMPARED_VALUES]):
                yield f"In column {quote(name)}, {listing(similar)} look alike, but are separate."


def _similar(values: Sequence[Any]) -> list[str]:
    seen: dict[str, str] = {}
    for value in values:
        # Single letters often differ by case on purpose.
        if isinstance(value, str) and len(key := fold(value).rstrip(".")) > 1:
            if key in seen:
                return [seen[key], value]
            seen[key] = value
    return []
