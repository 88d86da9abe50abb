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
            flat = flat * entry["step"] if "step" in entry else flat
            return flat.reshape(entry["shape"], order=entry["order"])
        if "keys" in entry:
            return dict(zip(entry["keys"], entry["values"], strict=True))
        return range(entry["range"]) if "range" in entry else entry

    return json.loads(body[:length], object_hook=value)["scoring"]


def numbers(cells):
    is_time = isinstance(cells[0], datetime)
    return np.array([c.replace(tzinfo=UTC).timestamp() for c in cells] if is_time else cells, float)


def codes(cells, known):
    places = {value: place for place, value in enumerate(known["values"])} | {None: -1}
    return np.array([places.get(cell, -2) for cell in cells])


def bins(values, edges):
    own = np.split(edges["edges"], edges["starts"][1:-1])
    return [np.where(np.isnan(x), -1, own[j].searchsorted(x)) for j, x in enumerate(values)]


def source_codes(encoder, table):
    sources = encoder["sources"]
    values = [numbers(table[name]) for name in encoder["numbers"]]
    for cycle in encoder["cycles"]:
        steps = np.floor((values[cycle["column"]] + cycle["shift"]) / cycle["step"])
        values.append(steps % cycle["length"])
    mix = sources["projections"]
    centred = [
        values[j].clip(low, high) - centre
        for j, (low, centre, high) in zip(mix["columns"], mix["ranges"], strict=True)
    ]
    return [
        *bins(values, sources["number_bins"]),
        *(codes(table[name], known) for name, known in encoder["categories"].items()),
        *bins([slopes @ centred for slopes in mix["slopes"]], sources["projection_bins"]),
    ]


def looked_up(tables, found):
    """Return each term's evidence, and whether its cell is known."""
    grid, start = tables["grid"], 0
    for term in grid["terms"]:
        cell, size, is_known = 0, 1, True
        for place, *cuts in term:
            axis = grid["axes"][place]
            code = found[axis["source"]]
            level = np.where(code == -2, axis["unseen"], axis["levels"][code])
            is_known, n_levels = is_known & (level >= 0), len(cuts) + 1 if cuts else axis["size"]
            cell = cell * n_levels + (sum(level > cut for cut in cuts) if cuts else level)
            size *= n_levels
        yield tables["table"][start + cell * is_known] * is_known[:, np.newaxis], is_known
        start += size


def additive(form, found):
    main, is_known = map(np.array, zip(*looked_up(form["main"], found), strict=True))
    doubt = np.minimum(form["doubts"] @ ~is_known[: len(found)], 1)[:, np.newaxis]
    scores = (1 - doubt) * main.sum(axis=0)
    for fallback in form["fallbacks"]:
        sources = list({axis["source"] for axis in fallback["tables"]["grid"]["axes"]})
        gain = fallback["gains"][is_known[sources].sum(axis=0), np.newaxis]
        scores += doubt * gain * sum(own for own, _ in looked_up(fallback["tables"], found))
    return scores


def block_of(encoder, table):
    if encoder["type"] == "numbers":
        return [numbers(table[name]) for name in encoder["columns"]]
    if encoder["type"] == "codes":
        return list(map(codes, map(table.get, encoder["columns"]), encoder["categories"]))
    return source_codes(encoder, table)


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
        block = block_of(part["encoder"], table)
        if part["form"]["type"] == "additive":
            scores = scores + additive(part["form"], block)
            continue
        for j, cells in enumerate(block):
            scores = scores + np.nan_to_num(evidence(part["form"], j, cells))
    return softmax(scores, axis=1)
