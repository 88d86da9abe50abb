"""A column of text as a term: the plain model's counts of words, or tuned weights of n-grams."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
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
from naivete.records import record, require
from naivete.terms.text.counts import Multinomial, WordCounts, count_words
from naivete.terms.text.reasons import telling_words, word_evidence
from naivete.terms.text.scoring import NgramWeights, WordWeights
from naivete.terms.text.tokenizer import BYTE_COST, cut_tiles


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
        return replace(self, form=NgramWeights(*self.form.word_table(), self.form.offset, False))

    def tables(self, class_weights: Floats) -> list[TermTable]:
        (words, logs), counts = self.form.word_table(), self.counts.counts
        per_row = counts.sum() / class_weights.sum()
        rank = float(per_row * importance(logs, counts.sum(axis=1), class_weights))
        listed = telling_words(self.form)
        logs, names = logs[listed], words.words(listed)
        return [TermTable(self.terms[0], "text", rank, names, counts[listed], np.exp(logs), logs)]


@record("ngrams")
class NgramPart(TextPart):
    """`typical_n` is the median number of n-grams in a training text."""

    encoder: TextEncoder
    form: NgramWeights
    importance: float
    typical_n: float

    def __post_init__(self) -> None:
        require(self.typical_n >= 1, "its texts have no length")

    def scaled(self, weight: float) -> "NgramPart":
        return replace(self, form=self.form.scaled(weight), importance=self.importance * weight)

    def with_classes(self, places: Array, n_classes: int) -> "NgramPart":
        """Return the term with class i at `places[i]`, and no evidence for the other classes."""
        weights = placed(self.form.weights, places, n_classes, axis=1)
        offset = placed(self.form.offset, places, n_classes, axis=0)
        return replace(self, form=replace(self.form, weights=weights, offset=offset))

    def tables(self, class_weights: Floats) -> list[TermTable]:
        listed = telling_words(self.form)
        names = self.form.ngrams.words(listed)
        evidence = self.form.weights[listed] / np.sqrt(self.typical_n)
        return [TermTable(self.terms[0], "text", self.importance, names, evidence=evidence)]
