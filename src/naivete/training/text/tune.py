"""Tune a column of text: choose n-grams, refine their weights, and stack the candidates."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from naivete.arrays import Array, Floats
from naivete.core.batch import Batch
from naivete.core.data.blocks import Name
from naivete.core.data.labels import Labels, text_keys
from naivete.core.data.table import Table
from naivete.core.part import importance
from naivete.parallel import map_items
from naivete.terms.text.memory import Memory
from naivete.terms.text.scoring import NgramWeights
from naivete.terms.text.terms import NgramPart, TextEncoder
from naivete.terms.text.tokenizer import BYTE_COST, Texts, text_bytes
from naivete.terms.text.vocabulary import Vocabulary
from naivete.training.config import Config
from naivete.training.distinct import deal, find_distinct
from naivete.training.sampled_softmax import every_class
from naivete.training.stacker import FIXED, Penalty, Stacker, Weights, leads_of
from naivete.training.targets import Targets
from naivete.training.text.corpus import Corpus, choose_ngrams, encode, ranks_in_class
from naivete.training.text.refine import FOLDS, Candidates, Refiner

# The blend is fitted on this many held-out rows, or fewer if they make too many scores.
BLEND_ROWS = 30_000
BLEND_SCORES = 1_000_000
# The stack starts as naive Bayes.
START = np.array([0.5, 0.5, 0.0, 0.0])
ROUNDS = 40
# Unlabelled texts: the fewest that are used, and the most, as rows and as bytes by classes.
MIN_UNLABELED = 10
MAX_GUESSES = 4_000_000
UNLABELED_SIZE = 200_000_000


class _Settings(NamedTuple):
    alpha: float
    seed: int
    # The part of the log priors that a column takes back if it has proved nothing.
    prior_doubt: float
    config: Config


def tune_texts(
    batch: Batch,
    columns: Sequence[Name],
    rows: Array,
    alpha: float,
    config: Config,
    seed: int,
    unlabeled: Table | None = None,
) -> list[tuple[NgramPart, Floats]]:
    """Return each part, and the evidence (rows, k) for `rows` of models that did not see them.

    Memory grows with the texts, so they should be a bounded sample. Row weights must be above 0.
    """

    # A few rows prove their priors no more than their weights, and must not be outvoted by them.
    n_rows = max(len(batch), batch.weights.sum())
    prior_doubt = min(1, config.min_stacked_rows / n_rows) ** 2 / max(1, len(columns))

    if len(columns) > 1:
        config = replace(config, text_doubt=config.shared_text_doubt)

    def tune(column: Name) -> tuple[NgramPart, Floats]:
        others = None
        if unlabeled is not None:
            others = _varied(unlabeled.strings(column), batch.labels.n_classes)
        return _tune_column(
            batch, column, others, rows, _Settings(alpha, seed, prior_doubt, config)
        )

    # With more classes, each column has work for all threads.
    work = sum(batch.data.strings(column).nbytes for column in columns) * BYTE_COST
    return map_items(tune, columns, work if batch.labels.n_classes == 2 else 0)


def _varied(texts: Texts, n_classes: int) -> Texts | None:
    """Return as many distinct texts as EM can afford, in an order that their content decides."""
    rows, sizes = np.unique(text_keys(texts), return_index=True)[1], text_bytes(texts)
    rows = rows[sizes[rows] > 0][: MAX_GUESSES // n_classes]
    rows = rows[sizes[rows].cumsum() <= UNLABELED_SIZE / (n_classes + 4)]
    return texts.take(rows) if len(rows) >= MIN_UNLABELED else None


def _tune_column(
    batch: Batch,
    column: Name,
    unlabeled: Texts | None,
    rows: Array,
    settings: _Settings,
) -> tuple[NgramPart, Floats]:
    texts, labels = batch.data.strings(column), batch.labels
    filled, places = np.flatnonzero(text_bytes(texts)), np.full(len(texts), -1)
    dealt = Targets(labels.codes[:0], np.empty(0), labels.n_classes)
    if len(filled):
        keys, random = text_keys(texts)[filled], np.random.default_rng(settings.seed)
        distinct = find_distinct([keys], labels.take(filled), is_varied=True)
        order, dealt = deal(distinct, keys[distinct.rows], distinct.labels.groups, FOLDS, random)
        places[filled] = np.unique(order, return_index=True)[1][distinct.places]
        filled = filled[distinct.rows[order]]
    inside = places[rows] >= 0
    class_weights = np.maximum(labels.class_weights, 1e-9 * labels.class_weights.sum())
    log_priors = np.log(class_weights / class_weights.sum())
    evidence = np.zeros((len(rows), labels.n_classes))
    texts, own = texts.take(filled), Labels(labels.classes, dealt.labels, dealt.weights)
    surveyed, ranks = texts, ranks_in_class(own.codes)
    if unlabeled is not None:
        surveyed = pa.chunked_array([*texts.chunks, *unlabeled.cast(texts.type).chunks])
        ranks = np.append(ranks, np.full(len(unlabeled), len(ranks)))
    ngrams, marks = choose_ngrams(surveyed, ranks, own.n_classes)
    corpus, others = encode(texts, ngrams), None if unlabeled is None else encode(unlabeled, ngrams)
    if len(ngrams) and np.count_nonzero(own.class_weights) > 1:
        asked = places[rows[inside]]
        form, evidence[inside] = _fit(ngrams, corpus, others, dealt, asked, log_priors, settings)
    else:
        form = NgramWeights(ngrams, np.zeros((len(ngrams), own.n_classes)), np.zeros(own.n_classes))
    counts, typical_n = corpus.counts(own), np.median(np.diff(corpus.bounds)) if len(texts) else 1
    memory = Memory.of(counts, marks, float(dealt.weights.sum()), float(np.median(batch.weights)))
    rank = importance(evidence, np.ones(len(rows)), labels.class_weights)
    return NgramPart(TextEncoder(column), form, rank, max(1.0, float(typical_n)), memory), evidence


def _fit(
    ngrams: Vocabulary,
    corpus: Corpus,
    unlabeled: Corpus | None,
    dealt: Targets,
    rows: Array,
    log_priors: Floats,
    settings: _Settings,
) -> tuple[NgramWeights, Floats]:
    alpha, _, prior_doubt, config = settings
    n_rows, n_classes = len(dealt), dealt.n_classes
    labels = Labels(np.arange(n_classes), dealt.labels, dealt.weights)
    n_blended = min(n_rows, BLEND_ROWS, BLEND_SCORES // n_classes)
    checked, places = np.unique(np.append(np.arange(n_blended), rows), return_inverse=True)
    given = None if unlabeled is None else unlabeled.ids
    refiner = Refiner(corpus, labels, dealt.folds, checked, alpha, given)
    candidates = _candidates(refiner, n_classes, len(corpus.ids))
    if unlabeled is not None:
        from naivete.training.text.unlabeled import em_candidates  # SciPy is slow to import.

        more = em_candidates(corpus, labels, dealt.folds, checked, unlabeled, config)
        pairs = zip(candidates, more, strict=True)
        candidates = [Candidates(*map(np.hstack, zip(*pair, strict=True))) for pair in pairs]
    held_out = np.stack([candidate.held_out.T for candidate in candidates], axis=1)

    # A class's only row is bound to be missed when it is held out, which says nothing of the blend.
    is_fair = refiner.informed & (np.bincount(labels.codes) > 1)[labels.codes[checked]]
    useful = places[:n_blended][is_fair[places[:n_blended]]]
    shares, offsets, proven = _stack(
        held_out.take(useful, 2), labels.take(checked[useful]), log_priors, config
    )
    offsets -= (
        prior_doubt * (1 - proven) * (1 - config.text_unproven) * (log_priors - log_priors.mean())
    )
    evidence = np.tensordot(held_out, shares.astype(np.float32), (0, 0)).T + offsets
    evidence *= refiner.informed[:, np.newaxis]
    weights = np.stack([candidate.weights @ shares for candidate in candidates], axis=1)
    offsets += [candidate.biases @ shares for candidate in candidates]
    return NgramWeights(ngrams, weights, offsets), evidence[places[n_blended:]]


def _stack(
    scores: Array, labels: Labels, log_priors: Floats, config: Config
) -> tuple[Floats, Floats, float]:
    """Return the shares of held-out `scores[candidate, class, row]`, and the classes' offsets.

    Both shrink if they gain little more than luck would. The last value is the part that is left.
    """
    centre, weights = np.append(START, config.em_trust)[: len(scores)], labels.weights
    # Faint weights still choose a class, and cost next to nothing if they are wrong.
    faint = centre * config.text_unproven / max(1, weights.sum() / config.min_stacked_rows)
    if not len(weights):
        return faint, np.zeros(labels.n_classes), 0.0
    sample = every_class(Targets(labels.codes, weights, labels.n_classes), np.arange(len(weights)))
    # The candidates know the class sizes too, so one term takes the prior back out.
    sizes = log_priors - log_priors.mean()
    evidence = leads_of(sample, [*scores, sizes[:, np.newaxis].repeat(len(weights), axis=1)])
    ridges = np.where((START > 0) | config.text_refinement, config.text_ridges, FIXED)
    penalties = {
        "candidates": Penalty(np.append(ridges, config.em_ridge)[: len(scores)], centre=centre),
        "sizes": Penalty(config.text_prior_ridge, lowest=-np.inf),
    }
    start = Weights.none(labels.n_classes).extended("candidates", centre).extended("sizes", [0.0])
    stacker = Stacker(evidence, sample, np.exp(log_priors), config.text_doubt)
    found = stacker.fit(start, penalties, config.text_offset_ridge, ROUNDS)
    gain = -float(weights @ log_priors[labels.codes]) - stacker.loss
    proven = 1 - config.text_luck / max(gain, config.text_luck)
    shares = proven * found["candidates"] + (1 - proven) * faint
    return shares, proven * (found["sizes"] * sizes + found.offsets), proven


def _candidates(refiner: Refiner, n_classes: int, n_entries: int) -> list[Candidates]:
    if n_classes > 2:
        return map_items(refiner.against_rest, range(n_classes), 10 * n_entries * n_classes)
    second = refiner.against_rest(1)
    return [Candidates(*(part * half for part in second)) for half in (-0.5, 0.5)]
