import copy
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from text.messages import messages

from naivete import NaiveBayes, load
from naivete.errors import InputError
from naivete.terms.text import counts, journal, tally, tokenizer, vocabulary

TEXTS, LABELS = messages(300, (3, 2, 1))
QUERIES = [*messages(40, (1, 1, 1), seed=1)[0], "", "unheard of"]


def plain(texts=TEXTS, labels=LABELS, weights=None, **settings):
    return NaiveBayes(plain=True, **settings).fit(texts, labels, sample_weight=weights)


def word_counts(model):
    held = model.model_.state[0].counts
    return dict(zip(held.words.keys.tolist(), held.counts.tolist(), strict=True))


def assert_same(model, expected):
    # One message is scored from the journal, and many from the settled table.
    for query in QUERIES[:3]:
        assert model.predict_proba_one(query) == pytest.approx(expected.predict_proba_one(query))
    assert_allclose(model.predict_proba(QUERIES), expected.predict_proba(QUERIES), atol=1e-12)
    assert word_counts(model) == word_counts(expected)


def test_unknown_words_give_the_prior():
    model = plain(["red apple", "blue sky"], ["a", "b"])
    before = word_counts(model)
    assert_allclose(model.predict_proba(["quartz", "red"])[:, 0], [1 / 2, 2 / 3])
    assert word_counts(model) == before


def test_no_smoothing_gives_the_limit():
    model = plain(["red red", "blue blue"], ["a", "b"], alpha=0)
    assert_allclose(model.predict_proba(["blue", "red blue"]), [[0, 1], [0.5, 0.5]], atol=1e-12)


@pytest.mark.parametrize("weights", [None, np.arange(300) % 3 + 0.5])
def test_is_the_textbook_multinomial(weights):
    vectorizer = CountVectorizer()
    peer = MultinomialNB(alpha=0.3).fit(vectorizer.fit_transform(TEXTS), LABELS, weights)
    model, queries = plain(weights=weights, alpha=0.3), QUERIES * 100
    assert_allclose(model.predict_proba(QUERIES), peer.predict_proba(vectorizer.transform(QUERIES)))
    assert_allclose(model.predict_proba(queries), peer.predict_proba(vectorizer.transform(queries)))


def test_rows_of_no_weight_add_no_words():
    weights = np.arange(300) < 200
    assert_same(plain(weights=weights), plain(TEXTS[:200], LABELS[:200]))


def test_threads_and_tiles_change_nothing(monkeypatch):
    expected = word_counts(plain())
    monkeypatch.setattr(tokenizer, "TILE_BYTES", 500)
    monkeypatch.setattr("naivete.parallel.WORK_PER_THREAD", 100)
    monkeypatch.setenv("NAIVETE_THREADS", "3")
    assert list(word_counts(plain()).items()) == list(expected.items())


@pytest.mark.parametrize("journal_words", [0, 50, 20_000])
def test_any_history_gives_the_batch_model(monkeypatch, journal_words):
    monkeypatch.setattr(journal, "JOURNAL_WORDS", journal_words)
    random, held = np.random.default_rng(journal_words), list(range(20))
    model, snapshots = plain(TEXTS[:20], LABELS[:20]), []
    for step in range(120):
        if random.random() < 0.4 and len(held) > 20:
            row = held.pop(random.integers(20, len(held)))
            model.forget([TEXTS[row]], [LABELS[row]])
        else:
            held.append(row := random.integers(300))
            model.partial_fit([TEXTS[row]], [LABELS[row]])
        if step % 20 == 19:
            snapshots.append((copy.copy(model), list(held)))
    for snapshot, rows in snapshots:
        assert_same(snapshot, plain([TEXTS[row] for row in rows], LABELS[rows]))


def test_merge_matches_words_and_classes_by_value():
    order = np.argsort(LABELS, kind="stable")[::-1]
    parts = [plain([TEXTS[row] for row in rows], LABELS[rows]) for rows in np.split(order, 3)]
    first = word_counts(parts[0])
    assert_same(parts[0].merge(parts[1]).merge(parts[2]), plain())
    assert word_counts(parts[0]) == first


