"""A column of text as a term: the plain model's counts of words, or tuned weights of n-grams."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.batch import Batch
from naivete.core.data.arrow import as_text, is_missing
from naivete.core.data.blocks import Block, Lazy, Name
from naivete.core.data.table import Table
from naivete.core.part import Items, Part, TermTable, importance
from naivete.core.statistics.fold import placed
from naivete.core.terms import Terms
from naivete.records import record, reduced, require
from naivete.terms.text.counts import Multinomial, WordCounts, count_words
from naivete.terms.text.journal import Page, WordTable
from naivete.terms.text.memory import LearnedWeights, Memory, Progress
from naivete.terms.text.privacy import withheld
from naivete.terms.text.reasons import telling_words, word_evidence
from naivete.terms.text.scoring import NgramWeights, WordWeights
from naivete.terms.text.tokenizer import BYTE_COST, cut_tiles
from naivete.terms.text.vocabulary import Vocabulary

# A column keeps this much of its weights, since later rows are learned on top of them.
MIN_WEIGHT = 1e-6


@record("texts")
class TextEncoder:
    """The block is the texts of one column, which the form cuts into n-grams."""

    column: Name

    def block(self, data: Table) -> Block:
        texts = data.strings(self.column)

        def cut(start: int, stop: int) -> Any:
            return cut_tiles(texts[start:stop])

        return Lazy(cut, len(texts), 1, BYTE_COST * texts.nbytes / max(1, len(texts)), 1 << 16)

    def block_one(self, row: Mapping[Name, Any]) -> Block:
        text = row[self.column]
        if type(text) is not str:
            text = "" if is_missing(text) else as_text(text)
        tiles: Any = cut_tiles(text)
        return Lazy(lambda start, stop: tiles, 1, 1, 1, 1)


class TextPart(Part):
    encoder: TextEncoder
    form: WordWeights

    @property
    def terms(self) -> Sequence[Name]:
        return [self.encoder.column]

    def items(self, data: Table) -> Items:
        names, (rows, ids, evidence) = word_evidence(self.form, data.strings(self.encoder.column))
        return Items(rows, evidence, lambda items: names.words(ids[items]))


@record("word-terms")
class WordTerms(Terms):
    column: Name
    counts: WordCounts

    @classmethod
    def of(cls, batch: Batch, kind: str, names: Sequence[Name]) -> "WordTerms":
        return cls(names[0], count_words(batch.data.strings(names[0]), batch.labels))

    @property
    def name(self) -> str:
        return f"text {self.column!r}"

    def summarize(self, batch: Batch) -> "WordTerms":
        return self.of(batch, "text", [self.column])

    def with_classes(self, places: Array, n_classes: int) -> "WordTerms":
        return WordTerms(self.column, self.counts.with_classes(places, n_classes))

    def merge(self, other: "WordTerms") -> "WordTerms":
        return WordTerms(self.column, self.counts.merge(other.counts))

    def subtract(self, other: "WordTerms") -> "WordTerms":
        return WordTerms(self.column, self.counts.subtract(other.counts))

    def parts(self, alpha: float, class_weights: Floats) -> list[Part]:
        return [WordPart(TextEncoder(self.column), Multinomial(self.counts, alpha), self.counts)]


@record("words")
class WordPart(TextPart):
    encoder: TextEncoder
    form: WordWeights
    counts: WordCounts

    def described(self) -> "WordPart":
        return (
            replace(self, form=self.form.stored_weights())
            if isinstance(self.form, Multinomial)
            else self
        )

    def tables(self, class_weights: Floats) -> list[TermTable]:
        (words, logs), counts = self.form.word_table(), self.counts.counts
        per_row = counts.sum() / class_weights.sum()
        rank = float(per_row * importance(logs, counts.sum(axis=1), class_weights))
        listed = telling_words(self.form)
        logs, names = logs[listed], words.words(listed)
        return [TermTable(self.terms[0], "text", rank, names, counts[listed], np.exp(logs), logs)]


class TunedText(TextPart):
    """`typical_n` is the median number of n-grams in a training text."""

    importance: float
    typical_n: float

    def tables(self, class_weights: Floats) -> list[TermTable]:
        listed, (words, weights) = telling_words(self.form), self.form.word_table()
        evidence = weights[listed] / np.sqrt(self.typical_n)
        names = words.words(listed)
        return [TermTable(self.terms[0], "text", self.importance, names, evidence=evidence)]


@record("ngrams")
class NgramPart(TunedText):
    """A part from a file of format 1 has no `memory`, and so cannot learn more."""

    encoder: TextEncoder
    form: NgramWeights
    importance: float
    typical_n: float
    memory: Memory | None = None

    def __post_init__(self) -> None:
        require(self.typical_n >= 1, "its texts have no length")
        if self.memory:
            require(self.memory.counts.shape == self.form.weights.shape, "its counts do not fit")

    def scaled(self, weight: float) -> "NgramPart":
        memory = self.memory
        if memory:
            weight = max(weight, MIN_WEIGHT)
            progress = replace(memory.progress, weight=memory.progress.weight * weight)
            memory = replace(memory, progress=progress)
        form = self.form.scaled(weight)
        return replace(self, form=form, importance=self.importance * weight, memory=memory)

    def with_classes(self, places: Array, n_classes: int, priors: Floats) -> "NgramPart":
        if n_classes == len(places):
            return self
        weights = placed(self.form.weights, places, n_classes, axis=1)
        offset, memory = placed(self.form.offset, places, n_classes, axis=0), self.memory
        if memory:
            memory = memory.with_classes(places, n_classes)
        return replace(self, form=replace(self.form, weights=weights, offset=offset), memory=memory)

    def take(self, words: Vocabulary, ids: Array) -> "NgramPart":
        """Return the part with just the n-grams `ids`, which are the `words`."""
        form = replace(self.form, ngrams=words, weights=self.form.weights.take(ids, axis=0))
        memory = self.memory and Memory(
            self.memory.counts.take(ids, axis=0), self.memory.marks[ids], self.memory.progress
        )
        return replace(self, form=form, memory=memory)

    @property
    def stored(self) -> "NgramPart":
        return self.take(*withheld(self.form.ngrams, self.memory.marks)) if self.memory else self


@dataclass(frozen=True, eq=False)
class LearningPart(TunedText):
    """An `NgramPart` whose latest changes are still in a journal."""

    encoder: TextEncoder
    form: LearnedWeights
    importance: float
    typical_n: float
    progress: Progress

    __reduce__ = reduced

    @classmethod
    def of(cls, part: NgramPart, memory: Memory) -> "LearningPart":
        words, weights = part.form.word_table()
        table = WordTable(Page(words, (weights, memory.counts, memory.marks)))
        form = LearnedWeights(table, len(words), part.form.offset)
        return cls(part.encoder, form, part.importance, part.typical_n, memory.progress)

    def settled(self) -> NgramPart:
        words, (weights, counts, marks) = self.form.table.whole
        form = NgramWeights(words, weights, self.form.offset)
        memory = Memory(counts, marks, self.progress)
        return NgramPart(self.encoder, form, self.importance, self.typical_n, memory)

    def with_classes(self, places: Array, n_classes: int, priors: Floats) -> NgramPart:
        return self.settled().with_classes(places, n_classes, priors)

    def described(self) -> Any:
        return self.settled()

    @property
    def stored(self) -> NgramPart:
        return self.settled().stored
