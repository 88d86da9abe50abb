import contextlib
import hashlib
import json
import os
import pickle
import resource
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from modelfile.reference import probabilities, unpacked
from modelfile.samples import LABELS, SAMPLES, TABLE, answers
from numpy.testing import assert_allclose, assert_equal
from sklearn.base import clone
from training.tables import mixed

import naivete
from naivete import InputError, ModelFileError, NaiveBayes
from naivete.errors import NewValuesWarning
from naivete.io.modelfile import FORMAT_VERSION
from naivete.io.modelfile.container import CHECKSUM_BYTES, PREAMBLE

HERE = Path(__file__).parent
CURRENT = HERE / f"version-{FORMAT_VERSION}"


@pytest.mark.parametrize("path", sorted(HERE.glob("version-*/*.nb")), ids=lambda p: p.stem)
def test_a_file_of_every_version_gives_the_answers_it_gave_when_saved(path):
    expected = json.loads((path.parent / "answers.json").read_text())[path.stem]
    found = answers(naivete.load(path), SAMPLES[path.stem][1])
    assert_allclose(found.pop("log_probabilities"), expected.pop("log_probabilities"), atol=1e-6)
    assert found == expected


@pytest.mark.parametrize("name", SAMPLES)
def test_every_sort_of_model_has_a_fixture_and_survives_saving(name, tmp_path):
    assert (CURRENT / f"{name}.nb").exists()
    estimator, data = SAMPLES[name]
    model = clone(estimator).fit(data, LABELS)
    model.save(tmp_path / "first.nb")
    loaded = naivete.load(tmp_path / "first.nb")
    assert answers(loaded, data) == answers(model, data)
    assert_equal(loaded.get_params(), model.get_params())
    loaded.save(tmp_path / "second.nb")
    assert (tmp_path / "second.nb").read_bytes() == (tmp_path / "first.nb").read_bytes()


@pytest.mark.parametrize(
    "labels", [[True, False], [2**62, -1], np.array(["2020", "2021"], "M8[D]"), [b"a", b"b"]]
)
def test_labels_keep_their_type(labels, tmp_path):
    model = naivete.GaussianNB().fit([[1], [2]], labels)
    model.save(tmp_path / "model.nb")
    classes = naivete.load(tmp_path / "model.nb").classes_
    assert (classes.dtype, classes.tolist()) == (model.classes_.dtype, model.classes_.tolist())


@pytest.mark.parametrize("name", ["plain", "default", "pvalue", "plain-image", "image", "gaussian"])
def test_a_new_process_reads_a_model_without_scikit_learn(name):
    program = (
        "import sys, naivete; naivete.read_model(sys.argv[1]); print('sklearn' in sys.modules)"
    )
    command = [sys.executable, "-c", program, CURRENT / f"{name}.nb"]
    assert subprocess.check_output(command, text=True).strip() == "False"


@pytest.mark.parametrize("name", ["plain", "plain-image", "pvalue"])
def test_a_file_of_format_1_still_learns(name):
    estimator, data = SAMPLES[name]
    old = naivete.load(HERE / "version-1" / f"{name}.nb").partial_fit(data, LABELS)
    new = clone(estimator).fit(data, LABELS, sample_weight=2)
    assert_allclose(old.predict_log_proba(data), new.predict_log_proba(data), atol=1e-6)


@pytest.mark.parametrize("name", [name for name in SAMPLES if "image" not in name])
def test_the_documented_description_is_enough_to_score(name, tmp_path):
    estimator, data = SAMPLES[name]
    if isinstance(data, dict):
        data = {column: cells for column, cells in data.items() if column != "note"}
        kinds = {column: kind for column, kind in estimator.columns.items() if column in data}
        estimator = clone(estimator).set_params(columns=kinds | {"blue": "gaussian"})
    model = clone(estimator).fit(data, LABELS)
    model.save(tmp_path / "model.nb")
    columns = data if isinstance(data, dict) else dict(enumerate(data.T))
    found = probabilities((tmp_path / "model.nb").read_bytes(), columns)
    assert_allclose(found, model.predict_proba(data), atol=1e-8)


def test_the_file_does_not_grow_with_the_rows(tmp_path):
    sizes = []
    for rows in (100, 100_000):
        X = np.random.default_rng(0).normal(size=(rows, 3))
        naivete.NaiveBayes(plain=True).fit(X, np.arange(rows) % 2).save(tmp_path / "model.nb")
        sizes.append((tmp_path / "model.nb").stat().st_size)
    assert sizes[1] < 1.1 * sizes[0]


def refusal(content, path):
    path.write_bytes(content)
    with pytest.raises(ModelFileError) as caught:
        naivete.load(path)
    return str(caught.value)


