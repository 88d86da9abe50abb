"""A model's terms as the lines of HTML tables."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from naivete.core.model import Model
from naivete.core.palette import Palette, contrasts
from naivete.core.part import TermTable

MAX_VALUES, MAX_RANGES = 12, 25
MAX_WORDS, MAX_WORD_CLASSES = 96, 12
WORD_KINDS = ("text", "counts")


class Ranked(NamedTuple):
    """`length` is the importance as a share of the greatest."""

    term: Any
    kind: str
    importance: float
    length: float


class Value(NamedTuple):
    """One value of a term, with its count in each shown class and the class that it favours."""

    name: str
    counts: Sequence[float]
    favours: int
    strength: float
    length: float


class Words(NamedTuple):
    code: int
    words: Sequence[tuple[str, float]]


def ranking(tables: Sequence[TermTable]) -> list[Ranked]:
    greatest = max((table.importance for table in tables), default=0.0) or 1.0
    return [Ranked(t.term, t.kind, t.importance, t.importance / greatest) for t in tables]


def frequency_lines(table: TermTable, model: Model) -> list[Value]:
    """Return the commonest values, or without counts the strongest."""
    assert table.evidence is not None
    counts, shown = table.counts, Palette.of(model).shown
    if counts is None:
        order = np.argsort(-np.ptp(table.evidence, axis=1), kind="stable")
    else:
        order = np.argsort(-counts.sum(axis=1), kind="stable")
    lines = order[: MAX_RANGES if table.kind == "binned" else MAX_VALUES]
    strengths = contrasts(table.evidence[lines], model.class_weights)
    favours, strongest = strengths.argmax(axis=1), strengths.max(axis=1)
    lengths = strongest / max(strongest.max(initial=0.0), 1.0)
    values = {
        line: Value(
            table.values[line], [] if counts is None else counts[line, shown].tolist(), *facts
        )
        for line, *facts in zip(lines, favours.tolist(), strongest, lengths, strict=True)
    }
    # Ranges of numbers and short lists read best in their own order.
    is_ordered = table.kind == "binned" or len(order) <= 3
    return [values[line] for line in (sorted(values) if is_ordered else values)]


def telling_words(table: TermTable, model: Model) -> list[Words]:
    """Return the words that most favour each of the largest classes."""
    assert table.evidence is not None
    codes = np.sort(np.argsort(-model.class_weights, kind="stable")[:MAX_WORD_CLASSES]).tolist()
    size = min(24, MAX_WORDS // len(codes))
    leads = table.evidence[:, codes] - table.evidence.mean(axis=1, keepdims=True)
    readable = np.flatnonzero([_is_readable(value, table.kind) for value in table.values])
    found = []
    for code, lead in zip(codes, leads.T, strict=True):
        lines = readable[np.argsort(-lead[readable], kind="stable")[:size]]
        strengths = contrasts(table.evidence[lines], model.class_weights)[:, code]
        words = [(table.values[i], s) for i, s in zip(lines, strengths, strict=True) if s > 0]
        found.append(Words(code, sorted(words, key=lambda word: -word[1])))
    return found


def _is_readable(value: str, kind: str) -> bool:
    """A phrase such as "& gt" overlaps one of the words, and tells a reader no more than it."""
    pieces = value.split()
    return kind != "text" or len(pieces) == 1 or all(piece[0].isalnum() for piece in pieces)
