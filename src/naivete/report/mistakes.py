"""The report's cards of mistakes: reasons, texts tinted by their words' evidence, and pictures."""

import re
import unicodedata
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from naivete.core.data.blocks import Name
from naivete.core.explanation import Reason
from naivete.core.model import Model
from naivete.core.palette import SPARE, Palette
from naivete.evaluation.mistakes import Mistake
from naivete.evaluation.result import Evaluation
from naivete.report import pictures
from naivete.terms.text.terms import TextPart
from naivete.terms.text.tokenizer import folded
from naivete.training.methods.images import ImageModel
from naivete.wording import shortened

MAX_ROWS, MAX_PICTURES = 8, 24
MAX_TEXT = 600
# From Thai on, many scripts put no space between words.
FIRST_UNSPACED = "\u0e00"
LETTER = r"[^\W_]"


class Run(NamedTuple):
    """`tint` is from -1, wholly for the true class, to 1, wholly for the predicted one."""

    text: str
    tint: float


class MistakeCard(NamedTuple):
    mistake: Mistake
    title: str
    reasons: list[Reason]
    texts: dict[Name, list[Run]]
    pictures: list[str]
    # Of what spoke for the predicted class, and for the true one.
    colours: tuple[str, str]
    # How many rows of the true class were given the predicted one.
    alike: float


def mistake_cards(result: Evaluation) -> list[MistakeCard]:
    has_pictures, palette = isinstance(result.model, ImageModel), Palette.of(result.model)

    def card(mistake: Mistake) -> MistakeCard:
        title, classes = result.row_name(mistake.row), (mistake.predicted, mistake.actual)
        wrong, right = SPARE[:2] if palette.is_partial else map(palette.colour_of, classes)
        predicted, actual = map(result.classes.index, classes)
        rest = (wrong, right), result.confusion[actual, predicted] / result.passes
        if has_pictures:
            drawn = pictures.mistake_pictures(mistake, wrong, right)
            return MistakeCard(mistake, title, [], {}, drawn, *rest)
        texts = tinted_texts(mistake.model, mistake.data, *classes)
        return MistakeCard(mistake, title, mistake.reasons(), texts, [], *rest)

    return list(map(card, result.varied_mistakes(MAX_PICTURES if has_pictures else MAX_ROWS)))


def tinted_texts(model: Model, data: Any, predicted: Any, other: Any) -> dict[Name, list[Run]]:
    """Return each text in the row, unless it is empty."""
    texts, row = {}, model.prepare(data)
    parts = {part.encoder.column: part for part in model.parts if isinstance(part, TextPart)}
    for column in filter(parts.__contains__, row.names):
        whole = row.strings(column)[0].as_py() or ""
        start = unicodedata.normalize("NFC", whole[: 10 * MAX_TEXT])
        if text := shortened(" ".join(start.split()), MAX_TEXT):
            items = parts[column].items(row)
            words, evidence = items.describe(np.arange(len(items.rows))), items.evidence
            known = other in model.labels
            rival = evidence[:, model.labels.index(other)] if known else evidence.mean(1)
            strengths = evidence[:, model.labels.index(predicted)] - rival
            texts[column] = tint(text, dict(zip(words, strengths.tolist(), strict=True)))
    return texts


def tint(text: str, strengths: dict[str, float]) -> list[Run]:
    """Share each word's or phrase's strength among the places where it occurs."""
    spellings = {letter: folded(letter) for letter in set(text)} | {" ": " "}
    read = "".join(spellings[letter] for letter in text)
    # Where in `text` each character of `read` came from.
    sources = np.repeat(np.arange(len(text)), [len(spellings[letter]) for letter in text])
    sums = np.zeros(len(text))
    for phrase, strength in strengths.items():
        pieces = phrase.split()
        if pieces and all(piece in read for piece in pieces):
            matches = list(re.finditer(_pattern(pieces), read))
            for match in matches:
                for piece in range(1, len(pieces) + 1):
                    letters = sources[slice(*match.span(piece))]
                    sums[letters] += strength / len(matches) / len(pieces)
    tints = (sums / (np.abs(sums).max() or 1.0)).round(2).tolist()
    runs = groupby(zip(text, tints, strict=True), key=lambda pair: pair[1])
    return [Run("".join(letter for letter, _ in run), shade) for shade, run in runs]


def _pattern(pieces: list[str]) -> str:
    before = f"(?<!{LETTER})" if _is_spaced(pieces[0][0]) else ""
    after = f"(?!{LETTER})" if _is_spaced(pieces[-1][-1]) else ""
    return before + r"\W*?".join(f"({re.escape(piece)})" for piece in pieces) + after


def _is_spaced(letter: str) -> bool:
    return letter.isalnum() and letter < FIRST_UNSPACED
