"""The default model learns more text."""

import copy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from cli.running import run
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import log_loss
from text.messages import messages

from naivete import InputError, NaiveBayes, load
from naivete.terms.text import journal
from naivete.training.text import corpus

TEXTS, LABELS = messages(2000, (3, 2, 1), topical=0.15)
NEW, TRUTH = messages(2000, (3, 2, 1), topical=0.15, seed=1)


def learn(parts, model=None):
    model = model or NaiveBayes()
    for rows in parts:
        model.partial_fit([TEXTS[row] for row in rows], LABELS[rows])
    return model


@pytest.fixture(scope="module")
def whole():
    return NaiveBayes().fit(TEXTS, LABELS)


@pytest.mark.parametrize("cuts", [10, [1, 2, 500], range(1500, 2000)], ids=str)
def test_batches_come_close_to_one_fit(whole, cuts):
    model = learn(np.split(np.arange(2000), cuts))
    assert model.score(NEW, TRUTH) > whole.score(NEW, TRUTH) - 0.02
    losses = [log_loss(TRUTH, each.predict_proba(NEW)) for each in (model, whole)]
    assert losses[0] < losses[1] + 0.08
    assert_array_equal(model.class_count_, whole.class_count_)


@pytest.mark.parametrize("order", [("c0c2", "c1"), ("c2", "c0", "c1")])
def test_classes_may_come_late_and_alone(whole, order):
    model = learn(np.flatnonzero([label in some for label in LABELS]) for some in order)
    assert model.score(NEW, TRUTH) > whole.score(NEW, TRUTH) - 0.06


def test_one_message_brings_new_words_and_a_new_class(whole):
    model = copy.copy(whole).partial_fit(["quarterly invoice attached"], ["bills"])
    assert model.predict_one("quarterly invoice attached") == "bills"
    assert model.score(NEW, TRUTH) > whole.score(NEW, TRUTH) - 0.005
    assert model.explain(["invoice"]).reasons(1, toward="bills")[0].evidence > 0


def test_corrections_mend_mistakes_and_spare_the_rest(whole):
    model, wrong = copy.copy(whole), np.flatnonzero(whole.predict(NEW[:1000]) != TRUTH[:1000])
    for row in wrong:
        model.partial_fit([NEW[row]], [TRUTH[row]])
    assert model.score([NEW[row] for row in wrong], TRUTH[wrong]) > 0.8
    assert model.score(NEW[1000:], TRUTH[1000:]) > whole.score(NEW[1000:], TRUTH[1000:]) - 0.015


def test_one_message_never_touches_the_whole_vocabulary(whole, monkeypatch):
    monkeypatch.delattr(journal, "_settle")
    before, model = whole.predict_proba_one("brand new words"), copy.copy(whole)
    for _ in range(3):
        model.partial_fit(["brand new words"], ["c2"])
        assert model.predict_one("brand new words") == "c2"
    assert whole.predict_proba_one("brand new words") == before


def test_saving_between_batches_changes_nothing(whole, tmp_path):
    kept, parts = copy.copy(whole), np.split(np.arange(400), [1, 2, 60, 61])
    kept.save(tmp_path / "m.nb")
    for rows in parts:
        learn([rows], kept)
        learn([rows], load(tmp_path / "m.nb")).save(tmp_path / "m.nb")
    one = kept.predict_proba_one(TEXTS[399])  # From the journal, before it is settled.
    assert_allclose(load(tmp_path / "m.nb").predict_proba(NEW), kept.predict_proba(NEW), atol=1e-6)
    assert_allclose(list(one.values()), kept.predict_proba(TEXTS[399:] * 9)[0])


def test_the_vocabulary_stays_bounded(monkeypatch):
    monkeypatch.setattr(corpus, "MAX_NGRAMS", 1000)
    model = learn(np.split(np.arange(2000), 10))
    assert len(model.model_.parts[0].form.word_table()[0]) <= 1250
    assert model.score(NEW, TRUTH) > 0.8


def test_rows_without_weight_or_text_teach_no_words(whole):
    model = copy.copy(whole).partial_fit(["ghost", "", None], ["c0"] * 3, sample_weight=[0, 1, 1])
    assert_allclose(*model.predict_proba(["ghost", ""]))


def test_a_column_of_text_may_be_empty_at_first():
    frame = pd.DataFrame({"noise": NEW, "note": [None] * 200 + TEXTS[200:]})
    model = NaiveBayes(columns="text").fit(frame[:200], LABELS[:200])
    model.partial_fit(frame[200:], LABELS[200:])
    assert model.score(pd.DataFrame({"noise": TEXTS, "note": NEW}), TRUTH) > 0.8


def test_the_command_learns_a_file_that_is_sorted_by_class(whole, tmp_path):
    frame = pd.DataFrame({"text": TEXTS, "label": LABELS})
    frame[:200].to_csv(tmp_path / "first.csv", index=False)
    for label, rows in frame[200:].groupby("label"):
        rows.to_csv(tmp_path / f"more-{label}.csv", index=False)
    run("train", tmp_path / "first.csv", "--target", "label", "-o", tmp_path / "m.nb")
    run("update", tmp_path / "m.nb", tmp_path / "more-*.csv")
    assert load(tmp_path / "m.nb").score(NEW, TRUTH) > whole.score(NEW, TRUTH) - 0.02
    forget = run("update", tmp_path / "m.nb", tmp_path / "first.csv", "--forget", ok=False)
    assert "--plain" in forget.output


def test_a_model_of_format_1_is_refused():
    from modelfile.samples import LABELS, TABLE

    model = load(Path(__file__).parents[1] / "modelfile/version-1/default.nb")
    with pytest.raises(InputError, match=r"0\.1\.0.*Train it again"):
        model.partial_fit(TABLE, LABELS)


def test_counted_words_keep_counting_beside_other_columns(tmp_path):
    words = CountVectorizer(max_features=100).fit(TEXTS)

    def table(texts):
        frame = pd.DataFrame(
            words.transform(texts).toarray(), columns=words.get_feature_names_out()
        )
        return frame.assign(note=[text[-9:] for text in texts])

    kinds = dict.fromkeys(words.get_feature_names_out(), "counts") | {"note": "text"}
    first = (np.arange(2000) < 300) & (LABELS != "c1")
    X, whole = table(TEXTS), NaiveBayes(columns=kinds)
    NaiveBayes(columns=kinds).fit(X[first], LABELS[first]).save(tmp_path / "m.nb")
    model = load(tmp_path / "m.nb").partial_fit(X[~first], LABELS[~first])
    tables = [each.model_.table("counts") for each in (model, whole.fit(X, LABELS))]
    assert tables[0].counts.sum(axis=0) == pytest.approx(tables[1].counts.sum(axis=0))
    assert model.score(table(NEW), TRUTH) > whole.score(table(NEW), TRUTH) - 0.03