def test_every_truncation_and_every_changed_byte_is_refused(tmp_path):
    content, path = (CURRENT / "gaussian.nb").read_bytes(), tmp_path / "model.nb"
    for place in range(len(content)):
        assert "truncated" in refusal(content[: max(1, place)], path)
        refusal(content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :], path)
    assert "length is wrong" in refusal(content + b"\n", path)
    assert "altered" in refusal(content[:-40] + b"\x01" * 8 + content[-32:], path)


def test_a_newer_file_asks_for_an_upgrade(tmp_path):
    content = (CURRENT / "plain.nb").read_bytes()
    newer = content[:8] + (FORMAT_VERSION + 1).to_bytes(8, "little") + content[16:]
    assert "Upgrade naivete" in refusal(newer, tmp_path / "model.nb")


@pytest.mark.parametrize("content", [b"", b"a,b\n1,2\n", pickle.dumps(naivete.GaussianNB())])
def test_another_sort_of_file_is_refused(content, tmp_path):
    assert "not a naivete model" in refusal(content, tmp_path / "model.nb")


def test_a_save_that_runs_out_of_room_leaves_the_old_file(tmp_path):
    path = tmp_path / "model.nb"
    path.write_bytes(b"old")
    model = naivete.load(CURRENT / "plain.nb")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            model.save(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == b"old"


def test_saving_keeps_a_private_file_private_and_a_link_a_link(tmp_path):
    real, link = tmp_path / "real.nb", tmp_path / "link.nb"
    real.touch(mode=0o600)
    link.symlink_to(real)
    naivete.load(CURRENT / "plain.nb").save(link)
    assert link.is_symlink()
    assert real.stat().st_mode & 0o777 == 0o600
    assert len(naivete.load(real).predict(TABLE)) == len(LABELS)


def slots(value):
    """Yield (container, key) for everything in a JSON value, but only a few of a long list."""
    keys = list(value) if isinstance(value, dict) else range(min(len(value), 6))
    for key in keys:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from slots(value[key])


def forged(content, draw):
    """Change one entry of the description or of an array, and mend the checksum."""
    magic, version, length, _ = PREAMBLE.unpack_from(content)
    body = unpacked(content)
    description, arrays = json.loads(body[:length]), bytearray(body[length:])
    places = list(slots(description))
    container, key = places[draw(st.integers(0, len(places) - 1))]
    if draw(st.booleans()) and "at" in container and isinstance(container, dict):
        at = container["at"] + 8 * draw(st.integers(0, 3))
        arrays[at : at + 8] = draw(st.sampled_from([-1, 0, 2**20, 2**62])).to_bytes(8, signed=True)[
            ::-1
        ]
    else:
        others = [json.loads(json.dumps(box[name])) for box, name in places[:: len(places) // 9]]
        container[key] = draw(st.sampled_from([None, -1, 0, 1, 8, 2**40, 0.5, "<i8", [], *others]))
    text = json.dumps(description).encode()
    text += b" " * (-len(text) % 8)
    body = text + arrays
    if version > 1:
        body = len(body).to_bytes(8, "little") + pa.compress(body, "zstd", asbytes=True)
    size = PREAMBLE.size + len(body) + CHECKSUM_BYTES
    body = PREAMBLE.pack(magic, version, len(text), size) + body
    return body + hashlib.sha256(body).digest()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("version", [1, FORMAT_VERSION])
@pytest.mark.parametrize("name", SAMPLES)
@settings(max_examples=int(os.environ.get("FUZZ_EXAMPLES", 40)), deadline=None, derandomize=True)
@given(st.data())
def test_a_forged_file_gives_a_clear_error_or_probabilities(tmp_path_factory, version, name, data):
    path = tmp_path_factory.getbasetemp() / "forged.nb"
    path.write_bytes(forged((HERE / f"version-{version}" / f"{name}.nb").read_bytes(), data.draw))
    with contextlib.suppress(InputError):
        found = naivete.load(path).model_.probabilities(SAMPLES[name][1])
        assert_allclose(found.sum(axis=1), 1)


def test_the_description_covers_larger_tables_and_unknown_cells(tmp_path):
    (frame, y), (asked, _) = mixed(6000), mixed(200, seed=1)
    model = NaiveBayes().fit(frame, np.where(frame.a * frame.b * frame.visits > 1, "odd", y))
    assert model.model_.layers[2].n_tables
    asked.loc[::3, "a"], asked.loc[::5, "colour"] = np.nan, "mauve"
    model.save(tmp_path / "model.nb")
    found = probabilities((tmp_path / "model.nb").read_bytes(), asked.to_dict("list"))
    with pytest.warns(NewValuesWarning):
        assert_allclose(found, model.predict_proba(asked), atol=1e-12)
