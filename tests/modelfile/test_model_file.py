import contextlib
import json
import os
import pickle
import re
import resource
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from fuzz.fuzzing import fuzzed
from hypothesis import given
from hypothesis import strategies as st
from modelfile.forgery import changes, forged, kind_of, opened, sealed, slots, use
from modelfile.reference import probabilities
from modelfile.samples import LABELS, SAMPLES, TABLE, answers, trained
from numpy.testing import assert_allclose, assert_equal
from sklearn.base import clone
from training.tables import mixed

import naivete
from naivete import ModelFileError, NaiveBayes
from naivete.errors import InputError, NewValuesWarning
from naivete.io.modelfile import FORMAT_VERSION
from naivete.records import RECORD_CLASSES

HERE = Path(__file__).parent
CURRENT = HERE / f"version-{FORMAT_VERSION}"
FIXTURES = sorted(HERE.glob("version-*/*.nb"))


@pytest.mark.parametrize("path", FIXTURES, ids=lambda p: p.stem)
def test_a_file_of_every_version_gives_the_answers_it_gave_when_saved(path):
    expected = json.loads((path.parent / "answers.json").read_text())[path.stem]
    found = answers(naivete.load(path), SAMPLES[path.stem][1])
    assert_allclose(found.pop("log_probabilities"), expected.pop("log_probabilities"), atol=1e-6)
    assert found == expected


@pytest.mark.parametrize("name", SAMPLES)
def test_every_sort_of_model_has_a_fixture_and_survives_saving(name, tmp_path):
    assert (CURRENT / f"{name}.nb").exists()
    model, data = trained(name), SAMPLES[name][1]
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


@pytest.mark.parametrize(
    "name", [n for n in SAMPLES if not re.search("image|detector|text|spelled|sparse", n)]
)
def test_the_documented_description_is_enough_to_score(name, tmp_path):
    estimator, data = SAMPLES[name]
    if data is TABLE:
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


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: f"{path.parent.name}-{path.stem}")
@fuzzed(25)
@given(st.data())
def test_a_forged_file_gives_a_clear_error_or_works(tmp_path_factory, fixture, data):
    content, path = fixture.read_bytes(), tmp_path_factory.getbasetemp() / "forged.nb"
    places = list(slots(opened(content)[0]))
    way, _, value = places[data.draw(st.integers(0, len(places) - 1))]
    path.write_bytes(forged(content, way, data.draw(st.sampled_from(changes(value)))))
    with contextlib.suppress(ModelFileError):
        use(naivete.load(path), SAMPLES[fixture.stem][1])


@pytest.mark.parametrize(
    ("name", "field", "change", "cause"),
    [
        ("default", "axis.levels", ("cell", 0, 1000), "an axis does not fit its column"),
        ("default", "tables.table", ("size", 0, "less"), "wrong type or shape"),
        ("plain", "count-terms.columns[]", "x", "a column that it lacks"),
        ("larger-tables", "bins.edges", ("cell", 0, 1000), "out of order"),
        ("image", "scoring.parts", [], "no terms of pixels"),
        ("default", "bins.edges", ("hollow",), "longer than the file"),
        ("categorical", "level-counts.counts", ("size", 1, "less"), "different classes"),
        ("categorical", "code-terms.min_categories", 2**40, "would not fit in memory"),
        ("gaussian", "training.class_weights", ("cell", 0, -1), "weight is impossible"),
        ("spelled", "profile.zone", "Mars/Olympus", "not a known time zone"),
        ("text", "vocabulary.edges", ("cell", -1, 2**31 - 1), "names of its words overlap"),
    ],
)
def test_entries_that_do_not_fit_together_are_refused_on_loading(
    name, field, change, cause, tmp_path
):
    content = (CURRENT / f"{name}.nb").read_bytes()
    way = next(way for way, own, _ in slots(opened(content)[0]) if own == field)
    assert cause in refusal(forged(content, way, change), tmp_path / "model.nb")


@pytest.mark.parametrize("version", [0, 1, 2])
@fuzzed(30)
@given(st.binary(max_size=40), st.integers(0, 50))
def test_any_body_with_a_right_checksum_is_refused(tmp_path_factory, version, body, text_length):
    refusal(sealed(version, text_length, body), tmp_path_factory.getbasetemp() / "body.nb")


def test_a_body_cannot_claim_more_than_it_could_unpack_to(tmp_path):
    body = (10 << 30).to_bytes(8, "little") + pa.compress(b"{}", "zstd", asbytes=True)
    assert "claims" in refusal(sealed(2, 2, body), tmp_path / "model.nb")


def test_the_fixtures_hold_every_type_of_record():
    entries = (slots(opened(path.read_bytes())[0]) for path in CURRENT.glob("*.nb"))
    assert {kind_of(value) for own in entries for *_, value in own} >= set(RECORD_CLASSES)
    assert naivete.read_model(CURRENT / "larger-tables.nb").layers[2].n_tables


def test_the_description_covers_larger_tables_and_unknown_cells(tmp_path):
    (frame, y), (asked, _) = mixed(6000), mixed(200, seed=1)
    model = NaiveBayes().fit(frame, np.where(frame.a * frame.b * frame.visits > 1, "odd", y))
    assert model.model_.layers[2].n_tables
    asked.loc[::3, "a"], asked.loc[::5, "colour"] = np.nan, "mauve"
    model.save(tmp_path / "model.nb")
    found = probabilities((tmp_path / "model.nb").read_bytes(), asked.to_dict("list"))
    with pytest.warns(NewValuesWarning):
        assert_allclose(found, model.predict_proba(asked), atol=1e-12)


def test_a_model_that_is_read_without_its_estimator_serves_json():
    served, estimator = (
        naivete.read_model(CURRENT / "spelled.nb"),
        naivete.load(CURRENT / "spelled.nb"),
    )
    row = json.loads('{"paid": 1.5, "since": "2024-01-13", "seen": null, "shift": 2}')
    assert json.loads(json.dumps(served.explain_one(row))) == estimator.explain_one(row)
    assert_equal(served.predict_proba([row]), estimator.predict_proba([row]))
    for call in served.predict_one, served.explain_one:
        with pytest.raises(InputError):
            call(row | {"shift": 10**400})


def test_a_model_can_come_through_a_pipe(tmp_path):
    model = NaiveBayes(plain=True).fit({"x": ["a", "b"]}, [0, 1])
    model.save(tmp_path / "m.nb")
    source, sink = os.pipe()
    os.write(sink, (tmp_path / "m.nb").read_bytes())
    os.close(sink)
    with os.fdopen(source):
        assert naivete.load(f"/dev/fd/{source}").predict_one({"x": "b"}) == 1
