"""naivete export"""

import numpy as np
import onnxruntime
import pyarrow as pa
import pytest
from cli.running import run
from export.databases import SQLite
from numpy.testing import assert_allclose

from naivete import NaiveBayes

ROWS = pa.table({"größe": [1.0, 2, 4, 7, 8, 11], "id": list("abcdef")})


@pytest.fixture
def saved(tmp_path):
    model = NaiveBayes(plain=True, columns={"id": "ignore"}).fit(ROWS, list("sssLLL"))
    model.save(tmp_path / "model.nb")
    return tmp_path / "model.nb"


def test_the_query_runs_with_the_chosen_costs(saved):
    options = ["--dialect", "sqlite", "--table", "t", "--keep", "id", "--cost", "L=1e9"]
    database = SQLite()
    database.load(ROWS)
    names, rows = database.run(run("export", saved, "--to", "sql", *options).stdout)
    assert names == ["id", "prediction", "p_L", "p_s"]
    assert [row[1] for row in rows] == ["L"] * 6
    assert rows[0][3] > 0.99


def test_reasons_are_only_for_sql(saved):
    assert '"reason_2"' in run("export", saved, "--explain", "2").stdout
    assert "only to --to sql" in run("export", saved, "--to=onnx", "--explain=2", ok=False).stderr


def test_a_file_holds_what_would_be_printed(saved, tmp_path):
    run("export", saved, "-o", tmp_path / "score.sql")
    assert (tmp_path / "score.sql").read_text("utf-8") == run("export", saved).stdout


def test_a_failure_leaves_files_alone(saved, tmp_path):
    before, output = saved.read_bytes(), tmp_path / "score.sql"
    output.write_text("old")
    assert "also an input" in run("export", saved, "-o", saved, ok=False).stderr
    assert "not a dialect" in run("export", saved, "--dialect", "x", "-o", output, ok=False).stderr
    assert (saved.read_bytes(), output.read_text()) == (before, "old")


@pytest.mark.parametrize("plain", [True, False])
def test_a_text_that_is_made_unknown_does_not_stop_an_export(tmp_path, plain):
    rows = pa.table({"size": np.arange(60.0), "note": ["far too small", "just the size"] * 30})
    labels = np.arange(60) + 20 * (np.arange(60) % 2) > 40
    model, saved = NaiveBayes(plain=plain, columns={"note": "text"}), tmp_path / "model.nb"
    model.fit(rows, labels).save(saved)
    expected = model.without("note").predict_proba(rows)[:, 1]
    assert "make it unknown" in run("export", saved, ok=False).stderr

    database, command = SQLite(), ["export", saved, "--unknown", "note"]
    database.load(rows.select(["size"]))
    query = run(*command, "--dialect", "sqlite", "--table", "t", "--explain", 2).stdout
    assert_allclose([row[2] for row in database.run(query)[1]], expected, atol=1e-9)
    session = onnxruntime.InferenceSession(run(*command, "--to", "onnx").stdout_bytes)
    _, found = session.run(None, {"size": np.arange(60.0)[:, np.newaxis]})
    assert_allclose(found[:, 1], expected, atol=1e-9)
