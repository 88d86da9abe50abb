"""Scoring tables from a model file by docs/model-file.md alone, as another language would."""

import json
import math
from datetime import UTC, datetime

import numpy as np
import pyarrow as pa
from scipy.special import softmax
from scipy.stats import t


def unpacked(content):
    if content[8] == 1:
        return content[32:-32]
    return pa.decompress(content[40:-32], int.from_bytes(content[32:40], "little"), "zstd", True)


def scoring_of(content):
    body, length = unpacked(content), int.from_bytes(content[16:24], "little")

    def value(entry):
        if "array" in entry:
            size = math.prod(entry["shape"])
            flat = np.frombuffer(body, entry["array"], size, length + entry["at"])
            return flat.reshape(entry["shape"], order=entry["order"])
        if "keys" in entry:
            return dict(zip(entry["keys"], entry["values"], strict=True))
        return range(entry["range"]) if "range" in entry else entry

    return json.loads(body[:length], object_hook=value)["scoring"]


def numbers(cells):
    is_time = isinstance(cells[0], datetime)
    return np.array([c.replace(tzinfo=UTC).timestamp() for c in cells] if is_time else cells, float)


def codes(cells, known):
    return np.array([known["values"].index(cell) for cell in cells])


def bins(values, edges):
    own = np.split(edges["edges"], edges["starts"][1:-1])
    return [np.where(np.isnan(x), -1, own[j].searchsorted(x)) for j, x in enumerate(values)]


def cells_of(encoder, table):
    sources, grid = encoder["sources"], encoder["grid"]
    values = [numbers(table[name]) for name in encoder["numbers"]]
    for cycle in encoder["cycles"]:
        steps = np.floor((values[cycle["column"]] + cycle["shift"]) / cycle["step"])
        values.append(steps % cycle["length"])
    mix = sources["projections"]
    centred = [
        values[j].clip(low, high) - centre
        for j, (low, centre, high) in zip(mix["columns"], mix["ranges"], strict=True)
    ]
    found = [
        *bins(values, sources["number_bins"]),
        *(codes(table[name], known) for name, known in encoder["categories"].items()),
        *bins([slopes @ centred for slopes in mix["slopes"]], sources["projection_bins"]),
    ]
    for term in grid["terms"]:
        cell, is_known = 0, True
        for axis in map(grid["axes"].__getitem__, term):
            level = axis["levels"][found[axis["source"]]]
            cell, is_known = cell * (axis["levels"].max() + 1) + level, is_known & (level >= 0)
        yield np.where(is_known, cell, -1)


def block_of(encoder, table):
    if encoder["type"] == "numbers":
        return [numbers(table[name]) for name in encoder["columns"]]
    if encoder["type"] == "codes":
        return list(map(codes, map(table.get, encoder["columns"]), encoder["categories"]))
    return list(cells_of(encoder, table))


def evidence(form, j, cells):
    x = cells[:, np.newaxis]
    if form["type"] == "lookup":
        table = form["table"][form["starts"][j] : form["starts"][j + 1]]
        is_known = (x >= 0) & (x < len(table))
        return table[np.where(is_known[:, 0], cells, 0).astype(int)] * is_known
    if form["type"] == "quadratic":
        return form["offset"][j] - ((x - form["mean"][j]) * form["scale"][j]) ** 2
    if form["type"] == "tails":
        return np.log(2 * t.sf(abs(x - form["mean"][j]) * form["scale"][j], form["freedom"][j]))
    if (threshold := form["reading"]["threshold"]) is not None:
        x = np.where(np.isnan(x), np.nan, x > threshold)
    return x * form["weights"][j] + (0 if form["offsets"] is None else form["offsets"][j])


def probabilities(content, table):
    scoring = scoring_of(content)
    scores = scoring["base"]
    for part in scoring["parts"]:
        for j, cells in enumerate(block_of(part["encoder"], table)):
            scores = scores + np.nan_to_num(evidence(part["form"], j, cells))
    return softmax(scores, axis=1)
