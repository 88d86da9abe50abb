"""Naive Bayes weights from unlabelled texts too, by expectation-maximisation (Nigam et al. 2000).

They are one more candidate for the stack, so the labelled rows decide how far to trust them.
"""

import numpy as np
from scipy.sparse import csr_array

from naivete.arrays import Array
from naivete.core.data.labels import Labels
from naivete.parallel import map_items
from naivete.training.config import Config
from naivete.training.em import balanced_guesses
from naivete.training.text.corpus import Corpus
from naivete.training.text.refine import FOLDS, Candidates

# An n-gram of fewer texts cannot carry a class from some to others.
MIN_TEXTS = 3


def em_candidates(
    labeled: Corpus, labels: Labels, folds: Array, checked: Array, others: Corpus, config: Config
) -> list[Candidates]:
    """Return the candidate of each class, with scores of the `checked` rows by the other folds."""
    own, unlabeled = _matrix(labeled), _matrix(others)
    n_texts = np.bincount(np.append(own.indices, unlabeled.indices), minlength=own.shape[1])
    used = np.flatnonzero(n_texts >= MIN_TEXTS)
    n_texts, n_rows = n_texts[used], own.shape[0] + unlabeled.shape[0]
    # Common words show a text's style more than its class, and would lead the clusters astray.
    rarities = (np.log1p(n_rows / n_texts) ** config.em_rarity).astype(np.float32)
    own, unlabeled = own[:, used], unlabeled[:, used]
    truth = np.zeros((len(folds), labels.n_classes), np.float32)
    truth[np.arange(len(folds)), labels.codes] = labels.weights

    def fit(fold: int) -> tuple[Array, Array]:
        known = truth * (folds != fold)[:, np.newaxis]
        return _maximised(own, known, unlabeled, n_texts, rarities, config)

    work = config.em_rounds * unlabeled.nnz * labels.n_classes
    *members, (kept, biases) = map_items(fit, range(FOLDS + 1), work)
    held_out = np.zeros((len(checked), labels.n_classes), np.float32)
    for fold, (table, offsets) in enumerate(members):
        places = np.flatnonzero(folds[checked] == fold)
        held_out[places] = own[checked[places]] @ table + offsets
    weights = np.zeros((labeled.n_ngrams, labels.n_classes), np.float32)
    weights[used] = kept
    return [
        Candidates(weights[:, [code]], biases[[code]], held_out[:, [code]])
        for code in range(labels.n_classes)
    ]


def _matrix(corpus: Corpus) -> csr_array:
    """Return the texts as the model scores them, with each n-gram over the root of their number."""
    lengths = np.diff(corpus.bounds)
    values = np.repeat(np.maximum(lengths, 1) ** -0.5, lengths).astype(np.float32)
    shape = len(lengths), corpus.n_ngrams
    matrix = csr_array((values, corpus.ids.astype(np.int32), corpus.bounds), shape)
    matrix.sum_duplicates()
    return matrix


def _maximised(
    own: csr_array,
    truth: Array,
    unlabeled: csr_array,
    n_texts: Array,
    rarities: Array,
    config: Config,
) -> tuple[Array, Array]:
    """Return weights and biases whose scores of the unlabelled texts have mean 0 and variance 1."""
    priors = truth.sum(axis=0) + config.em_prior
    priors /= priors.sum()
    background = (n_texts / max(1, n_texts.sum())).astype(np.float32)[:, np.newaxis]
    given = counts = own.T @ truth
    share = min(1.0, config.em_weight * float(truth.sum()) / unlabeled.shape[0])
    squares = unlabeled.power(2).multiply(rarities).tocsr()
    guesses = None
    for _ in range(config.em_rounds):
        # Each class is smoothed by as many words again, drawn from all texts.
        smoothing = (counts.sum(axis=0) + 1e-6) * background
        weights = np.log1p(counts / smoothing) * rarities[:, np.newaxis]
        weights -= (weights @ priors)[:, np.newaxis]
        scores = unlabeled @ weights
        if guesses is not None:  # A text's own guess must not vouch for it.
            mine = share * guesses * (squares @ (1 / (counts + smoothing)))
            scores -= mine - (mine @ priors)[:, np.newaxis]
        centre = scores.mean(axis=0)
        spread = max(float((scores - centre).std()), 1e-3)
        guesses = balanced_guesses((scores - centre) * (config.em_sharpness / spread), priors)
        counts = given + share * (unlabeled.T @ guesses)
    return weights / spread, -centre / spread
