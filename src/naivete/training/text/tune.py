"""Tune a column of text: choose n-grams, refine their weights, and stack the candidates."""

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.batch import Batch
from naivete.core.data.arrow import factorize, to_arrow
from naivete.core.data.blocks import Name
from naivete.core.data.labels import Labels
from naivete.core.part import importance
from naivete.parallel import map_items
from naivete.terms.text.scoring import NgramWeights
from naivete.terms.text.terms import NgramPart, TextEncoder
from naivete.terms.text.tokenizer import Texts, text_bytes
from naivete.training.config import Config
from naivete.training.sampled_softmax import every_class
from naivete.training.stacker import FIXED, Penalty, Stacker, Weights, evidence_of
from naivete.training.targets import Targets
from naivete.training.text.corpus import choose_ngrams, encode, ranks_in_class
from naivete.training.text.refine import FOLDS, Candidates, Refiner

# The blend is fitted on this many held-out rows, or fewer if they make too many scores.
BLEND_ROWS = 30_000
BLEND_SCORES = 1_000_000
# A class with fewer distinct texts than this is a list of phrases, whose copies will come again.
VARIED_TEXTS = 50
# The stack starts as naive Bayes, and stays so with too few rows to learn from.
START = np.array([0.5, 0.5, 0.0, 0.0])
ROUNDS = 40


def tune_text(
    batch: Batch, column: Name, rows: Array, alpha: float, config: Config
) -> tuple[NgramPart, Floats]:
    """Return the part, and the evidence (rows, k) for `rows` of models that did not see them.

    Memory grows with the texts, so they should be a bounded sample. Row weights must be above 0.
    """
    texts, labels = batch.data.strings(column), batch.labels
    sample = np.flatnonzero(text_bytes(texts))
    places = np.full(len(texts), -1)
    places[sample] = np.arange(len(sample))
    inside = places[rows] >= 0
    class_weights = np.maximum(labels.class_weights, 1e-9 * labels.class_weights.sum())
    evidence = np.zeros((len(rows), labels.n_classes))
    form, typical_n, evidence[inside] = _fit(
        texts if len(sample) == len(texts) else texts.take(sample),
        _normalised(labels.take(sample)),
        places[rows[inside]],
        np.log(class_weights / class_weights.sum()),
        alpha,
        config,
    )
    rank = importance(evidence, np.ones(len(rows)), labels.class_weights)
    return NgramPart(TextEncoder(column), form, rank, typical_n), evidence


def _normalised(labels: Labels) -> Labels:
    weights = labels.weights
    return (
        Labels(labels.classes, labels.codes, weights / weights.mean()) if len(weights) else labels
    )


def _fit(
    texts: Texts, labels: Labels, rows: Array, log_priors: Floats, alpha: float, config: Config
) -> tuple[NgramWeights, float, Floats]:
    random, n_rows, n_classes = np.random.default_rng(0), len(labels.codes), labels.n_classes
    ranks = ranks_in_class(labels.codes, random)
    ngrams = choose_ngrams(texts, ranks, n_classes)
    if not len(ngrams) or np.count_nonzero(labels.class_weights) < 2:
        nothing = np.zeros((0, n_classes))
        form = NgramWeights(ngrams.take(np.empty(0, np.intp)), nothing, np.zeros(n_classes))
        return form, 1.0, np.zeros((len(rows), n_classes))

    n_blended = min(n_rows, BLEND_ROWS, BLEND_SCORES // n_classes)
    blended = random.choice(n_rows, n_blended, replace=False)
    checked, places = np.unique(np.concatenate((blended, rows)), return_inverse=True)
    folds = ((ranks + labels.codes) % FOLDS)[_originals(texts, labels)]
    corpus = encode(texts, ngrams)
    refiner = Refiner(corpus, labels, folds, checked, alpha)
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
    typical_n = max(1.0, float(np.median(np.diff(corpus.bounds))))
    return NgramWeights(ngrams, weights, offsets), typical_n, evidence[places[n_blended:]]


def _stack(
    scores: Array, labels: Labels, log_priors: Floats, config: Config
) -> tuple[Floats, Floats]:
    """Return the shares of held-out `scores[candidate, class, row]`, and the classes' offsets."""
    if len(labels.codes) < config.min_stacked_rows:
        return START, np.zeros(labels.n_classes)
    weights = labels.weights if len(labels.weights) else np.ones(len(labels.codes))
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


def _originals(texts: Texts, labels: Labels) -> Array:
    """Return each row's first copy, to be held out with it: a copy left in gives it away."""
    places = factorize(to_arrow(texts))[1]
    rows = np.arange(len(places))
    first = np.empty(len(places), np.intp)
    first[places[::-1]] = rows[::-1]
    is_original = first[places] == rows
    variety = np.bincount(labels.codes, is_original, labels.n_classes)
    return np.where(variety[labels.codes] >= VARIED_TEXTS, first[places], rows)


def _candidates(refiner: Refiner, n_classes: int, n_entries: int) -> list[Candidates]:
    if n_classes > 2:
        return map_items(refiner.against_rest, range(n_classes), 10 * n_entries * n_classes)
    second = refiner.against_rest(1)
    return [Candidates(*(part * half for part in second)) for half in (-0.5, 0.5)]
