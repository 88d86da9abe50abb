"""Turn a stream of tokens into n-grams, each known by a 64-bit fingerprint, its *key*.

Models save these keys, so any change here needs a new `TOKENIZER_VERSION`.
"""

from typing import Any

import numpy as np

from naivete.arrays import Array
from naivete.kernels.jit import kernel
from naivete.kernels.tokens import GAP, JOINT

STEM_LENGTH = 4
# The lowest bit of a key marks an *outline*: the stem of a word, or the length of a number.
OUTLINE = np.uint64(1)

_u = np.uint64
_SEED = _u(0x243F6A8885A308D3)
_MIXER = _u(0x9E3779B97F4A7C15)
_CHAINER = _u(0xD6E8FEB86659FD93)


@kernel
def _mix(key: Any, value: Any) -> Any:
    return ((key << _u(23) | key >> _u(41)) ^ value) * _MIXER


@kernel
def _chain(first: Any, second: Any) -> Any:
    return _mix(first * _CHAINER, second)


@kernel
def hash_tokens(stream: Array, hashes: Array, edges: Array) -> None:
    """Hash each token. Token t lies between `edges[t]` and the separator before `edges[t + 1]`."""
    token, key = 0, _SEED
    edges[0] = 0
    for position in range(len(stream)):
        # Writing at every byte is cheaper than guessing where a word ends.
        byte = stream[_u(position)]
        hashes[_u(token)], edges[_u(token + 1)] = key, position + 1
        token += byte <= GAP
        key = _SEED if byte <= GAP else _mix(key, _u(byte))


@kernel
def _outline(stream: Array, start: int, stop: int) -> Any:
    """Return the key of a number's length or a word's stem, or 0 for a shorter word."""
    if 0x30 <= stream[_u(start)] <= 0x39:
        ends_in_digit = 0x30 <= stream[_u(stop - 1)] <= 0x39
        return _mix(_CHAINER, _u(2 * (stop - start) + ends_in_digit)) | OUTLINE
    if stop - start < STEM_LENGTH:
        return _u(0)
    key, position = _SEED, start
    for _ in range(STEM_LENGTH):
        if position == stop:
            return _u(0)
        key = _mix(key, _u(stream[_u(position)]))
        position += 1
        while stream[_u(position)] & 0xC0 == 0x80:
            key = _mix(key, _u(stream[_u(position)]))
            position += 1
    return key | OUTLINE


@kernel
def list_ngrams(
    stream: Array, hashes: Array, edges: Array, bounds: Array, rich: bool, keys: Array, spans: Array
) -> None:
    """List each text's tokens and pairs of touching unspaced characters, with their spans.

    `rich` adds outlines, all pairs, and triples of touching characters. `bounds` counts tokens on
    the way in, and n-grams on the way out.
    """
    size = first = 0
    for row in range(1, len(bounds)):
        touching = 0
        pair = _u(0)
        for token in range(first, bounds[row]):
            key, start, stop = hashes[_u(token)], edges[_u(token)], edges[_u(token + 1)] - 1
            keys[_u(size)], spans[_u(size), 0], spans[_u(size), 1] = key & ~OUTLINE, start, stop
            size += 1
            if rich:
                outline = _outline(stream, start, stop)
                keys[_u(size)], spans[_u(size), 0], spans[_u(size), 1] = outline, start, stop
                size += outline != 0
            if rich and touching > 1:
                keys[_u(size)] = _chain(pair, key) & ~OUTLINE
                spans[_u(size), 0], spans[_u(size), 1] = edges[_u(token - 2)], stop
                size += 1
            if touching or (rich and token > first):
                pair = _chain(hashes[_u(token - 1)], key)
                keys[_u(size)] = pair & ~OUTLINE
                spans[_u(size), 0], spans[_u(size), 1] = edges[_u(token - 1)], stop
                size += 1
            touching = touching + 1 if stream[_u(stop)] == JOINT else 0
        first = bounds[row]
        bounds[row] = size
