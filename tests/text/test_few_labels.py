"""Few labelled texts, with and without unlabelled ones."""

import numpy as np
import pandas as pd
import pytest
from cli.running import run
from numpy.testing import assert_allclose
from sklearn.metrics import log_loss
from text.messages import messages

from naivete import InputError, NaiveBayes, load


def topics(n_rows, seed):
    """Return texts of three topics with so many words each that few labels show only some."""
    random = np.random.default_rng(seed)
    codes = random.integers(3, size=n_rows)
    texts = [
        " ".join(f"{'abc'[code]}{n}" if n % 2 else f"w{n}" for n in random.integers(600, size=12))
        for code in codes
    ]
    return texts, codes


(TEXTS, LABELS), (OTHERS, _), (NEW, TRUTH) = topics(45, 0), topics(2000, 1), topics(1000, 2)


def test_unlabelled_texts_teach_the_words_that_the_labelled_lack():
    alone = NaiveBayes().fit(TEXTS, LABELS).score(NEW, TRUTH)
    model = NaiveBayes().fit(TEXTS, LABELS, unlabeled=OTHERS)
    assert alone < 0.85 < 0.95 < model.score(NEW, TRUTH)
    assert model.class_count_.sum() == 45
    again = NaiveBayes().fit(TEXTS, LABELS, unlabeled=[None, "", *OTHERS[::-1], *OTHERS[:99]])
    assert_allclose(again.predict_proba(NEW), model.predict_proba(NEW))
    assert model.partial_fit(*topics(100, 3)).score(NEW, TRUTH) > 0.95


def test_clusters_that_are_not_the_classes_do_no_harm():
    def marked(texts, seed):
        labels = np.random.default_rng(seed).integers(2, size=len(texts))
        return [f"{text} {('no', 'yes')[y]}" for text, y in zip(texts, labels, strict=True)], labels

    model = NaiveBayes().fit(*marked(topics(100, 4)[0], 0), unlabeled=marked(OTHERS, 1)[0])
    assert model.score(*marked(NEW, 2)) > 0.99


@pytest.mark.parametrize("unlabeled", [[], ["one"], [""] * 50])
def test_next_to_no_unlabelled_texts_change_nothing(unlabeled):
    alone, model = NaiveBayes().fit(TEXTS, LABELS), NaiveBayes()
    model.fit(TEXTS, LABELS, unlabeled=unlabeled)
    assert_allclose(model.predict_proba(NEW), alone.predict_proba(NEW))


def test_unlabelled_rows_must_suit_the_model():
    with pytest.raises(InputError, match="plain"):
        NaiveBayes(plain=True).fit(TEXTS, LABELS, unlabeled=OTHERS)
    with pytest.raises(InputError, match="'note'"):
        NaiveBayes().fit({"note": TEXTS}, LABELS, unlabeled={"other": OTHERS})


def test_the_command_takes_unlabelled_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"id": range(45), "note": TEXTS, "y": LABELS}).to_csv("few.csv", index=False)
    pd.DataFrame({"note": OTHERS}).to_csv("more.csv", index=False)
    train = "train", "few.csv", "-t", "y", "--ignore", "id", "--kind", "note=text"
    run(*train, "--unlabeled", "more.csv", "-o", "m.nb")
    assert load("m.nb").score({"note": NEW}, TRUTH) > 0.95
    assert (
        "default" in run(*train, "--unlabeled", "more.csv", "--plain", "-o", "p", ok=False).output
    )


@pytest.mark.parametrize("sizes", [(1, 1), (1, 3), (3, 3), (2, 1, 3, 2)], ids=str)
def test_a_few_texts_are_no_worse_than_a_uniform_guess(sizes):
    texts, labels = messages(600, [1] * len(sizes), topical=0.02, length=60)
    for seed in range(4):
        order = np.random.default_rng(seed).permutation(100)
        rows = np.concatenate([order[labels[order] == f"c{c}"][:n] for c, n in enumerate(sizes)])
        model = NaiveBayes().fit([texts[row] for row in rows], labels[rows])
        assert list(model.predict([texts[row] for row in rows])) == list(labels[rows])
        assert log_loss(labels[100:], model.predict_proba(texts[100:])) < np.log(len(sizes)) + 0.005
