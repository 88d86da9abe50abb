"""Which columns of a table to read, and as what: by the user's options or a model's schema."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from naivete.core.data.arrow import as_text
from naivete.core.data.blocks import Name
from naivete.core.data.categories import Categories
from naivete.core.data.schema import Schema, infer_schema
from naivete.core.table_model import TableModel
from naivete.core.values.profile import Profile
from naivete.errors import InputError
from naivete.io.datasets.base import ColumnChoices
from naivete.io.datasets.sparse import table_data
from naivete.io.datasets.tables import Selection, TableData
from naivete.io.readers import mail
from naivete.io.readers.columns import COLUMN_TYPES, Column, ColumnType
from naivete.io.readers.files import Files
from naivete.io.readers.layout import NAMELESS
from naivete.io.readers.options import ReadOptions
from naivete.io.readers.text_folder import FILE, TEXT, TextFolder
from naivete.wording import listing, quote

_KIND_TYPES: dict[str, ColumnType] = {"categorical": "words", "text": "text"}


def for_training(
    patterns: Sequence[str], choices: ColumnChoices, reading: ReadOptions, keep: Sequence[str] = ()
) -> TableData:
    """Return labelled rows whose cells decide the columns' types."""
    files = Files(patterns, reading, [choices.target] if choices.target else [])
    target = _find_target(files, choices.target)
    _label_mail(files, choices.label, None)
    weight = choices.weight and files.find(choices.weight)
    group = choices.group and files.find(choices.group)
    kinds = {files.find(name): kind for name, kind in choices.kinds.items()}
    ignored = _find_all(files, choices.ignore) | {name for name in (weight, group) if name}
    if choices.columns:
        ignored |= set(files.names) - _find_all(files, choices.columns) - {target}
    if isinstance(files.sources[0], TextFolder):
        kinds = {FILE: "ignore"} | kinds
    if isinstance(files.sources[0], mail.Mail):
        kinds = mail.KINDS | kinds
    if files.sources[0].target and files.names[0] == TEXT:
        kinds = {TEXT: "text"} | kinds
    kinds |= dict.fromkeys(ignored, "ignore")
    if kinds.pop(target, None) == "ignore":
        raise InputError(
            f"{quote(target)} is the target, so it cannot be ignored, a weight or a group."
        )
    inputs: dict[Name, Column | None] = {
        name: _column_of_kind(name, kinds.get(name)) for name in files.names if name != target
    }
    if not any(inputs.values()):
        hint = " Pass --separator, or --labels for images." if len(files.names) == 1 else ""
        raise InputError(f"There is no column to learn from besides {quote(target)}.{hint}")
    label, kept = Column(target, "words", required=True), list(map(files.find, keep))
    extra = sorted(
        {name for source in files.sources for name in source.names if not files.has(name)}
    )
    notes = [f"Left out the columns {listing(extra)}, which {files.name} lacks."] if extra else []
    kinds, time = dict(sorted(kinds.items())), _time_column(files, choices.time, {})
    return table_data(
        files, Selection(inputs, label, weight, kept, kinds, notes, group, time), None
    )


def for_unlabeled(patterns: Sequence[str], labelled: TableData) -> TableData:
    """Return rows without labels, whose columns are matched and read as a model's would be."""
    schema = infer_schema(labelled.head(), cast(Any, labelled.kinds))
    files = Files(patterns, labelled.reader.files.options, list(map(str, _needed(schema))))
    sources, notes = _match_columns(files, schema, None)
    inputs: dict[Name, Column | None] = dict.fromkeys(schema.names)
    for name, column in labelled.settled_inputs().items():
        if name in sources:
            inputs[name] = replace(column, name=sources[name])
    return table_data(files, Selection(inputs, notes=notes), None)


def for_model(
    patterns: Sequence[str],
    model: TableModel,
    choices: ColumnChoices | None,
    reading: ReadOptions,
    keep: Sequence[str] = (),
) -> TableData:
    """Return rows read as the model's schema says: with labels, unless `choices` is None."""
    schema = model.schema
    files = Files(patterns, reading, list(map(str, _needed(schema))))
    kept = [name for text in keep for name in _split_names(files, text)]
    selection = Selection({}, kept=list(dict.fromkeys(kept)))
    if choices is not None:
        remembered = None if model.target is None else str(model.target)
        target = _find_target(files, choices.target or remembered)
        classes = tuple(map(as_text, model.labels))
        _label_mail(files, choices.label, classes)
        label = Column(target, "words", Categories(classes), required=True)
        weight = choices.weight and files.find(choices.weight)
        time = _time_column(files, choices.time, schema.profiles)
        selection = replace(selection, label=label, weight=weight, time=time)
    sources, notes = _match_columns(files, schema, selection.label)
    inputs: dict[Name, Column | None] = dict.fromkeys(schema.names)
    for name, kind, held in zip(schema.names, schema.kinds, schema.types, strict=True):
        if name in sources and kind != "ignore" and name not in schema.unknown:
            inputs[name] = _model_column(model, name, kind, sources[name])
        elif held == "empty" and choices is not None and files.has(str(name)):
            inputs[name] = Column(str(name))  # It may get its first values now.
    if not any(inputs.values()):  # The model ignores this column, but it counts the rows.
        inputs[schema.names[0]] = Column(files.names[0], "raw")
    return table_data(files, replace(selection, inputs=inputs, notes=notes), model.labels)


