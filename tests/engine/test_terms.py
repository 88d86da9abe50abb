"""The contract that every type of term keeps."""

from dataclasses import replace

import numpy as np
import pytest
from modelfile.samples import LABELS, SAMPLES
from numpy.testing import assert_allclose

from naivete import ImageNB
from naivete.core.batch import Batch, make_batch
from naivete.core.forms.scorer import Scorer
from naivete.core.terms import Terms
from naivete.terms.binned.terms import CellSums
from naivete.terms.weighted import Weighted
from naivete.training.config import Config
from naivete.training.methods.images import make_image_batch
from naivete.training.source import in_memory


def cases():
    for name, (estimator, data) in SAMPLES.items():
        method = estimator.method()
        batch = (make_image_batch if isinstance(estimator, ImageNB) else make_batch)(data, LABELS)
        if method.is_tuned:
            model = in_memory(batch).tune(method, Config()).model
        else:
            model = method.summarize(batch)
        # Those only refine tables that the draft holds.
        state = [terms for terms in model.state if not isinstance(terms, CellSums)]
        if name == "default":
            state.append(Weighted(state[0], 0.5))
        yield from ((terms, Batch(model.prepare(data), batch.labels)) for terms in state)


@pytest.fixture(scope="module")
def every():
    return list(cases())


def scores(terms, learned, asked):
    parts = terms.parts(1.0, learned.labels.class_weights)
    scorer = Scorer(np.zeros(learned.labels.n_classes), [part.form for part in parts])
    return scorer.log_probabilities([part.block(asked.data) for part in parts], len(asked))


def test_every_type_is_covered(every):
    assert {type(terms) for terms, _ in every} == set(Terms.__subclasses__()) - {CellSums}


def test_summaries_of_two_halves_merge_into_that_of_the_whole(every):
    for terms, batch in every:
        first, second = (terms.summarize(batch.take(s)) for s in (slice(70), slice(70, None)))
        found = scores(first.merge(second), batch, batch)
        assert_allclose(found, scores(terms, batch, batch), atol=1e-7, err_msg=terms.name)


def test_held_out_evidence_does_not_depend_on_the_labels_of_its_own_fold(every):
    for terms, batch in every:
        folds, labels = np.arange(len(batch)) % 3, batch.labels
        codes = np.where(folds == 0, (labels.codes + 1) % 3, labels.codes).astype(np.int32)
        changed = Batch(batch.data, replace(labels, codes=codes))
        before, after = (terms.held_out(rows, folds, 1.0) for rows in (batch, changed))
        assert_allclose(before[::3], after[::3], atol=1e-7, err_msg=terms.name)
        assert not np.allclose(before[1::3], after[1::3]), terms.name


def test_a_summary_moves_with_its_classes(every):
    for terms, batch in every:
        classes = np.array(["a", *batch.labels.classes])
        wider = Batch(batch.data, batch.labels.among(classes))
        moved = terms.with_classes(np.arange(1, 4), 4)
        found, expected = scores(moved, wider, wider), scores(moved.summarize(wider), wider, wider)
        assert_allclose(found, expected, atol=1e-7, err_msg=terms.name)
