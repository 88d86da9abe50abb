"""A text column as a term of the plain model or of the default model."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.data.arrow import as_text, is_missing
from naivete.core.data.blocks import Block, Lazy, Name
from naivete.core.data.labels import Labels
from naivete.core.data.table import Table
from naivete.core.statistics.fold import placed
from naivete.models.part import Items, Part, TermTable, importance
from naivete.records import record, require
from naivete.terms.text.counts import WordCounts, count_words
from naivete.terms.text.multinomial import Multinomial
from naivete.terms.text.reasons import telling_words, word_evidence
from naivete.terms.text.scoring import TextForm, WordWeights
from naivete.terms.text.tokenizer import BYTE_COST, cut_tiles
from naivete.terms.text.training import fit_text
from naivete.terms.text.weights import NgramWeights


@dataclass
class TextPart(Part):
    source: WordWeights
    name: Name
    make_table: Callable[[], TermTable]

    def __post_init__(self) -> None:
        self.form, self.terms = TextForm(self.source), [self.name]

    def block(self, data: Table) -> Block:
        texts = data.strings(self.name)

        def cut(start: int, stop: int) -> Any:
            return cut_tiles(texts[start:stop])

        return Lazy(cut, len(texts), 1, BYTE_COST * texts.nbytes / max(1, len(texts)), 1 << 16)

    def block_one(self, row: Mapping[Name, Any]) -> Block:
        text = row[self.name]
        if type(text) is not str:
            text = "" if is_missing(text) else as_text(text)
        tiles: Any = cut_tiles(text)
        return Lazy(lambda start, stop: tiles, 1, 1, 1, 1)

    def items(self, data: Table) -> Items:
        names, (rows, ids, evidence) = word_evidence(self.source, data.strings(self.name))
        return Items(rows, evidence, lambda items: names.words(ids[items]))

    def tables(self) -> list[TermTable]:
        return [self.make_table()]


@record("word-summary")
class WordSummary:
    """The plain model's statistics for one text column."""

    name: Name
    counts: WordCounts

    def __post_init__(self) -> None:
        require(isinstance(self.counts, WordCounts), "it lacks word counts")

    @classmethod
    def of(cls, table: Table, name: Name, labels: Labels) -> "WordSummary":
        return cls(name, count_words(table.strings(name), labels))

    @property
    def group(self) -> tuple[Name, ...]:
        return ("text", self.name)

    def with_classes(self, places: Array, n_classes: int) -> "WordSummary":
        return WordSummary(self.name, self.counts.with_classes(places, n_classes))

    def merge(self, other: "WordSummary") -> "WordSummary":
        return WordSummary(self.name, self.counts.merge(other.counts))

    def subtract(self, other: "WordSummary") -> "WordSummary":
        return WordSummary(self.name, self.counts.subtract(other.counts))

    def parts(self, alpha: float, class_weights: Floats) -> list[Part]:
        form = Multinomial(self.counts, alpha)

        def table() -> TermTable:
            (words, logs), counts, listed = (
                form.word_table(),
                self.counts.counts,
                telling_words(form),
            )
            per_row = counts.sum() / class_weights.sum()
            rank = float(per_row * importance(logs, counts.sum(axis=1), class_weights))
            logs, names = logs[listed], words.words(listed)
            return TermTable(self.name, "text", rank, names, counts[listed], np.exp(logs), logs)

        return [TextPart(form, self.name, table)]


@record("text-term")
class TextTerm:
    """The default model's weights for one text column, with their `importance` in training."""

    name: Name
    form: NgramWeights
    importance: float

    def __post_init__(self) -> None:
        require(isinstance(self.form, NgramWeights), "it lacks n-gram weights")

    @classmethod
    def learn(
        cls, table: Table, name: Name, labels: Labels, rows: Array, alpha: float
    ) -> tuple["TextTerm", Floats]:
        """Return the term, and its calibrated, held-out evidence (rows, k) for `rows`."""
        form, evidence = fit_text(table.strings(name), labels, rows, alpha)
        rank = importance(evidence, np.ones(len(rows)), labels.class_weights)
        return cls(name, form, rank), evidence

    def scaled(self, factors: Floats | float) -> "TextTerm":
        """Return the term with its evidence multiplied by a factor, or by one for each class."""
        form = replace(
            self.form, weights=self.form.weights * factors, offset=self.form.offset * factors
        )
        return TextTerm(self.name, form, self.importance * float(np.mean(factors)))

    def with_classes(self, places: Array, n_classes: int) -> "TextTerm":
        """Return the term with class i at `places[i]`, and no evidence for the other classes."""
        weights = placed(self.form.weights, places, n_classes, axis=1)
        offset = placed(self.form.offset, places, n_classes, axis=0)
        return replace(self, form=replace(self.form, weights=weights, offset=offset))

    def part(self) -> Part:
        def table() -> TermTable:
            listed = telling_words(self.form)
            names = self.form.ngrams.words(listed)
            evidence = self.form.weights[listed] / np.sqrt(self.form.typical_n)
            return TermTable(self.name, "text", self.importance, names, evidence=evidence)

        return TextPart(self.form, self.name, table)
