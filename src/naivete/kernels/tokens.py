"""Cut UTF-8 text into folded tokens.

The result is a *stream*: UTF-8 in which one separator byte follows each token. An n-gram is then
a stretch of the stream, and that stretch is its name.
"""

from typing import Any

import numpy as np

from naivete.arrays import Array
from naivete.kernels.jit import exact_kernel, inner_kernel, steps

# The character table has an entry for each code point: its folded code point, its kind and its
# combining class. One that folds to none or several gives their place and number in the table.
CODE_POINTS = 0x110000
KIND_SHIFT = 21
EXTRA_SHIFT = 24
CODE_MASK = (1 << KIND_SHIFT) - 1
SPACE, LETTER, SYMBOL, UNSPACED, MARK, SEVERAL = range(6)

GAP = 0x20
JOINT = 0x1F  # Separates touching characters of a script without spaces.

# No character's tokens take more than this many times its own bytes, or outnumber them more.
MAX_GROWTH = 12
MAX_TOKENS_PER_BYTE = 2
# Unicode's stream-safe limit. It keeps the sorting of marks linear.
MAX_SORTED_MARKS = 30

# From version 2, the two Turkish letters i are one, and Greek accents, Arabic vowel marks and
# tatweel, and Hebrew points are dropped.
LETTER_I, DOTLESS_I, ACUTE, DOT_ABOVE, TATWEEL = 0x69, 0x131, 0x301, 0x307, 0x640

_at = np.uint64  # Unsigned indices skip the test for negative ones.


@inner_kernel
def _decode(data: Array, start: int, stop: int) -> tuple[Any, Any]:
    """Return the code point at `start` and its size. Broken UTF-8 stays within bounds."""
    lead: Any = np.int64(data[_at(start)])
    size = 1 + (lead >= 0xC0) + (lead >= 0xE0) + (lead >= 0xF0)
    if size == 1 or start + size > stop:
        return (lead if lead < 0x80 else 0xFFFD), 1
    code = lead & (0x7F >> size)
    for position in range(start + 1, start + size):
        code = code << 6 | (np.int64(data[_at(position)]) & 0x3F)
    return (code if code < CODE_POINTS else 0xFFFD), size


@inner_kernel
def _place_mark(table: Array, stream: Array, end: int, order: Any, size: Any) -> int:
    """Open `size` bytes for a mark, before the marks of a higher combining class."""
    place = end
    for _ in range(MAX_SORTED_MARKS):
        if place == 0:
            break
        before = place - 1
        while stream[_at(before)] & 0xC0 == 0x80:
            before -= 1
        if table[_at(_decode(stream, before, place)[0])] >> EXTRA_SHIFT <= order:
            break
        place = before
    for position in range(end - 1, place - 1, -1):
        stream[_at(position + size)] = stream[_at(position)]
    return place


@inner_kernel
def _is_optional(table: Array, stream: Array, end: int, code: Any) -> bool:
    """Tell whether writers leave this character out as they please, or when they use capitals."""
    if 0x591 <= code <= 0x670:
        is_hebrew_point = code <= 0x5C7 and table[_at(code)] >> KIND_SHIFT & 7 == MARK
        return bool(is_hebrew_point or code in (TATWEEL, 0x670) or 0x64B <= code <= 0x652)
    if code != DOT_ABOVE and code != ACUTE:
        return False
    for _ in range(MAX_SORTED_MARKS):
        if end == 0:
            break
        stop, end = end, end - 1
        while stream[_at(end)] & 0xC0 == 0x80:
            end -= 1
        letter = _decode(stream, end, stop)[0]
        if table[_at(letter)] >> KIND_SHIFT & 7 != MARK:
            return bool(letter == LETTER_I if code == DOT_ABOVE else 0x3B1 <= letter <= 0x3C9)
    return False


@steps(lambda offsets: 4 * int(offsets[-1] - offsets[0]) + len(offsets))
@exact_kernel
def tokenize(
    table: Array,
    version: int,
    data: Array,
    offsets: Array,
    stream: Array,
    edges: Array,
    bounds: Array,
) -> int:
    """Write the tokens to `stream` and count them. Text i has those from `bounds[i]` on.

    Token t lies between `edges[t]` and the separator before `edges[t + 1]`.
    """
    end: Any = 0
    count: Any = 0
    bounds[0] = edges[0] = 0
    for row in range(len(offsets) - 1):
        position, stop = offsets[row], offsets[row + 1]
        last: Any = SPACE
        last_order: Any = 0
        while position < stop:
            while position < stop and data[_at(position)] < 0x80:
                # Word lengths cannot be predicted, so this path has no branches.
                entry: Any = np.int64(table[data[_at(position)]])
                kind = entry >> KIND_SHIFT
                closes = (last != SPACE) & ((last != LETTER) | (kind != LETTER))
                stream[_at(end)], edges[_at(count + 1)] = GAP, end + 1
                end += closes
                count += closes
                stream[_at(end)] = entry & 0x7F
                end += kind != SPACE
                last, last_order = kind, 0
                position += 1
            if position == stop:
                break
            first, size = _decode(data, position, stop)
            position += size
            number: Any = 1
            if table[_at(first)] >> KIND_SHIFT & 7 == SEVERAL:
                entry = np.int64(table[_at(first)])
                first, number = entry & CODE_MASK, entry >> EXTRA_SHIFT
            for index in range(first, first + number):
                entry = np.int64(table[_at(index)])
                code, kind, order = entry & CODE_MASK, entry >> KIND_SHIFT & 7, entry >> EXTRA_SHIFT
                if version > 1 and DOTLESS_I <= code <= 0x670:
                    if _is_optional(table, stream, end if last != SPACE else 0, code):
                        continue
                    code = LETTER_I if code == DOTLESS_I else code
                if kind == MARK:
                    kind = LETTER if last == SPACE else last
                elif last != SPACE and (last != LETTER or kind != LETTER):
                    stream[_at(end)] = JOINT if last == UNSPACED and kind == UNSPACED else GAP
                    end += 1
                    count += 1
                    edges[_at(count)] = end
                if kind != SPACE:
                    size = 1 + (code >= 0x80) + (code >= 0x800) + (code >= 0x10000)
                    place = end
                    if 0 < order < last_order:
                        place, order = _place_mark(table, stream, end, order, size), last_order
                    for tail in range(place + size - 1, place, -1):
                        stream[_at(tail)] = 0x80 | code & 0x3F
                        code >>= 6
                    stream[_at(place)] = code if size == 1 else (0xF00 >> size & 0xFF) | code
                    end += size
                last, last_order = kind, order
        if last != SPACE:
            stream[_at(end)] = GAP
            end += 1
            count += 1
            edges[_at(count)] = end
        bounds[row + 1] = count
    return int(count)
