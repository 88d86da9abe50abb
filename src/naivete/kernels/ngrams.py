"""Turn a stream of tokens into n-grams, each known by a 64-bit fingerprint, its *key*.

Models save these keys, so any change here needs a new `TOKENIZER_VERSION`.
"""

from typing import Any

import numpy as np

from naivete.arrays import Array
from naivete.kernels.jit import exact_kernel, inner_kernel, steps
from naivete.kernels.tokens import JOINT

# Tokens are read eight bytes at a time, so the stream needs this much room after its end.
SLACK = 16
STEM_LENGTH = 4
# The lowest bit of a key marks an *outline*: the stem of a word, or the length of a number.
OUTLINE = np.uint64(1)

_u = np.uint64
_SEED = _u(0x243F6A8885A308D3)
_MIXER = _u(0x9E3779B97F4A7C15)
_CHAINER = _u(0xD6E8FEB86659FD93)


@inner_kernel
def _mix(key: Any, value: Any) -> Any:
    """No two values give the same result, and each of their bits reaches all of its bits."""
    key = (key ^ value) * _MIXER
    key = (key ^ key >> _u(32)) * _MIXER
    return key ^ key >> _u(32)


@inner_kernel
def _chain(first: Any, second: Any) -> Any:
    return _mix(first * _CHAINER, second)


@inner_kernel
def _eight_bytes(stream: Array, start: int) -> Any:
    word = _u(0)
    for byte in range(8):  # The compiler makes this one load.
        word |= _u(stream[_u(start + byte)]) << _u(8 * byte)
    return word


@inner_kernel
def _hash(stream: Array, start: int, stop: int) -> Any:
    key = _SEED
    while stop - start > 8:
        key = _mix(key, _eight_bytes(stream, start))
        start += 8
    return _mix(key, _eight_bytes(stream, start) & ~_u(0) >> _u(64 - 8 * (stop - start)))


@inner_kernel
def _outline(stream: Array, start: int, stop: int) -> Any:
    """Return the key of a number's length or a word's stem, or 0 for a shorter word."""
    if 0x30 <= stream[_u(start)] <= 0x39:
        ends_in_digit = 0x30 <= stream[_u(stop - 1)] <= 0x39
        return _mix(_CHAINER, _u(2 * (stop - start) + ends_in_digit)) | OUTLINE
    end = start + STEM_LENGTH
    if _eight_bytes(stream, start) & _u(0x80808080):  # Some of the four are not ASCII.
        end = start
        for _ in range(STEM_LENGTH):
            end += 1
            while end < stop and stream[_u(end)] & 0xC0 == 0x80:
                end += 1
    return (_hash(stream, start, end) | OUTLINE) * _u(end <= stop)


@steps(lambda bounds: 20 * int(bounds[-1]) + len(bounds))
@exact_kernel
def list_ngrams(
    stream: Array, edges: Array, bounds: Array, rich: bool, keys: Array, spans: Array
) -> int:
    """List each text's tokens and pairs of touching unspaced characters, with their spans.

    `rich` adds outlines, all pairs, and triples of touching characters. `bounds` counts tokens on
    the way in, and n-grams on the way out.
    """
    size = first = 0
    for row in range(1, len(bounds)):
        touching = 0
        before = pair = _u(0)
        for token in range(first, bounds[row]):
            start, stop = int(edges[_u(token)]), edges[_u(token + 1)] - 1
            key = _hash(stream, start, stop)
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
                pair = _chain(before, key)
                keys[_u(size)] = pair & ~OUTLINE
                spans[_u(size), 0], spans[_u(size), 1] = edges[_u(token - 1)], stop
                size += 1
            touching = touching + 1 if stream[_u(stop)] == JOINT else 0
            before = key
        first = bounds[row]
        bounds[row] = size
    return size