def _model_column(model: TableModel, name: Name, kind: str, source: str) -> Column:
    profile, known = model.schema.all_profiles[name], model.known_categories(name)
    type_ = "text" if kind == "text" else COLUMN_TYPES.get(profile.holds, "number")
    if known and type_ == "number" and max(map(abs, cast(Any, known.values))) >= 2**53:
        type_ = "words"  # As floats, they would lose their last digits.
    return Column(source, type_, known, profile)


def _time_column(files: Files, given: str | None, trained: Mapping[Name, Profile]) -> Column | None:
    """Return the column that puts the rows in order. It may be an input too, or be left out."""
    if not given:
        return None
    name = files.find(given)
    if (profile := trained.get(name)) and profile.holds in ("number", "time"):
        return Column(name, COLUMN_TYPES[profile.holds], trained=profile)
    return Column(name, is_numeric=True)


def _needed(schema: Schema) -> Sequence[Name]:
    """Return the columns that a file must have.

    One with no name in its header often holds only what spilled out of a few rows.
    """
    return [name for name in schema.used if not NAMELESS.fullmatch(str(name))] or schema.used


def _match_columns(
    files: Files, schema: Schema, label: Column | None
) -> tuple[dict[Name, str], list[str]]:
    """Return the file's column for each of the model's: by name, or in order if one has none."""
    names = files.names
    by_name = {name: str(name) for name in schema.used}
    is_numbered = names == [str(place + 1) for place in range(len(names))]
    absent = [name for name in by_name.values() if not files.has(name)]
    if is_numbered and len(names) == len(schema.names) + 1 and not (absent or schema.positional):
        return by_name, []
    # The first line of a list of texts could be a name or a text, so the user must say which.
    is_unsure = len(names) == 1 and schema.of_kind("text") and files.options.header is None
    had_no_header = schema.positional or all(str(name).isdecimal() for name in schema.names)
    if is_numbered or (had_no_header and absent and not is_unsure):
        target = label.name if label else files.sources[0].target
        return _match_by_order(files, schema, [name for name in names if name != target])
    if lacking := [name for name in _needed(schema) if str(name) in absent]:
        hint = " If its first line is data, pass --no-header." if len(names) == len(lacking) else ""
        noun = "columns" if len(lacking) > 1 else "column"
        raise InputError(
            f"{files.name} lacks the model's {noun} {listing(lacking)}. "
            f"It has {listing(names, 20)}.{hint or _one_text_hint(schema)}"
        )
    present = {name: source for name, source in by_name.items() if source not in absent}
    note = f"{files.name} lacks the nameless columns {listing(absent)}, which count as missing."
    return present, [note] if absent else []


def _one_text_hint(schema: Schema) -> str:
    is_one = len(_needed(schema)) == 1
    return " If each line is one cell, pass --separator tab --no-header." if is_one else ""


def _match_by_order(
    files: Files, schema: Schema, free: list[str]
) -> tuple[dict[Name, str], list[str]]:
    for wanted in (schema.names, schema.used, _needed(schema)):
        if len(free) == len(wanted):
            matched = dict(zip(wanted, free, strict=True))
            if all(str(name) == source for name, source in matched.items()):
                return matched, []
            return matched, [f"Matched the columns of {files.name} by their order."]
    raise InputError(
        f"The columns must be matched by order, but {files.name} has {len(free)} and the model "
        f"was trained on {len(schema.names)}: {listing(schema.names)}.{_one_text_hint(schema)}"
    )


def _find_target(files: Files, name: str | None) -> str:
    own = files.sources[0].target
    is_folder = isinstance(files.sources[0], TextFolder | mail.Mail)
    if own and (name is None or (is_folder and not files.has(name))):
        return own
    if name is None:
        hint = " For images, give --labels." if len(files.names) == 1 else ""
        raise InputError(
            "Name the column of labels with --target. "
            f"{files.name} has {listing(files.names, 20)}.{hint}"
        )
    if len(files.names) == 1 and not files.has(name) and Path(name).is_file():
        raise InputError(f"--target names a column. For images, give the file as --labels {name}.")
    return files.find(name)


def _label_mail(files: Files, label: str | None, classes: Sequence[str] | None) -> None:
    for source in files.sources:
        if isinstance(source, mail.Mail):
            source.label, source.classes = label, classes
        elif label:
            raise InputError(f"--class is for mail, and {source.name} is not. Use --target.")


def _split_names(files: Files, text: str) -> list[str]:
    """Return the columns that A,B names, unless one column's name holds the comma."""
    return [files.find(name) for name in ([text] if files.has(text) else text.split(","))]


def _find_all(files: Files, texts: Sequence[str]) -> set[str]:
    return {name for text in texts for name in _split_names(files, text)}


def _column_of_kind(name: str, kind: str | None) -> Column | None:
    if kind == "ignore":
        return None
    return Column(name, _KIND_TYPES.get(kind or ""), is_numeric=kind not in (None, *_KIND_TYPES))
