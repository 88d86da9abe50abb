"""Train the default model of text."""

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.data.arrow import factorize, to_arrow
from naivete.core.data.labels import Labels
from naivete.parallel import map_items
from naivete.terms.text.blend import fit_blend
from naivete.terms.text.corpus import choose_ngrams, encode, ranks_in_class
from naivete.terms.text.refine import FOLDS, Candidates, Refiner
from naivete.terms.text.tokenizer import Texts, text_bytes
from naivete.terms.text.weights import NgramWeights

# The blend is fitted on this many held-out rows, or fewer if they make too many scores.
BLEND_ROWS = 30_000
BLEND_SCORES = 1_000_000
# A class with fewer distinct texts than this is a list of phrases, whose copies will come again.
VARIED_TEXTS = 50


def fit_text(
    texts: Texts, labels: Labels, rows: Array, alpha: float = 1.0
) -> tuple[NgramWeights, Floats]:
    """Return the weights, and the evidence (rows, k) for `rows` of models that did not see them.

    Memory grows with the texts, so they should be a bounded sample. Row weights must be above 0.
    """
    sample = np.flatnonzero(text_bytes(texts))
    places = np.full(len(texts), -1)
    places[sample] = np.arange(len(sample))
    inside = places[rows] >= 0
    class_weights = np.maximum(labels.class_weights, 1e-9 * labels.class_weights.sum())
    evidence = np.zeros((len(rows), labels.n_classes))
    form, evidence[inside] = _fit(
        texts if len(sample) == len(texts) else texts.take(sample),
        _normalised(labels.take(sample)),
        places[rows[inside]],
        np.log(class_weights / class_weights.sum()),
        alpha,
    )
    return form, evidence


def _normalised(labels: Labels) -> Labels:
    weights = labels.weights
    return (
        Labels(labels.classes, labels.codes, weights / weights.mean()) if len(weights) else labels
    )


def _fit(
    texts: Texts, labels: Labels, rows: Array, log_priors: Floats, alpha: float
) -> tuple[NgramWeights, Floats]:
    random, n_rows, n_classes = np.random.default_rng(0), len(labels.codes), labels.n_classes
    ranks = ranks_in_class(labels.codes, random)
    ngrams = choose_ngrams(texts, ranks, n_classes)
    if not len(ngrams) or np.count_nonzero(labels.class_weights) < 2:
        nothing = np.zeros((0, n_classes))
        form = NgramWeights(ngrams.take(np.empty(0, np.intp)), nothing, np.zeros(n_classes))
        return form, np.zeros((len(rows), n_classes))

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
    shares, offsets = fit_blend(held_out.take(useful, 2), labels.take(checked[useful]), log_priors)
    evidence = np.tensordot(held_out, shares.astype(np.float32), (0, 0)).T + offsets
    evidence *= refiner.informed[:, np.newaxis]
    weights = np.stack([candidate.weights @ shares for candidate in candidates], axis=1)
    offsets += [candidate.biases @ shares for candidate in candidates]
    typical_n = max(1.0, float(np.median(np.diff(corpus.bounds))))
    return NgramWeights(ngrams, weights, offsets, typical_n), evidence[places[n_blended:]]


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
