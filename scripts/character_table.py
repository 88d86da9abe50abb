"""Write the tokenizer's character table from Unicode 14, which Python 3.11 carries.

The table is shipped rather than derived at run time, so that a saved model reads text the same
way under every Python. Any change to it needs a new `TOKENIZER_VERSION`.
"""

import sys
import unicodedata

import numpy as np

from naivete.kernels import tokens
from naivete.terms.text.tokenizer import CHARACTER_TABLE

UNICODE_VERSION = "14.0.0"

# Letters read one by one. Korean has spaces, but its words carry too many endings to repeat.
UNSPACED = [
    (0x0E00, 0x109F),  # Thai, Lao, Tibetan, Myanmar
    (0x1100, 0x115F),  # Hangul: the consonant that starts a syllable
    (0x1780, 0x17FF),  # Khmer
    (0x1950, 0x19DF),  # Tai Le, New Tai Lue
    (0x1A20, 0x1AAF),  # Tai Tham
    (0x1B00, 0x1B7F),  # Balinese
    (0x3005, 0x312F),  # Kana, Bopomofo
    (0x31A0, 0x9FFF),  # Han
    (0xA000, 0xA48F),  # Yi
    (0xA980, 0xAA7F),  # Javanese, Cham, more Myanmar
    (0xF900, 0xFAFF),  # Han
]
# These count whether or not Unicode 14 assigns them: pairs of flag letters, and rare Han.
ALWAYS_UNSPACED = [(0x1F1E6, 0x1F1FF), (0x20000, 0x3FFFF)]
HANGUL_ENDINGS = [(0x1160, 0x11FF)]
# Invisible, but not of category Cf: variation selectors and the grapheme joiner.
INVISIBLE = [(0x034F, 0x034F), (0x180B, 0x180F), (0xFE00, 0xFE0F), (0xE0100, 0xE01EF)]
STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")


def within(character, ranges):
    return any(low <= ord(character) <= high for low, high in ranges)


def fold(character):
    if unicodedata.category(character) == "Cf" or within(character, INVISIBLE):
        return ""
    if unicodedata.normalize("NFD", character) == "´":  # Often typed for an apostrophe.
        return "'"
    for _ in range(2):  # Decomposing can uncover capitals, and folding them can compose.
        character = unicodedata.normalize("NFKD", character).casefold()
    return unicodedata.normalize("NFKD", character).translate(STRAIGHT_QUOTES)


def kind(character):
    category = unicodedata.category(character)
    if category[0] == "Z" or category in ("Cc", "Cs"):
        return tokens.SPACE
    if category[0] == "M" or within(character, HANGUL_ENDINGS):
        return tokens.MARK
    if within(character, ALWAYS_UNSPACED) or (category[0] == "L" and within(character, UNSPACED)):
        return tokens.UNSPACED
    return tokens.LETTER if category[0] in "LN" or character == "_" else tokens.SYMBOL


def entry(code, kind, extra):
    return code | kind << tokens.KIND_SHIFT | extra << tokens.EXTRA_SHIFT


def build():
    table, expansions = [], []
    for character in map(chr, range(tokens.CODE_POINTS)):
        entries = [entry(ord(c), kind(c), unicodedata.combining(c)) for c in fold(character)]
        if len(entries) == 1:
            table += entries
        else:
            table.append(entry(tokens.CODE_POINTS + len(expansions), tokens.SEVERAL, len(entries)))
            expansions += entries
    return np.array(table + expansions, np.uint32)


if __name__ == "__main__":
    if unicodedata.unidata_version != UNICODE_VERSION:
        sys.exit(f"This needs Unicode {UNICODE_VERSION}: run it with Python 3.11.")
    # Neighbours mostly differ by one, so the steps compress to almost nothing.
    np.savez_compressed(CHARACTER_TABLE, steps=np.diff(build(), prepend=np.uint32(0)))
