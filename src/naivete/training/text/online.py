"""Teach a column of text more rows, in a time that on average depends on those rows alone.

Each piece of a batch is first scored, which calibrates the model. Then the weights of its n-grams
take gradient steps, scaled by the log-count ratios as in NBSVM, and follow those ratios' change.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.data.labels import Labels
from naivete.errors import InputError
from naivete.kernels.ngrams import OUTLINE
from naivete.kernels.text_online import score_known, step_rows
from naivete.kernels.vocabulary import mark_ids
from naivete.terms.text.journal import Page, WordTable
from naivete.terms.text.memory import SCALES, LearnedWeights, Progress
from naivete.terms.text.scoring import match
from naivete.terms.text.terms import LearningPart, NgramPart
from naivete.terms.text.tokenizer import Texts, cut_tiles, read_ngrams, text_bytes
from naivete.terms.text.vocabulary import Vocabulary, VocabularyBuilder
from naivete.training.config import Config
from naivete.training.text.corpus import MAX_NGRAM_BYTES, Corpus, commonest, ngram_limit

# A piece has this many rows, or this share of those learned, within a budget of bytes by classes.
PIECE_ROWS = 256
PIECE_SHARE = 0.25
PIECE_SIZE = 20_000_000
# The scale is fitted again after this many rows. The old one counts as this share of all rows.
CALIBRATION_ROWS = 100
CALIBRATION_MEMORY = 0.05
# The vocabulary may pass its limit by this factor before it is pruned.
SLACK = 1.25
# A class's share of the n-grams may move this far before all its ratios are worked out again.
MAX_DRIFT = 0.2
# A piece is not lopsided for want of fewer rows than this.
MIN_LACKING = 5
# With each row, earlier mistakes count this much less toward the share of recent ones.
FORGETTING = 0.9
MIN_BATCH = 20


class _Piece(NamedTuple):
    """Texts as rows of ids in their own vocabulary."""

    words: Vocabulary
    corpus: Corpus
    marks: Floats


def learning(part: NgramPart | LearningPart) -> LearningPart:
    if isinstance(part, LearningPart):
        return part
    if part.memory is None:
        raise InputError(
            "This model was trained by naivete 0.1.0, which kept no counts of its words, so it "
            "cannot learn more. Train it again."
        )
    return LearningPart.of(part, part.memory)


def update_text(
    part: LearningPart,
    texts: Texts,
    labels: Labels,
    class_weights: Floats,
    were_wrong: Array,
    config: Config,
) -> LearningPart:
    """Return the part after these rows. `class_weights` include them.

    If the model's answers for most recent rows `were_wrong`, they are corrections and no fair draw.
    The usual steps would then spoil the rest, so rare n-grams take most of the change.
    """
    n_wrong, n_tried = (
        FORGETTING ** len(were_wrong) * own + new
        for own, new in zip(part.progress.recent, (were_wrong.sum(), len(were_wrong)), strict=True)
    )
    # What follows a whole batch is judged afresh.
    recent = (float(n_wrong), float(n_tried)) if len(were_wrong) < MIN_BATCH else (0.0, 0.0)
    part = replace(part, progress=replace(part.progress, recent=recent))
    if n_wrong >= config.corrected_share * n_tried:
        config = replace(
            config,
            online_rate=config.correction_rate,
            online_margin=config.correction_margin,
            rare_rate=config.correction_rare_rate,
        )
    sizes = text_bytes(texts)
    weights = labels.row_weights
    labels = Labels(labels.classes, labels.codes, weights / part.progress.unit)
    rows = np.flatnonzero(sizes * weights)
    priors = np.maximum(class_weights / class_weights.sum(), 1e-12)
    if len(sizes) == 1:  # One message must be quick.
        return _learn(part, _read(texts), labels, priors, config) if len(rows) else part
    rows = np.random.default_rng(0).permutation(rows)
    while len(rows):
        most = int(max(PIECE_ROWS, PIECE_SHARE * part.progress.n_rows))
        fitting = sizes[rows[:most]].cumsum().searchsorted(PIECE_SIZE // (labels.n_classes + 4))
        some, rows = np.split(rows, [max(1, int(fitting))])
        part = _learn(part, _read(texts.take(some)), labels.take(some), priors, config)
    return part


def _read(texts: Texts) -> _Piece:
    builder, found = VocabularyBuilder(), []
    for tile in cut_tiles(texts):
        keys, bounds, spans, stream = read_ngrams(tile, rich=True)
        spans = spans[: len(keys)]
        spans[(keys & OUTLINE > 0) | (spans[:, 1] - spans[:, 0] > MAX_NGRAM_BYTES)] = 0
        found.append((builder.add(keys, spans, stream), keys, bounds))
    marks, kept, lengths = np.zeros((len(builder), 3)), [], [np.zeros(1, np.int64)]
    for ids, keys, bounds in found:
        mark_ids(ids, keys, bounds, np.empty(0), marks)
        matches = match(ids, bounds, damped=True)
        kept.append(matches.ids)
        lengths.append(matches.bounds[1:] - matches.bounds[:-1])
    corpus = Corpus(np.concatenate(kept), np.concatenate(lengths).cumsum(), len(builder))
    return _Piece(builder.finish(), corpus, marks)


def _learn(
    part: LearningPart, piece: _Piece, labels: Labels, priors: Floats, config: Config
) -> LearningPart:
    words, corpus, new_marks = piece
    if not len(words):
        return part
    form, progress, lacking = part.form, part.progress, _lacking(labels, priors)
    (weights, counts, marks), is_known = form.table.of(words.keys)
    factor, log_priors = progress.scale * progress.weight, np.log(priors)
    weights, offset, added = weights / factor, form.offset / factor, corpus.counts(labels)
    if lacking is None:
        evidence = np.empty((len(labels.codes), labels.n_classes))
        score_known(corpus.ids, corpus.bounds, is_known, weights, offset, evidence)
        progress = progress.tested(_losses(evidence, labels, log_priors), labels.weights.sum())
    old, new = (_log_ratios(own, progress.shares, config) for own in (counts, counts + added))
    # A class's first rows are left to naive Bayes: until then it has no weights to correct.
    if progress.shares[labels.codes].all() and np.count_nonzero(progress.shares) > 1:
        variances = _variances(
            new, counts + added, added, len(corpus.ids) / len(labels.codes), config
        )
        if lacking is None:
            _descend(corpus, labels, log_priors + offset, variances, weights, config)
        else:
            variances *= config.lopsided_rate
            start = weights.copy()
            _descend(corpus, labels, log_priors + offset, variances, weights, config)
            weights -= config.lopsided_return * _drift(weights - start, counts @ lacking, variances)
    weights = (weights + _bayes_share(progress.shares, config) * (new - old)) * factor
    arrays = weights, (counts + added).astype(np.float32), marks + new_marks
    n_words = form.n_words + len(words) - int(np.count_nonzero(is_known))
    form = LearnedWeights(form.table.changed(Page(words, arrays)), n_words, form.offset)
    progress = progress.taught(added.sum(axis=0), labels.weights.sum())
    return _pruned(_calibrated(_reshared(replace(part, form=form, progress=progress), config)))


def _lacking(labels: Labels, priors: Floats) -> Floats | None:
    """Return what part of its usual rows each class lacks, unless they could be a fair draw."""
    n_rows = len(labels.codes)
    if n_rows < MIN_LACKING:
        return None
    shares = labels.class_weights / labels.class_weights.sum()
    lack, chance = (priors - shares).clip(0), np.minimum(priors, 0.4 * np.sqrt(priors / n_rows))
    beyond_chance, most = lack.sum() - chance.sum(), 1 - priors @ shares - chance.sum()
    is_lopsided = beyond_chance > max(most / 2, MIN_LACKING / n_rows)
    return lack / priors if is_lopsided else None


def _log_ratios(counts: Array, shares: Floats, config: Config) -> Floats:
    """Return each class against the rest, smoothed by the size of both as in `refine.py`."""
    if np.count_nonzero(shares) < 2:
        return np.zeros(counts.shape)
    inside, outside = np.maximum([shares, 1 - shares], 1e-9) * config.online_smoothing
    rest = (counts @ np.ones(len(shares)))[:, np.newaxis] - counts
    return np.asarray(np.log((1 + counts / inside) / (1 + rest / outside)) * (shares > 0))


def _variances(
    ratios: Floats, counts: Floats, added: Floats, length: float, config: Config
) -> Floats:
    """A weight moves far if its n-gram tells the classes apart, and has seldom been seen.

    One sighting says less in a text of great `length`, or among many classes.
    """
    ones, long = np.ones(counts.shape[1]), max(1, length / config.online_length)
    variances: Floats = np.abs(ratios) + config.online_floor
    variances *= np.sqrt(variances)
    rate = config.online_rate * np.sqrt(long) / (2 if len(ones) == 2 else 1)
    mean = (variances @ ones) @ (added @ ones) / (len(ones) * added.sum())
    seen = (counts @ ones)[:, np.newaxis]
    halving = config.online_halving * long * max(1, len(ones) / config.online_classes)
    variances *= rate / mean / (1 + seen / halving)
    variances += config.rare_rate / np.maximum(seen, 1) ** 2
    return variances


def _descend(
    corpus: Corpus, labels: Labels, base: Floats, variances: Floats, weights: Floats, config: Config
) -> None:
    """Change the `weights` in place."""
    rows = np.zeros(config.online_passes, np.int64)
    if (n_rows := len(labels.codes)) > 1:
        random = np.random.default_rng(0)
        rows = np.concatenate([random.permutation(n_rows) for _ in rows])
    targets = np.array(labels.codes), labels.weights, config.online_margin
    step_rows(corpus.ids, corpus.bounds, rows, *targets, base, variances, weights)


def _drift(steps: Floats, absent: Floats, variances: Floats) -> Floats:
    """Return the part of the steps that moves the mean text of the classes that were `absent`.

    Steps on one class alone would teach the model to answer with it always.
    """
    directions = variances * absent[:, np.newaxis]
    return np.asarray(directions * (absent @ steps) / np.maximum(absent @ directions, 1e-300))


def _reshared(part: LearningPart, config: Config) -> LearningPart:
    """Work out all the log-count ratios again, if the classes' shares have moved."""
    progress, shares = part.progress, part.progress.totals / part.progress.totals.sum()
    if (np.abs(shares - progress.shares) <= MAX_DRIFT * np.minimum(shares, 1 - shares)).all():
        return part
    _, (weights, counts, _) = part.form.table.whole
    old, new = (
        _log_ratios(counts, own, config) * _bayes_share(own, config)
        for own in (progress.shares, shares)
    )
    weights = weights + (new - old) * (progress.scale * progress.weight)
    return _reweighted(part, weights, part.form.offset, replace(progress, shares=shares))


