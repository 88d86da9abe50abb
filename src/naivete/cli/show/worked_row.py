"""Bayes' rule for one row, written out as on paper."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from naivete.arrays import Floats
from naivete.cli.terminal import note, print_table, say
from naivete.core.data.arrow import as_text
from naivete.core.data.blocks import Name
from naivete.core.data.categories import UNSEEN
from naivete.core.data.table import Table
from naivete.core.model import Model
from naivete.core.table_model import TableModel
from naivete.core.values.names import Names
from naivete.errors import InputError
from naivete.terms.text.reasons import written_words
from naivete.wording import listing, quote, shortened

# With no smoothing, only a value that a class never had gets a log-likelihood under this.
_NEVER_SEEN = -200


def work_out(model: Model, assignments: Sequence[str], class_limit: int | None) -> None:
    """Print prior x likelihood / evidence for the row with these COL=VALUE cells."""
    if not isinstance(model, TableModel):
        raise InputError("--row is for models of tables or text. Use predict --explain for images.")
    given = _parse(assignments, model)
    cells = [_cell(model, name, given.get(name)) for name in model.schema.names]
    row = model.schema.align(Table(model.schema.names, 1, cells))
    is_tuned = model.method.is_tuned
    scores = model.explain(row).evidence[0] if is_tuned else model.term_scores(row)[0]
    if _is_unsmoothed(model):
        zeroed = np.where(scores < _NEVER_SEEN, -np.inf, scores)
        scores = zeroed if np.isfinite(model.base + zeroed.sum(axis=0)).any() else scores
    joint = model.base + scores.sum(axis=0)
    evidence = float(np.logaddexp.reduce(joint))
    classes = np.sort(np.argsort(-joint, kind="stable")[:class_limit])
    names = [as_text(model.labels[c]) for c in classes]

    factor = "{}" if is_tuned else "P({} | class)"
    if model.can("reject"):
        factor = "p-value of {}"
    lines = [("base" if is_tuned else "prior P(class)", model.base)]
    facts = [f"{name}={value}" for name, value in given.items()]
    for term, score in zip(model.terms, scores, strict=True):
        if term in given and term in model.schema.of_kind("text"):
            lines += _word_lines(model, row, term, score)
        elif term in given:
            lines.append(("x " + factor.format(f"{term}={shortened(given[term], 30)}"), score))
        elif score.any():
            title = shortened(term, 50)
            if term in model.schema.names:  # A blank here was telling in training.
                facts.append(title := f"{title} (missing)")
            lines.append((f"x {title}", score))
    lines.append(("= product", joint))
    print_table(["", *names], [[title, *map(_power, logs[classes])] for title, logs in lines])
    say()
    terms = " + ".join(map(_power, joint[classes]))
    if len(classes) < len(joint):
        terms += " + ..."
    say(f"evidence = {terms} = {_power(evidence)}")
    likelihoods = scores.sum(axis=0)
    condition = ", ".join(facts)
    for name, c in zip(names, classes, strict=True):
        say(
            f"P({name} | {condition if len(condition) <= 40 else 'row'}) = {_power(model.base[c])}"
            f" x {_power(likelihoods[c])} / {_power(evidence)} = {_power(joint[c] - evidence)}"
        )
    rule = " at the least expected cost" if model.decision.costs else ""
    say(f"prediction{rule}: {as_text(model.predict(row).tolist()[0])}", bold=True)


def _is_unsmoothed(model: Model) -> bool:
    """An alpha of 0 scores as a tiny one, but on paper a value that was never seen gives 0."""
    return not (model.can("reject") or np.any(model.method.smoothing))


def _word_lines(
    model: TableModel, row: Table, column: Name, score: Floats
) -> list[tuple[str, Floats]]:
    """Return a factor for each word or phrase. They multiply to the column's own `score`."""
    items = next(part for part in model.parts if column in part.terms).items(row)
    assert items is not None
    words, evidence = items.describe(np.arange(len(items.rows))), items.evidence
    text = row.strings(column)[0].as_py() or ""
    written = written_words(text)
    if unknown := [word for word in written if word not in words]:
        note(f"Left out the words that the model does not know: {listing(unknown, 30)}.")
    if model.method.is_tuned:
        # Only ratios between classes count, and `score` is centred on the median class.
        evidence = evidence - evidence.mean(axis=1, keepdims=True)
        evidence += score.mean() / max(1, len(words))
    elif _is_unsmoothed(model):
        evidence = np.where((evidence < _NEVER_SEEN) & np.isinf(score), -np.inf, evidence)
    places = {word: place for place, word in enumerate(written)}
    lines = []
    for i in sorted(range(len(words)), key=lambda i: places.get(words[i], len(places))):
        word, times = shortened(words[i], 30), written[words[i]]
        power = f"^{times}" if times > 1 else ""
        lines.append(
            (f"x {word}" if model.method.is_tuned else f"x P({word} | class){power}", evidence[i])
        )
    return lines


def _parse(assignments: Sequence[str], model: TableModel) -> dict[Name, str]:
    """Return each column's value. Names and values may both hold = and commas."""
    columns = model.schema.names
    names = Names([str(name) for name in columns], "column", "The model")

    def split(text: str) -> tuple[int, str] | None:
        signs = (place for place, mark in enumerate(text) if mark == "=")
        found = ((names.get(text[:place]), text[place + 1 :]) for place in signs)
        return next(((column, value) for column, value in found if column is not None), None)

    given: dict[Name, str] = {}
    for text in assignments:
        if "=" not in text and model.schema.of_kind("text"):
            given[model.schema.of_kind("text")[0]] = text
            continue
        if "=" not in text:
            raise InputError(f"--row {quote(text)} should look like {model.schema.names[0]}=VALUE.")
        pairs = [split(part) for part in text.split(",")]
        for pair in pairs if all(pairs) else [split(text)]:
            column, value = pair or (names.find(text.split("=")[0]), "")
            given[columns[column]] = value
    return given


def _cell(model: TableModel, name: Name, text: str | None) -> Any:
    known = model.known_categories(name)
    if known and known.code(model.schema.align_one({name: text})[name]) == UNSEEN:
        note(f"{quote(text)} is new to the model in column {quote(name)}.")
    return pa.array([text], pa.string())


def _power(log: float) -> str:
    """Spell exp(log), even where a float could not hold it."""
    if abs(log) < 700 or math.isinf(log):
        return f"{math.exp(log):.4g}"
    exponent, fraction = divmod(log / math.log(10), 1)
    return f"{10**fraction:.3f}e{exponent:+.0f}"
