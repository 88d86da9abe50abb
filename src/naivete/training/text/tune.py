"""Tune a column of text: choose n-grams, refine their weights, and stack the candidates."""

from collections.abc import Sequence

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.batch import Batch
from naivete.core.data.blocks import Name
from naivete.core.data.labels import Labels, text_keys
from naivete.core.part import importance
from naivete.parallel import map_items
from naivete.terms.text.memory import Memory, Progress
from naivete.terms.text.scoring import NgramWeights
from naivete.terms.text.terms import NgramPart, TextEncoder
from naivete.terms.text.tokenizer import BYTE_COST, text_bytes
from naivete.terms.text.vocabulary import Vocabulary
from naivete.training.config import Config
from naivete.training.distinct import deal, find_distinct
from naivete.training.sampled_softmax import every_class
from naivete.training.stacker import FIXED, Penalty, Stacker, Weights, evidence_of
from naivete.training.targets import Targets
from naivete.training.text.corpus import Corpus, choose_ngrams, encode, ranks_in_class
from naivete.training.text.refine import FOLDS, Candidates, Refiner

# The blend is fitted on this many held-out rows, or fewer if they make too many scores.
BLEND_ROWS = 30_000
BLEND_SCORES = 1_000_000
# The stack starts as naive Bayes, and stays so with too few rows to learn from.
START = np.array([0.5, 0.5, 0.0, 0.0])
ROUNDS = 40


def tune_texts(
    batch: Batch, columns: Sequence[Name], rows: Array, alpha: float, config: Config, seed: int
) -> list[tuple[NgramPart, Floats]]:
    """Return each part, and the evidence (rows, k) for `rows` of models that did not see them.

    Memory grows with the texts, so they should be a bounded sample. Row weights must be above 0.
    """

    def tune(column: Name) -> tuple[NgramPart, Floats]:
        return _tune_column(batch, column, rows, alpha, config, np.random.default_rng(seed))

    # With more classes, each column has work for all threads.
    work = sum(batch.data.strings(column).nbytes for column in columns) * BYTE_COST
    return map_items(tune, columns, work if batch.labels.n_classes == 2 else 0)


def _tune_column(
    batch: Batch,
    column: Name,
    rows: Array,
    alpha: float,
    config: Config,
    random: np.random.Generator,
) -> tuple[NgramPart, Floats]:
    texts, labels = batch.data.strings(column), batch.labels
    filled, places = np.flatnonzero(text_bytes(texts)), np.full(len(texts), -1)
    dealt = Targets(labels.codes[:0], np.empty(0), labels.n_classes)
    if len(filled):
        keys = text_keys(texts)[filled]
        distinct = find_distinct([keys], labels.take(filled), is_varied=True)
        order, dealt = deal(distinct, keys[distinct.rows], distinct.labels.groups, FOLDS, random)
        places[filled] = np.unique(order, return_index=True)[1][distinct.places]
        filled = filled[distinct.rows[order]]
    inside = places[rows] >= 0
    class_weights = np.maximum(labels.class_weights, 1e-9 * labels.class_weights.sum())
    log_priors = np.log(class_weights / class_weights.sum())
    evidence = np.zeros((len(rows), labels.n_classes))
    texts, own = texts.take(filled), Labels(labels.classes, dealt.labels, dealt.weights)
    ngrams, marks = choose_ngrams(texts, ranks_in_class(own.codes), own.n_classes)
    corpus = encode(texts, ngrams)
    if len(ngrams) and np.count_nonzero(own.class_weights) > 1:
        asked = places[rows[inside]]
        form, evidence[inside] = _fit(ngrams, corpus, dealt, asked, log_priors, alpha, config)
    else:
        form = NgramWeights(ngrams, np.zeros((len(ngrams), own.n_classes)), np.zeros(own.n_classes))
    counts, typical_n = corpus.counts(own), np.median(np.diff(corpus.bounds)) if len(texts) else 1
    totals, unit = counts.sum(axis=0), float(np.median(batch.weights))
    progress = Progress(
        float(dealt.weights.sum()), unit, totals, totals / max(totals.sum(), 1e-300)
    )
    memory = Memory(counts.astype(np.float32), marks, progress)
    rank = importance(evidence, np.ones(len(rows)), labels.class_weights)
    return NgramPart(TextEncoder(column), form, rank, max(1.0, float(typical_n)), memory), evidence


def _fit(
    ngrams: Vocabulary,
    corpus: Corpus,
    dealt: Targets,
    rows: Array,
    log_priors: Floats,
    alpha: float,
    config: Config,
) -> tuple[NgramWeights, Floats]:
    n_rows, n_classes = len(dealt), dealt.n_classes
    labels = Labels(np.arange(n_classes), dealt.labels, dealt.weights)
    n_blended = min(n_rows, BLEND_ROWS, BLEND_SCORES // n_classes)
    checked, places = np.unique(np.append(np.arange(n_blended), rows), return_inverse=True)
    refiner = Refiner(corpus, labels, dealt.folds, checked, alpha)
    candidates = _candidates(refiner, n_classes, len(corpus.ids))
    held_out = np.stack([candidate.held_out.T for candidate in candidates], axis=1)

    # A class's only row is bound to be missed when it is held out, which says nothing of the blend.
    is_fair = refiner.informed & (np.bincount(labels.codes) > 1)[labels.codes[checked]]
    useful = places[:n_blended][is_fair[places[:n_blended]]]
    shares, offsets = _stack(
        held_out.take(useful, 2), labels.take(checked[useful]), log_priors, config
    )
    evidence = np.tensordot(held_out, shares.astype(np.float32), (0, 0)).T + offsets
    evidence *= refiner.informed[:, np.newaxis]
    weights = np.stack([candidate.weights @ shares for candidate in candidates], axis=1)
    offsets += [candidate.biases @ shares for candidate in candidates]
    return NgramWeights(ngrams, weights, offsets), evidence[places[n_blended:]]


def _stack(
    scores: Array, labels: Labels, log_priors: Floats, config: Config
) -> tuple[Floats, Floats]:
    """Return the shares of held-out `scores[candidate, class, row]`, and the classes' offsets."""
    if labels.class_weights.sum() < config.min_stacked_rows:
        return START, np.zeros(labels.n_classes)
    weights = labels.weights
    sample = every_class(Targets(labels.codes, weights, labels.n_classes), np.arange(len(weights)))
    # The candidates know the class sizes too, so one term takes the prior back out.
    sizes = log_priors - log_priors.mean()
    evidence = evidence_of(sample, [*scores, sizes[:, np.newaxis].repeat(len(weights), axis=1)])
    ridges = np.where((START > 0) | config.text_refinement, config.text_ridges, FIXED)
    penalties = {
        "candidates": Penalty(ridges, centre=START),
        "sizes": Penalty(config.text_prior_ridge, lowest=-np.inf),
    }
    start = Weights.none(labels.n_classes).extended("candidates", START).extended("sizes", [0.0])
    stacker = Stacker(evidence, sample, np.exp(log_priors))
    found = stacker.fit(start, penalties, config.text_offset_ridge, ROUNDS, weights.sum())
    return found.shared[found.place("candidates")], found.of("sizes")[0] * sizes + found.offsets


def _candidates(refiner: Refiner, n_classes: int, n_entries: int) -> list[Candidates]:
    if n_classes > 2:
        return map_items(refiner.against_rest, range(n_classes), 10 * n_entries * n_classes)
    second = refiner.against_rest(1)
    return [Candidates(*(part * half for part in second)) for half in (-0.5, 0.5)]