def _bayes_share(shares: Floats, config: Config) -> float:
    """Two classes each take half, since the ratio of one is that of the other turned round."""
    return config.online_bayes / (2 if np.count_nonzero(shares) == 2 else 1)


def _reweighted(
    part: LearningPart, weights: Floats, offset: Floats, progress: Progress
) -> LearningPart:
    words, (_, counts, marks) = part.form.table.whole
    form = LearnedWeights(WordTable(Page(words, (weights, counts, marks))), len(words), offset)
    return replace(part, form=form, progress=progress)


def _losses(evidence: Floats, labels: Labels, log_priors: Floats) -> Floats:
    most = max(1, 200_000 // labels.n_classes)
    scores = SCALES[:, np.newaxis, np.newaxis] * evidence[:most] + log_priors
    scores -= scores.max(axis=2, keepdims=True)
    own = scores[:, np.arange(scores.shape[1]), labels.codes[:most]]
    return np.asarray((np.log(np.exp(scores).sum(axis=2)) - own) @ labels.weights[:most])


def _calibrated(part: LearningPart) -> LearningPart:
    """Move the scale toward the one that served the latest rows best."""
    progress, form = part.progress, part.form
    if progress.n_unused < CALIBRATION_ROWS or progress.losses is None:
        return part
    losses, factor = progress.losses, 1.0
    if losses[0] > 0.98 * losses[1]:  # If not, the rows were picked because the model was wrong.
        best = SCALES[2:][losses[2:].argmin()]
        trust = progress.n_unused / (progress.n_unused + CALIBRATION_MEMORY * progress.n_rows)
        factor = float(np.clip(best / progress.scale, 0.5, 2) ** trust)
    progress = replace(progress, scale=progress.scale * factor, n_unused=0.0, losses=None)
    return _reweighted(part, form.word_table()[1] * factor, form.offset * factor, progress)


def _pruned(part: LearningPart) -> LearningPart:
    limit = ngram_limit(part.form.n_classes)
    if part.form.n_words <= SLACK * limit:
        return part
    words, (_, counts, _) = part.form.table.whole
    ids = commonest(counts.sum(axis=1), limit)
    return learning(part.settled().take(words.take(ids), ids))
