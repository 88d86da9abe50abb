"""The one path from strings to n-grams, for training, predicting and single messages."""

import unicodedata
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from naivete.arrays import Array
from naivete.errors import InputError
from naivete.kernels.ngrams import SLACK, list_ngrams
from naivete.kernels.tokens import JOINT, MAX_GROWTH, MAX_TOKENS_PER_BYTE, tokenize

# Covers the character table and the kernels in tokens.py and ngrams.py. Models record it.
TOKENIZER_VERSION = 2
CHARACTER_TABLE = Path(__file__).with_name("characters.npz")

MAX_TEXT_BYTES = 100_000_000
# A tile's n-grams stay near the core, yet outlast the Python code around the kernels.
TILE_BYTES = 1 << 17
TILE_ROWS = 1 << 13
# About how many simple operations a byte of text takes, for choosing the number of threads.
BYTE_COST = 4

# An Arrow array or chunked array of strings, or a single string.
Texts: TypeAlias = Any


class Tile(NamedTuple):
    """Consecutive texts: number i is `data[offsets[i] : offsets[i + 1]]`, in UTF-8."""

    data: Array
    offsets: Array
    rows: slice


class Ngrams(NamedTuple):
    """Text i has the n-grams from `bounds[i]` to `bounds[i + 1]`, named by `spans` of `stream`."""

    keys: Array
    bounds: Array
    spans: Array
    stream: Array


def cut_tiles(texts: Texts) -> list[Tile]:
    """Cut texts into tiles without copying them. A missing text is an empty one."""
    if isinstance(texts, str):
        try:
            return _one_tile(texts.encode())
        except UnicodeEncodeError as error:
            raise InputError(f"A string is not valid Unicode: {error}") from None
    if len(texts) == 1 and (only := texts[0].as_buffer()) is not None:  # One message must be quick.
        return _one_tile(only.to_pybytes())
    tiles: list[Tile] = []
    for chunk in getattr(texts, "chunks", [texts]):
        if len(chunk):
            tiles += _cut_chunk(chunk, tiles[-1].rows.stop if tiles else 0)
    return tiles


def _one_tile(text: bytes) -> list[Tile]:
    _check_length(len(text))
    return [Tile(np.frombuffer(text, np.uint8), np.array((0, len(text)), np.int64), slice(0, 1))]


def _cut_chunk(chunk: Any, first_row: int) -> list[Tile]:
    if chunk.null_count:
        chunk = chunk.fill_null("")  # Arrow lets a null keep the bytes of a value.
    _, offset_buffer, data_buffer = chunk.buffers()
    offsets = np.frombuffer(offset_buffer, np.int64 if chunk.type == "large_string" else np.int32)
    offsets = offsets[chunk.offset : chunk.offset + len(chunk) + 1].astype(np.int64)
    data = np.frombuffer(data_buffer or b"", np.uint8)
    data.setflags(write=False)
    lengths = offsets[1:] - offsets[:-1]
    if offsets[0] < 0 or offsets[-1] > len(data) or lengths.min() < 0:
        raise InputError("A column of text is damaged: its offsets are out of order.")
    _check_length(lengths.max())
    cuts = {*range(0, len(chunk), TILE_ROWS), len(chunk)}
    cuts.update(offsets.searchsorted(np.arange(offsets[0], offsets[-1], TILE_BYTES)).tolist())
    return [
        Tile(
            data[offsets[start] : offsets[stop]],
            offsets[start : stop + 1] - offsets[start],
            slice(first_row + start, first_row + stop),
        )
        for start, stop in pairwise(sorted(cuts))
    ]


def _check_length(n_bytes: int) -> None:
    if n_bytes > MAX_TEXT_BYTES:
        raise InputError(
            f"One text has {n_bytes:,} bytes, and the limit is {MAX_TEXT_BYTES:,}. Split it."
        )


def total_bytes(tiles: list[Tile]) -> int:
    return sum(len(tile.data) for tile in tiles)


def text_bytes(texts: Texts) -> Array:
    """Return the size of each text."""
    sizes = [tile.offsets[1:] - tile.offsets[:-1] for tile in cut_tiles(texts)]
    return np.concatenate([np.empty(0, np.int64), *sizes])


@cache
def _characters() -> Array:
    with np.load(CHARACTER_TABLE) as archive:
        return np.cumsum(archive["steps"], dtype=np.uint32)


def read_ngrams(tile: Tile, rich: bool, version: int = TOKENIZER_VERSION) -> Ngrams:
    """Return the plain model's words or, if `rich`, the default model's n-grams."""
    data, offsets, _ = tile
    stream = np.empty(MAX_GROWTH * len(data) + SLACK, np.uint8)
    edges = np.empty(MAX_TOKENS_PER_BYTE * len(data) + 2, np.int32)
    bounds = np.empty(len(offsets), np.int64)
    n_tokens = tokenize(_characters(), version, data, offsets, stream, edges, bounds)
    most = (4 if rich else 2) * n_tokens
    keys, spans = np.empty(most, np.uint64), np.empty((most, 2), np.int32)
    size = list_ngrams(stream, edges, bounds, rich, keys, spans)
    return Ngrams(keys[:size], bounds, spans, stream)


def folded(character: str) -> str:
    """Return a character as it stands in the names of words: "ß" is "ss"."""
    keys, _, spans, stream = read_ngrams(cut_tiles(character)[0], rich=False)
    return spell(stream[: spans[: len(keys), 1].max(initial=0)].tobytes())


def spell(name: bytes) -> str:
    """Return a stretch of the token stream as a person would write it."""
    return unicodedata.normalize("NFC", name.decode(errors="replace").replace(chr(JOINT), ""))
