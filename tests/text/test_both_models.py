from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax
from text.messages import messages

import naivete
from naivete import NaiveBayes
from naivete.errors import InputError, ModelFileError
from naivete.terms.text import tokenizer
from naivete.terms.text.vocabulary import Vocabulary

TEXTS, LABELS = messages(400, (3, 2, 1))
QUERIES = [*messages(30, (1, 1, 1), seed=1)[0], "T0X1 t0x1, w1!", "t1x19999"]


@pytest.fixture(scope="module", params=[True, False], ids=["plain", "default"])
def plain(request):
    return request.param


@pytest.fixture(scope="module")
def model(plain):
    return NaiveBayes(plain=plain).fit(TEXTS, LABELS)


def test_unspaced_script(plain):
    model = NaiveBayes(plain=plain).fit(["免费领取奖品", "明天下午开会"], ["a", "b"])
    assert model.predict_proba(["免费奖品"])[0, 0] > 0.5
    assert set(model.explain(["免费"]).top().value) == {"免", "费", "免费"}


def test_empty_missing_and_unknown_texts_give_the_prior(model):
    priors = model.class_count_ / len(TEXTS)
    assert_allclose(model.predict_proba(["", None, " \n", "quartz"]), [priors] * 4)
    assert_allclose(model.predict_proba([None]), [priors])
    for nothing in ("", None, {"text": float("nan")}):
        assert_allclose(list(model.predict_proba_one(nothing).values()), priors)
    assert model.explain(["", None]).top().empty


@pytest.mark.parametrize("texts", [["", "", ""], ["", None, " "], ["word", "", None]])
def test_training_on_next_to_nothing(plain, texts):
    model = NaiveBayes(plain=plain).fit(texts, ["a", "a", "b"])
    assert_allclose(model.predict_proba(["other"]), [[2 / 3, 1 / 3]])
    assert all(set(table.values) <= {"word"} for table in model.model_.tables())


def test_one_class(plain):
    assert NaiveBayes(plain=plain).fit(TEXTS, ["a"] * 400).predict_proba_one("w1") == {"a": 1.0}


def test_one_message_scores_as_in_a_batch(model, monkeypatch):
    singly = [list(model.predict_proba_one(query).values()) for query in QUERIES]
    monkeypatch.setattr(tokenizer, "TILE_BYTES", 100)
    assert_allclose(model.predict_proba(QUERIES), singly)
    assert [model.predict_one(query) for query in QUERIES] == model.predict(QUERIES).tolist()


@pytest.mark.parametrize(
    "convert",
    [
        np.array,
        pd.Series,
        pl.Series,
        lambda texts: pd.Series(texts, dtype="category"),
        lambda texts: pa.chunked_array([texts[:5], texts[5:]]),
    ],
)
def test_any_container(plain, model, convert):
    again = NaiveBayes(plain=plain).fit(convert(TEXTS), LABELS)
    assert_allclose(again.predict_proba(convert(QUERIES)), model.predict_proba(QUERIES))


def test_words_share_out_the_evidence(model, monkeypatch):
    monkeypatch.setattr(tokenizer, "TILE_BYTES", 200)
    why = model.explain(QUERIES)
    assert_allclose(softmax(why.base + why.evidence.sum(axis=1), 1), model.predict_proba(QUERIES))
    items = model.model_.parts[0].items(model.model_.prepare(QUERIES))
    sums = np.zeros((len(QUERIES), 3))
    np.add.at(sums, items.rows, items.evidence)
    assert_allclose(sums - np.median(sums, 1, keepdims=True), why.evidence[:, 0], atol=1e-9)
    top = why.top(50)
    assert not top.duplicated(["row", "value"]).any()
    spaced = [f" {query.lower().replace(',', ' ,').replace('!', ' !')} " for query in QUERIES]
    assert all(f" {value} " in spaced[row] for row, value in zip(top.row, top.value, strict=True))


def test_explanations_and_tables_name_telling_words(model):
    assert model.explain(["w1 w2 T2X1 w3"]).top(1).value.tolist() == ["t2x1"]
    (table,) = model.model_.tables()
    assert [value[:3] for value in table.values[:3]] == ["t0x", "t1x", "t2x"]


def test_text_beside_other_columns(plain):
    texts, labels = messages(1500, topical=0.08)
    size = np.random.default_rng(0).normal(size=1500) + 1.5 * (labels == "c1")
    frame = pd.DataFrame({"note": texts, "size": size, "colour": ["red", "dark blue"] * 750})

    def accuracy(*columns):
        model = NaiveBayes(plain=plain).fit(frame[:1000][list(columns)], labels[:1000])
        assert model.column_kinds_.get("note", "text") == "text"
        assert model.predict_one(frame.iloc[-1].to_dict()) == model.predict(frame)[-1]
        return model.score(frame[1000:], labels[1000:])

    assert accuracy("note", "size", "colour") > max(accuracy("note"), accuracy("size")) + 0.03


def test_save_and_load(model, tmp_path):
    model.save(tmp_path / "text.nb")
    loaded = naivete.load(tmp_path / "text.nb")
    assert_allclose(loaded.predict_proba(QUERIES), model.predict_proba(QUERIES))
    # The rarer words of a short list may be those of one text, which a file does not name.
    assert loaded.model_.tables()[0].values[:12] == model.model_.tables()[0].values[:12]


def test_another_tokenizer_is_refused(model, tmp_path, monkeypatch):
    model.save(tmp_path / "text.nb")
    monkeypatch.setattr("naivete.terms.text.vocabulary.TOKENIZER_VERSION", 1)
    with pytest.raises(ModelFileError, match="tokenizer 2"):
        naivete.load(tmp_path / "text.nb")


def test_an_inconsistent_vocabulary_is_refused():
    words = Vocabulary(np.uint64([2, 4]), np.uint8([97, 98]), np.int32([0, 1, 2]))
    for edges in ([0, 9, 2], [0, 1, 9], [0, 2]):
        with pytest.raises(InputError, match="inconsistent"):
            replace(words, edges=np.int32(edges))
    with pytest.raises(InputError, match="twice"):
        replace(words, keys=np.uint64([2, 2])).find(words.keys)
