"""Matching a cell to a category as `Categories.code` does, with what every database has."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import cast

import numpy as np
from sqlglot import exp

from naivete.core.data.blocks import Name
from naivete.core.data.categories import UNSEEN, Categories
from naivete.core.values.words import MISSING_WORDS, PADDING, fold, match_key, number_key
from naivete.export.categories import word_forms
from naivete.export.sql.dialects.base import FEW_KEYS, collated
from naivete.export.sql.query import Query
from naivete.export.sql.syntax import NULL, Sql, call, case, integer, is_null

# As `number_key` does.
_NUMBER_KEY = """
    CASE WHEN LTRIM(LTRIM(:x, '-'), '0123456789.') <> '' OR LTRIM(:x, '-.') = '' OR :x LIKE '%.%.%'
    THEN :x WHEN :x LIKE '%.%' THEN '0' || LTRIM(RTRIM(RTRIM(:x, '0'), '.'), '0')
    ELSE '0' || LTRIM(:x, '0') END"""


def word_code(
    query: Query,
    name: Name,
    text: Sql,
    known: Categories,
    marks: Sequence[str],
    missing: int | None,
) -> Sql:
    """The position of the text among the known words, or NULL. A missing cell gets `missing`.

    `marks` are the model's own spellings of missing. Only a cell without an exact match is folded.
    """
    dialect, values = query.dialect, cast(Sequence[str], known.values)

    def among(cell: Sql, words: Sequence[str]) -> Sql:
        plain = collated(cell, dialect.exact_collation)
        return exp.In(this=plain, expressions=list(map(dialect.text, words)))

    aliases, letters = _aliases(known)
    has_numbers = any(alias.startswith("0") for alias in aliases)
    # A step costs time in every row, so only a value that the query would repeat gets one.
    is_short = max(len(aliases), len(values)) <= FEW_KEYS and not has_numbers

    def step(role: str, value: Sql) -> Sql:
        return value if is_short else query.define(name, role, value)

    def look_up(role: str, cell: Sql, codes: Mapping[str, int]) -> Sql:
        place = step(role, dialect.find(cell, list(codes)))
        return dialect.element(np.array(list(codes.values())), place)

    exact = step("exact", dialect.find(text, values))
    rest = call(dialect.trim, text, dialect.text(PADDING))
    if not is_short:
        rest = step("rest", case([(is_null(exact), rest)]))
    key = step("key", dialect.translate(rest, letters))
    if has_numbers:
        key = step("number", dialect.fill(_NUMBER_KEY, key))
    absent = NULL if missing is None else integer(missing)
    alike = look_up("alias", key, aliases) if aliases else NULL
    found = [exact, case([(among(rest, [*MISSING_WORDS, *marks]), absent)], alike)]
    # These have no alias of their own, but padding does not hide them.
    if twins := [v for v in values if v in MISSING_WORDS or known.aliases[match_key(v)] == UNSEEN]:
        found.insert(1, look_up("twin", rest, {twin: known.codes[twin] for twin in twins}))
    return case([(is_null(text), absent)], call("COALESCE", *found))


def _aliases(known: Categories) -> tuple[dict[str, int], dict[str, str]]:
    """Return the code of each key that the query can make, and the letters that it must fold.

    The query folds one letter at a time. So a form in which letters split or join, as é and ß
    do, is listed as a key of its own.
    """
    folds = _letter_folds()
    table = str.maketrans(folds)
    aliases = {key: code for key, code in known.aliases.items() if code != UNSEEN}
    for value in [value for value in cast(Sequence[str], known.values) if not value.isascii()]:
        for form in word_forms(value.strip(PADDING)):
            if (code := known.aliases.get(match_key(form), UNSEEN)) != UNSEEN:
                aliases.setdefault(number_key(form.translate(table)), code)
    alphabet = set("".join(aliases))
    if any(key.startswith("0") for key in aliases):  # A number's key starts so.
        alphabet.add(".")
    return aliases, {letter: folded for letter, folded in folds.items() if folded in alphabet}


@cache
def _letter_folds() -> dict[str, str]:
    """Return each character of the basic plane that folds to one other."""
    folds = {letter: fold(f"|{letter}|")[1:-1] for letter in map(chr, range(0x10000))}
    return {letter: new for letter, new in folds.items() if len(new) == 1 and new != letter}
