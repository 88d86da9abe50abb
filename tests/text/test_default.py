import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import csr_matrix
from scipy.special import softmax
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split
from sklearn.svm import LinearSVC
from text.messages import messages

from naivete import NaiveBayes
from naivete.core.batch import make_batch
from naivete.core.data.labels import read_labels
from naivete.training.config import DEFAULT
from naivete.training.text import corpus, refine, tune


def named_ngrams(model):
    words = model.model_.parts[0].form.ngrams
    return [name for name in words.words(np.arange(len(words))) if name]


def test_refinement_is_a_linear_svm(monkeypatch):
    monkeypatch.setattr(refine, "PASSES", (True, False) * 200)
    texts, y = messages(150, (1, 1, 1))
    texts, labels, rows = pa.array(texts), read_labels(y, None, 150), np.arange(150)
    encoded = corpus.encode(texts, corpus.choose_ngrams(texts, rows, 3)[0])
    found = refine.Refiner(encoded, labels, rows % 3, rows, 1.0).against_rest(1)
    present = csr_matrix((np.ones(len(encoded.ids)), encoded.ids, encoded.bounds)).toarray()

    def scores(train, setting):
        inside, total = present[train & (y == "c1")].sum(0), present[train].sum(0)
        share, smoothing = inside.sum() / total.sum(), refine.SMOOTHINGS[setting]
        ratios = np.log((inside / share + smoothing) / ((total - inside) / (1 - share) + smoothing))
        lengths = (present @ (total > 0))[:, np.newaxis]
        unit = present / np.sqrt(lengths)
        scaled = unit * np.sqrt(abs(ratios) / ((present / lengths)[train] @ abs(ratios)).mean())
        svm = LinearSVC(C=refine.COSTS[setting], tol=1e-8).fit(scaled[train], y[train] == "c1")
        return unit, np.column_stack((unit @ ratios, svm.decision_function(scaled)))

    for setting in (0, 1):
        pair = [setting, setting + 2]
        unit, expected = scores(rows >= 0, setting)
        assert_allclose((unit @ found.weights + found.biases)[:, pair], expected, atol=1e-3)
        assert_allclose(found.held_out[::3, pair], scores(rows % 3 > 0, setting)[1][::3], atol=1e-3)


def test_an_ngram_counts_at_most_twice():
    model = NaiveBayes().fit(*messages(300))
    once, twice, often = model.predict_proba([f"{'t0x1 zzz ' * n}w1" for n in (1, 2, 9)])[:, 0]
    assert once < twice == pytest.approx(often, abs=1e-12)


def test_word_order_counts():
    texts = ["not good", "good not bad", "bad not good", "not bad"] * 20
    labels = ["sad", "glad"] * 40
    assert NaiveBayes().fit(texts, labels).predict_proba(texts[:4]).max(axis=1).min() > 0.9
    assert NaiveBayes().fit(texts, labels).score(texts, labels) == 1


def test_probabilities_are_calibrated():
    model = NaiveBayes().fit(*messages(3000, (3, 1, 1), topical=0.07))
    texts, labels = messages(4000, (3, 1, 1), seed=1, topical=0.07)
    assert model.predict_proba(texts).max(axis=1).mean() == pytest.approx(
        model.score(texts, labels), abs=0.03
    )


@pytest.mark.parametrize("weights", [None, 5.0, np.arange(600) % 7 + 0.1])
def test_noise_gives_no_confidence(weights):
    model = NaiveBayes().fit(*messages(600, topical=0), sample_weight=weights)
    texts, labels = messages(2000, seed=1, topical=0)
    assert log_loss(labels, model.predict_proba(texts)) < 0.71


def test_a_small_class_is_found_and_not_imagined():
    model = NaiveBayes().fit(*messages(3000, (99, 1), topical=0.4))
    texts, labels = messages(1000, seed=1, topical=0.4)
    right = model.predict(texts) == labels
    assert right[labels == "c0"].mean() > 0.99
    assert right[labels == "c1"].mean() > 0.85


def test_weights_settle_contradictions():
    texts, labels = ["ping", "ping", "pong", "pong"] * 30, ["a", "b"] * 60
    model = NaiveBayes().fit(texts, labels, sample_weight=[4, 1, 1, 4] * 30)
    assert_allclose(model.predict_proba(["ping", "pong"])[:, 0], [0.8, 0.2], atol=0.06)


def test_held_out_evidence_is_as_good_as_on_new_texts():
    texts, y = messages(3000, topical=0.08)
    batch = make_batch({"text": texts}, y)
    ((_, evidence),) = tune.tune_texts(batch, ["text"], np.arange(3000), 1.0, DEFAULT, 0)
    fresh, truth = messages(3000, seed=1, topical=0.08)
    expected = log_loss(truth, NaiveBayes().fit(texts, y).predict_proba(fresh))
    assert log_loss(y, softmax(evidence, axis=1)) == pytest.approx(expected, abs=0.04)


def test_rare_ngrams_are_pruned(monkeypatch):
    monkeypatch.setattr(corpus, "MAX_WEIGHTS", 77 * 100)
    monkeypatch.setattr(corpus, "LOWEST_LIMIT", 10)
    model = NaiveBayes().fit(*messages(800, np.ones(77)))
    assert model.model_.parts[0].form.weights.shape == (100, 77)
    assert named_ngrams(model)[0] == "w1"


def test_pruned_words_leave_no_name_behind(monkeypatch):
    monkeypatch.setattr(corpus, "SMALL_VOCABULARY", 0)
    texts = ["call 07700900001 " + "x" * 300, "call 07700900002 " + "x" * 300, "hello"]
    assert named_ngrams(NaiveBayes().fit(texts, ["a", "a", "b"])) == ["call"]


def test_a_small_class_at_the_end_is_surveyed(monkeypatch):
    monkeypatch.setattr(corpus, "SURVEY_BYTES", 2000)
    texts, labels = messages(2000)
    model = NaiveBayes().fit([*texts, *["rare topic"] * 5], [*labels, *["rare"] * 5])
    assert model.predict_one("rare topic") == "rare"


def test_spam_is_caught_with_few_false_alarms(data):
    frame = pd.read_csv(data / "text" / "sms_spam.csv").drop_duplicates("text")
    train, test = train_test_split(frame, random_state=1, stratify=frame["class"])
    spam = NaiveBayes().fit(train.text, train["class"]).predict_proba(test.text)[:, 1]
    threshold = np.quantile(spam[test["class"] == "ham"], 0.999, method="lower")
    assert (spam[test["class"] == "spam"] > threshold).mean() > 0.9


def test_one_example_of_each_class_is_enough():
    texts = [f"please tell me about topic{i} and thing{i}" for i in range(40)]
    model = NaiveBayes().fit(texts, np.arange(40))
    assert model.predict([f"what of thing{i}" for i in range(40)]).tolist() == list(range(40))


def test_copied_texts_do_not_make_it_overconfident():
    (texts, y), (new, truth) = messages(400, topical=0.05), messages(2000, seed=1, topical=0.05)
    once, thrice = NaiveBayes().fit(texts, y), NaiveBayes().fit(texts * 3, np.tile(y, 3))
    loss = log_loss(truth, once.predict_proba(new))
    assert log_loss(truth, thrice.predict_proba(new)) < loss + 0.05


def test_a_few_phrases_repeated_are_learned():
    model = NaiveBayes().fit(["red apple", "blue sky"] * 100, ["a", "b"] * 100)
    assert model.predict_proba(["red apple"])[0, 0] > 0.95
