"""A model's terms as the lines of HTML tables."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from naivete.core.effect import margins
from naivete.core.forms.log_odds import contrasts
from naivete.core.model import Model
from naivete.core.part import TermTable
from naivete.report.outline import Outline, coarser

MAX_VALUES, MAX_RANGES, MAX_COUNTED = 24, 10, 3
RANKED_COLUMNS, RANKED_PAIRS = 15, 5
MAX_WORDS, MAX_WORD_CLASSES = 96, 12
WORD_KINDS = ("text", "counts")


class Ranked(NamedTuple):
    """`length` is the importance as a share of the greatest."""

    term: Any
    kind: str
    importance: float
    length: float


class Value(NamedTuple):
    """One value of a term, with its counts, and its evidence toward a class give or take `margin`.

    Of two classes, that is always the positive one; of more, the one that the value favours most.
    """

    name: str
    counts: Sequence[float]
    toward: int
    evidence: float
    margin: float


class Words(NamedTuple):
    code: int
    words: Sequence[tuple[str, float]]


def ranking(outline: Outline) -> list[Ranked]:
    entries = [*outline.columns[:RANKED_COLUMNS], *outline.pairs[:RANKED_PAIRS]]
    greatest = max((entry.importance for entry in entries), default=0.0) or 1.0
    return [Ranked(e.term, e.kind, e.importance, e.importance / greatest) for e in entries]


def counted_classes(model: Model) -> list[int]:
    """Return the classes that get a column of counts each. More would not fit a phone."""
    return list(range(len(model.labels))) if len(model.labels) <= MAX_COUNTED else []


def value_lines(table: TermTable, model: Model, positive: Any) -> list[Value]:
    """Return a column's ranges, or its commonest values and the rest."""
    if table.cuts is not None or len(table.values) > 3:
        table = coarser(table, MAX_VALUES if table.cuts is None else MAX_RANGES)
    return list(described(table, model, positive))


def described(table: TermTable, model: Model, positive: Any) -> Iterator[Value]:
    assert table.evidence is not None and table.counts is not None
    strengths, bands = contrasts(table.evidence, model.class_weights), margins(table)
    classes = counted_classes(model)
    for line, name in enumerate(table.values):
        toward = int(strengths[line].argmax()) if positive is None else model.labels.index(positive)
        counts = table.counts[line, classes].tolist() or [float(table.counts[line].sum())]
        yield Value(name, counts, toward, strengths[line, toward], bands[line, toward])


def words_by_class(table: TermTable, model: Model) -> list[Words]:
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