def test_copies_learn_apart_even_at_the_same_time():
    shared = plain(TEXTS[:-1], LABELS[:-1]).partial_fit(TEXTS[-1:], LABELS[-1:])
    extras = [f"extra{n} w1" for n in range(6)]
    with ThreadPoolExecutor(3) as pool:
        copies = list(pool.map(lambda text: copy.copy(shared).partial_fit([text], ["c0"]), extras))
    for model, text in zip(copies, extras, strict=True):
        assert_same(model, plain([*TEXTS, text], [*LABELS, "c0"]))
    assert_same(shared, plain())


def test_one_message_never_touches_the_whole_vocabulary(monkeypatch):
    model = plain()
    monkeypatch.delattr(journal, "_settle")
    monkeypatch.delattr(counts.Multinomial, "word_table")
    for _ in range(3):
        model.partial_fit(["brand new words"], ["c2"])
        assert model.predict_one("brand new words") == "c2"
    model.forget(["brand new words"], ["c2"])


def test_forgetting_fractional_weights_leaves_no_trace():
    model = plain()
    for weight in (0.1, 0.2, 0.7):
        model.partial_fit(["oops"], ["c1"], sample_weight=[weight])
    for weight in (0.7, 0.1, 0.2):
        model.forget(["oops"], ["c1"], sample_weight=[weight])
    assert_same(model, plain())


@pytest.mark.parametrize("text", ["w1 never", "w1 only only"])
def test_forget_refuses_what_was_not_learned(text):
    model = plain().partial_fit(["only"], ["c0"])
    with pytest.raises(InputError, match=f"negative.*'{text.split()[1]}'"):
        model.forget([text], ["c0"])
    with pytest.raises(InputError, match="'only'"):
        model.forget(["only"], ["c1"])
    assert_same(model.forget(["only"], ["c0"]), plain())


def test_limits_refuse_and_change_nothing(monkeypatch):
    model, expected = plain(), plain()
    monkeypatch.setattr(tally, "MAX_WORDS", len(word_counts(model)) + 1)
    with pytest.raises(InputError, match="limit"):
        model.partial_fit(["two more"], ["c0"])
    with pytest.raises(InputError, match="limit"):
        plain([*TEXTS, "two more"], [*LABELS, "c0"])
    assert_same(model, expected)
    monkeypatch.setattr(vocabulary, "MAX_NAME_BYTES", 100)
    with pytest.raises(InputError, match="limit"):
        plain(["x" * 101], ["a"])


def test_a_model_that_is_learning_pickles():
    model = plain(TEXTS[:-1], LABELS[:-1]).partial_fit(TEXTS[-1:], LABELS[-1:])
    assert_same(pickle.loads(pickle.dumps(model)), plain())


def test_tables_give_counts_and_likelihoods():
    (table,) = plain(["red red apple", "blue sky"], ["a", "b"]).model_.tables()
    assert table.values[0] == "red"
    assert_array_equal(table.counts[0], [2, 0])
    assert_allclose(table.likelihoods[0], [3 / 7, 1 / 6])


def test_a_model_of_the_first_tokenizer_answers_as_it_did_and_still_learns():
    texts, labels = ["ışık İndirim 免费领取 free", "ışık isik خـصم ـ later"], ["a", "b"]
    old = load(Path(__file__).with_name("tokenizer-1.nb"))  # Saved by 0.1.0, from those texts.
    assert old.predict_proba_one("indirim") == {"a": 0.5, "b": 0.5}
    assert old.predict_proba_one("İndirim")["a"] > 0.5
    old.partial_fit(["IŞIK indirim"], ["b"]).forget(texts[1:], labels[1:])
    new = NaiveBayes(plain=True).fit([texts[0], "IŞIK indirim"], labels)
    asked = ["indirim", "ışık", "免费", "خصم later"]
    np.testing.assert_allclose(old.predict_proba(asked), new.predict_proba(asked))


def test_words_that_seldom_repeat_are_refused_before_they_are_tallied(monkeypatch):
    texts, labels = [f"w{n}a w{n}b again" for n in range(500)], ["a", "b"] * 250
    monkeypatch.setattr(tally, "MAX_WORDS", 1001)
    assert len(word_counts(plain(texts, labels))) == 1001
    monkeypatch.setattr(tally, "MAX_WORDS", 1000)
    monkeypatch.delattr(tally, "_count_tiles")
    with pytest.raises(InputError, match="1,001 words"):
        plain(texts, labels)
