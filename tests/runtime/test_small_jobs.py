"""Small jobs compile nothing, and a process that goes on being called switches by itself."""

import numpy as np
import pandas as pd
import pytest
from runtime.processes import output, start
from text.messages import messages

import naivete
from naivete.terms.text.vocabulary import KeyIndex


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(2000, 4)), columns=list("abcd"))
    frame["kind"] = np.where(frame.d > 0, "x", "y")
    naivete.NaiveBayes().fit(frame, frame.a * frame.b > frame.c).save(folder / "table.nb")
    frame[:3].to_csv(folder / "new.csv", index=False)
    frame[:150].to_csv(folder / "small.csv", index=False)
    naivete.NaiveBayes().fit(*messages(5000, length=30)).save(folder / "text.nb")
    return folder


JOBS = {
    "iris": """
from sklearn.datasets import load_iris
X, y = load_iris(return_X_y=True)
print(naivete.GaussianNB().fit(X, y).predict_proba(X).tolist())
""",
    "commands": """
from naivete.cli import cli
for words in (
    "predict table.nb new.csv --explain 2",
    "train small.csv --target kind --plain -o plain.nb",
    "predict plain.nb new.csv",
):
    cli(words.split(), standalone_mode=False)
""",
    "text": "print(naivete.read_model('text.nb').predict_proba_one('w1 t0x1 w2, and so on'))",
}


@pytest.mark.parametrize("job", JOBS)
def test_a_small_job_needs_no_numba_and_gets_the_same_answer(folder, tmp_path, job):
    program = f"import sys, naivete\n{JOBS[job]}\nprint('numba' in sys.modules)"
    small = output(start("-c", program, cwd=folder, NUMBA_CACHE_DIR=tmp_path))
    compiled = output(start("-c", program, cwd=folder, NAIVETE_COMPILE="always"))
    assert small.endswith("False")
    assert small.removesuffix("False") + "True" == compiled


def test_a_server_switches_to_machine_code(folder):
    program = """
import naivete
from naivete.kernels.outputs import write_softmax
model, row = naivete.read_model("table.nb"), [0.1, 0.2, 0.3, 0.4, "x"]
first = model.predict_proba_one(row)
assert "compiled" not in vars(write_softmax)
assert all(model.predict_proba_one(row) == first for _ in range(5000))
print(write_softmax.__call__ is write_softmax.compiled)
"""
    assert output(start("-c", program, cwd=folder)) == "True"


@pytest.mark.parametrize("n_keys", [0, 1, 2, 1000])
def test_words_are_indexed_without_a_kernel(n_keys):
    # The keys crowd into the last few slots, so that their probes wrap around.
    keys = np.uint64(2**64 - 1) - np.arange(n_keys, dtype=np.uint64) * np.uint64(2**26)
    index = KeyIndex()
    index.fill(keys)
    assert index.find(keys).tolist() == list(range(n_keys))
    assert (index.find(keys - np.uint64(1)) == -1).all()


def test_a_word_that_is_listed_twice_is_refused():
    with pytest.raises(ValueError, match="listed twice"):
        KeyIndex().fill(np.array([5, 6, 7, 5], np.uint64))
