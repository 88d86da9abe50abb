"""A slow, obvious tokenizer, and ways to ask the real one."""

import runpy
import unicodedata
from itertools import pairwise
from pathlib import Path

import pyarrow as pa

from naivete.kernels.ngrams import OUTLINE
from naivete.kernels.tokens import LETTER, MARK, SPACE, UNSPACED
from naivete.terms.text.tokenizer import TOKENIZER_VERSION, cut_tiles, read_ngrams, spell

SCRIPT = runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "character_table.py"))


def is_optional(character, token):
    letter = "".join(c for c in token if SCRIPT["kind"](c) != MARK)[-1:]
    if character == "\u0307":
        return letter == "i"
    if character == "\u0301":
        return "α" <= letter <= "ω"
    is_hebrew_point = "\u0591" <= character <= "\u05c7" and SCRIPT["kind"](character) == MARK
    return is_hebrew_point or character in "\u0640\u0670" or "\u064b" <= character <= "\u0652"


def slow_tokens(text):
    """Return each token, and whether it touches the one before in a script without spaces."""
    tokens, last = [], SPACE
    for character in unicodedata.normalize("NFD", "".join(map(SCRIPT["fold"], text))):
        if is_optional(character, tokens[-1][0] if last != SPACE else ""):
            continue
        character = character.replace("ı", "i")
        kind = SCRIPT["kind"](character)
        if last != SPACE and (kind == MARK or kind == last == LETTER):
            tokens[-1][0] += character
            continue
        if kind != SPACE:
            tokens.append([character, kind == last == UNSPACED])
        last = LETTER if kind == MARK else kind
    return tokens


def slow_ngrams(text, rich=False):
    tokens, ngrams = slow_tokens(text), []
    for end, (_, touches) in enumerate(tokens):
        triple = rich and touches and tokens[end - 1][1]
        pair = touches or (rich and end > 0)
        for size in [1] + [3] * triple + [2] * pair:
            (first, _), *rest = tokens[end + 1 - size : end + 1]
            name = first + "".join(token if joint else " " + token for token, joint in rest)
            ngrams.append(unicodedata.normalize("NFC", name))
    return ngrams


def keyed_ngrams(texts, rich=False, version=TOKENIZER_VERSION):
    """Return (key, name) pairs for each text."""
    rows = []
    for tile in cut_tiles(pa.array(texts, pa.string()) if isinstance(texts, list) else texts):
        keys, bounds, spans, stream = read_ngrams(tile, rich, version)
        names = [spell(stream[start:stop].tobytes()) for start, stop in spans[: len(keys)]]
        pairs = list(zip(keys.tolist(), names, strict=True))
        rows += [pairs[start:stop] for start, stop in pairwise(bounds)]
    return rows


def ngrams(texts, rich=False):
    return [[name for key, name in row if not key & OUTLINE] for row in keyed_ngrams(texts, rich)]
