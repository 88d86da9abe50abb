"""Reading the graph's inputs as Python reads a table's columns."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from naivete.core.data.blocks import Name
from naivete.core.data.categories import MISSING, UNSEEN, Categories
from naivete.core.data.schema import Schema
from naivete.core.values.profile import Profile
from naivete.core.values.words import MISSING_WORDS, PADDING, TRUTHS, match_key
from naivete.core.values.zones import offsets
from naivete.export.categories import number_codes, time_codes, word_forms
from naivete.export.onnx.graph import DOUBLE, STRING, Graph, Tensor, count_below

OUTPUTS = ("label", "probabilities")


class Inputs:
    """Gives columns as doubles, shaped [rows, columns]. `types` has the inputs that were read."""

    def __init__(self, schema: Schema) -> None:
        self.schema, self.names = schema, _input_names(schema.used or schema.names[:1])
        self.graph = Graph(self.names.values())
        self.types: dict[Name, int] = {}
        # A column of zeros. It gets its node last, when some input is known.
        self.zeros = self.graph.placeholder()

    def finish(self) -> None:
        """Make `zeros`. A model that reads no column still needs one, to count the rows."""
        name = next(iter(self.types or self.names))
        holds_words = self.schema.all_profiles[name].holds == "string"
        column = self._input(name, self.types.get(name, STRING if holds_words else DOUBLE))
        later, self.graph.nodes = self.graph.nodes, []
        column.op("Shape").op("ConstantOfShape").cast(DOUBLE)
        self.graph.nodes[-1].output[0] = self.zeros.name
        self.graph.nodes += later

    def numbers(self, names: Sequence[Name]) -> Tensor:
        """NaN is missing."""
        return self.graph.joined(list(map(self._number, names)), 1)

    def codes(self, names: Sequence[Name], categories: Sequence[Categories]) -> Tensor:
        """Each cell's position among its categories, MISSING or UNSEEN."""
        return self.graph.joined(list(map(self._code, names, categories)), 1)

    def _input(self, name: Name, kind: int) -> Tensor:
        self.types[name] = kind
        return Tensor(self.graph, self.names[name])

    def _number(self, name: Name) -> Tensor:
        if name in self.schema.unknown:
            return self.zeros + np.nan
        value, profile = self._input(name, DOUBLE), self.schema.all_profiles[name]
        if profile.zone is not None:
            changes, shifts = offsets(profile.zone)
            # A change holds from its very second on.
            period = count_below(value, [np.nextafter(np.array(changes, np.float64), -np.inf)])
            value += period.look_up(np.array(shifts, np.float64))
        for mark in profile.missing_numbers:
            value = value.equals(mark).choose(np.nan, value)
        return value

    def _code(self, name: Name, known: Categories) -> Tensor:
        if name in self.schema.unknown:
            return self.zeros + float(MISSING)
        profile, values = self.schema.all_profiles[name], np.array(known.values, object)
        if profile.holds == "time":
            return _number_code(self._number(name), time_codes(known, name))
        # A double would merge long whole numbers, so those come as their digits.
        is_long = not known.are_strings and any(type(x) is int and abs(x) > 2**53 for x in values)
        if known.are_strings or is_long or profile.holds == "string":
            return _word_code(self._input(name, STRING), known, profile)
        return _number_code(self._number(name), number_codes(known))


def _input_names(columns: Sequence[Name]) -> dict[Name, str]:
    """A column gives way to an output of the same name, and ONNX takes no empty name."""
    names, taken = {}, {"", *OUTPUTS, *map(str, columns)}
    for column in columns:
        name = str(column)
        if name in ("", *OUTPUTS):
            while name in taken:
                name = f"input_{name}"
        names[column] = name
    return names


def _number_code(value: Tensor, codes: Mapping[float, int]) -> Tensor:
    """Infinity gives NaN, which no form scores."""
    keys = sorted(codes)
    edges = np.array(keys, np.float64)
    place = count_below(value, [edges])
    code = place.look_up(np.array([*map(codes.get, keys), UNSEEN], np.float64))
    code = place.look_up(np.append(edges, np.inf)).equals(value).choose(code, float(UNSEEN))
    return value.is_nan().choose(float(MISSING), code + (value - value))


def _word_code(column: Tensor, known: Categories, profile: Profile) -> Tensor:
    """Only the cells without an exact match are trimmed, and then put in lower case."""
    exact = dict.fromkeys(MISSING_WORDS, MISSING) | {str(x): c for x, c in known.codes.items()}
    exact |= dict.fromkeys(profile.missing, MISSING)
    # The string operators lose their shape on no cells, so a last cell never matches.
    stranger = "x"
    while stranger in exact:
        stranger += "x"
    cells = column.graph.joined([column.op("Reshape", [-1]), np.array([stranger], object)], 0)
    codes = _encoded(cells, exact)
    places = codes.equals(UNSEEN).op("NonZero").transposed()
    trimmed = cells.op("GatherND", places).op("StringSplit", maxsplit=0).op("Reshape", [-1])
    lower = trimmed.op("StringNormalizer", case_change_action="LOWER", locale="C")
    second = _encoded(trimmed, exact)
    second = second.equals(UNSEEN).choose(_encoded(lower, _aliases(known)), second)
    codes = codes.op("ScatterND", places, second).op("Slice", [0], [-1], [0])
    return codes.op("Unsqueeze", [1]).cast(DOUBLE)


def _aliases(known: Categories) -> dict[str, int]:
    """Return the codes of other forms, with their ASCII letters in lower case."""
    forms = set(TRUTHS)
    for value in known.values:
        word = str(value).strip(PADDING)
        forms.update([word] if word.isascii() else word_forms(word))
        if word.lstrip("-").replace(".", "", 1).isdecimal():
            bare = word.rstrip("0").rstrip(".") if "." in word else word
            for number in bare, bare.lstrip("0"):
                forms.update([number, f"{number}0" if "." in number else f"{number}.0"])
    keys = sorted({form.encode().lower().decode() for form in forms})
    return {key: code for key in keys if (code := _alike(known, key)) >= 0}


def _alike(known: Categories, text: str) -> int:
    return known.aliases.get(match_key(text), UNSEEN) if known.are_strings else known.code(text)


def _encoded(cells: Tensor, codes: Mapping[str, Any]) -> Tensor:
    codes = codes or {"": UNSEEN}
    keys, values = list(codes), list(codes.values())
    attributes = {"keys_strings": keys, "values_int64s": values, "default_int64": UNSEEN}
    return cells.op("LabelEncoder", domain="ai.onnx.ml", **attributes)
