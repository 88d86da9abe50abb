"""A stored model does not give away a text."""

import pickle

import numpy as np
import pytest
from modelfile.reference import unpacked
from text.messages import messages

from naivete import NaiveBayes, load

TEXTS, LABELS = messages(200)
SECRET = "zebulon owes quentin zebulon owes everything"
WORDS = {"zebulon", "owes", "quentin", "everything"}


@pytest.fixture(params=[True, False], ids=["plain", "default"])
def fit(request):
    def fit(*more, weight=1):
        weights = [1] * len(TEXTS) + [weight] * len(more)
        labels = [*LABELS, *["c0"] * len(more)]
        return NaiveBayes(plain=request.param).fit([*TEXTS, *more], labels, weights)

    return fit


@pytest.fixture
def leaked(tmp_path):
    def leaked(model):
        """Return the secret's words that a file or a pickle holds."""
        model.save(tmp_path / "m.nb")
        names = load(tmp_path / "m.nb").model_.parts[0].form.word_table()[0].names.tobytes()
        body = unpacked((tmp_path / "m.nb").read_bytes())
        assert names in body
        return {word for word in WORDS if word.encode() in body + pickle.dumps(model)}

    return leaked


def test_words_of_one_text_have_no_name(fit, leaked):
    assert leaked(fit(SECRET)) == leaked(fit(SECRET, weight=7.3)) == set()
    assert leaked(fit(SECRET, SECRET, SECRET.upper())) == set()
    assert leaked(fit(SECRET, "quentin sings")) == {"quentin"}


def test_they_still_count_and_reasons_name_them(fit, leaked, tmp_path):
    model = fit(SECRET)
    leaked(model)
    saved = load(tmp_path / "m.nb")
    np.testing.assert_array_equal(saved.predict_proba([SECRET]), model.predict_proba([SECRET]))
    (reason,) = saved.explain(["quentin"]).reasons(1, toward="c0")
    assert (reason.value, reason.evidence > 0) == ("quentin", True)


def test_a_second_text_gives_a_saved_word_its_name(fit, leaked, tmp_path):
    assert leaked(fit().partial_fit([SECRET], ["c0"])) == set()
    assert leaked(load(tmp_path / "m.nb").partial_fit([SECRET], ["c1"])) == set()
    assert leaked(load(tmp_path / "m.nb").partial_fit(["quentin sings"], ["c0"])) == {"quentin"}


def test_forgetting_the_second_text_takes_the_name_away(leaked):
    model = NaiveBayes(plain=True).fit([*TEXTS, SECRET, "zebulon sings"], [*LABELS, "c0", "c1"])
    assert leaked(model) == {"zebulon"}
    assert leaked(model.forget(["zebulon sings"], ["c1"])) == set()


def test_the_order_of_stored_words_is_not_that_of_the_text():
    def keys(text):
        model = pickle.loads(pickle.dumps(NaiveBayes(plain=True).fit([text, "x"], ["a", "b"])))
        return model.model_.state[0].counts.words.keys.tolist()

    assert keys("one two three four five") == keys("five three one four two")
