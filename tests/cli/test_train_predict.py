"""train and predict, from files to files."""

import gzip
import math
import random
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from cli.running import predictions, run

import naivete
from naivete.io.readers import delimited


def made_up(rows, seed=0):
    rng = np.random.default_rng(seed)
    label = rng.integers(0, 3, rows)
    colour = np.array(list("rgbw"))[(label + rng.integers(0, 2, rows)) % 4]
    return pd.DataFrame({"x": rng.normal(label).round(3), "colour": colour, "label": label})


def test_known_answer_by_name_in_any_order(model):
    [row] = predictions(model, "-", stdin="extra,colour,kg\n0,r,4\n")
    assert list(row) == ["prediction", "p_a", "p_b"]
    assert (row["prediction"], float(row["p_a"])) == ("a", pytest.approx(0.75))


def test_a_row_out_for_each_row_in(model):
    rows = predictions(model, "-", stdin="kg,colour\n,\n7,g\n?,new\n")
    assert [round(float(row["p_a"]), 2) for row in rows] == [0.5, 0, 0.5]
    assert run("predict", model, "-", stdin="kg,colour\n").stdout == "prediction,p_a,p_b\n"


def test_near_spellings_are_matched_and_told(model):
    result = run("predict", model, "-", stdin="KG ;Colour\n4,0; R\n")
    assert result.stdout == run("predict", model, "-", stdin="kg,colour\n4,r\n").stdout
    assert "'KG' of standard input as 'kg'" in result.stderr
    assert "' R' to 'r'" in result.stderr


@pytest.mark.parametrize("plain", [["--plain"], []])
def test_same_model_as_in_python(write, plain):
    frame = made_up(600)
    run("train", write("a.csv", frame.to_csv(index=False)), "-t", "label", *plain, "-o", "m.nb")
    fitted = naivete.NaiveBayes(plain=bool(plain)).fit(frame[["x", "colour"]], frame["label"])
    assert naivete.load("m.nb").classes_.tolist() == [0, 1, 2]
    run("predict", "m.nb", "a.csv", "-o", "out.csv.gz")
    written = pd.read_csv("out.csv.gz")
    np.testing.assert_allclose(written.iloc[:, 1:], fitted.predict_proba(frame), atol=1e-9)


@pytest.fixture
def thinning(monkeypatch):
    """Make a small file count as one of millions of rows."""
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 2000)
    for name, value in {"_SMALL_BYTES": 0, "_MANY_ROWS": 2000, "_DRAWN_ROWS": 1000}.items():
        monkeypatch.setattr(f"naivete.io.datasets.source.{name}", value)


def test_a_file_sorted_by_class_gives_as_good_a_model(write, thinning):
    frame, test = made_up(8000), made_up(2000, seed=1)
    losses = []
    for rows in (frame, frame.sort_values("label")):
        run("train", write("a.csv", rows.to_csv(index=False)), "-t", "label", "-o", "m.nb")
        model = naivete.load("m.nb")
        assert model.class_count_.sum() == 8000
        losses.append(-np.log(model.predict_proba(test)[np.arange(2000), test["label"]]).mean())
    assert losses[1] == pytest.approx(losses[0], abs=0.02)
    assert losses[1] < 0.5


def test_a_class_that_a_draw_would_miss_is_still_learned(write, thinning):
    frame = made_up(8000)
    frame.loc[[4000, 4001, 4002], ["x", "colour", "label"]] = 50, "pink", 7
    run("train", write("a.csv", frame.to_csv(index=False)), "-t", "label", "-o", "m.nb")
    whole = naivete.NaiveBayes().fit(frame[["x", "colour"]], frame["label"])
    np.testing.assert_allclose(
        naivete.load("m.nb").predict_proba(frame), whole.predict_proba(frame)
    )


def test_the_schema_decides_how_cells_are_read(write):
    write("a.csv", "zip,label\n007,x\n007,x\n100,y\nA1,y\nA2,y\n")
    run("train", "a.csv", "-t", "label", "--plain", "-o", "m.nb")
    rows = predictions("m.nb", "-", "--keep", "zip", stdin="zip\n100\n007\n")
    assert [(row["zip"], row["prediction"]) for row in rows] == [("100", "y"), ("007", "x")]


@pytest.mark.parametrize(
    ("labels", "classes"),
    [(["10", "9.0"], [9, 10]), (["007", "7"], ["007", "7"]), (["+", "-1"], ["+", "-1"])],
)
def test_labels_keep_their_spelling(write, labels, classes):
    write("a.csv", f"x,y\n1,{labels[0]}\n2,{labels[1]}\n3,\n")
    assert "Skipped 1 row" in run("train", "a.csv", "-t", "y", "--plain", "-o", "m.nb").stderr
    assert naivete.load("m.nb").classes_.tolist() == classes
    assert {row["prediction"] for row in predictions("m.nb", "a.csv")} == set(map(str, classes))


def test_a_late_label_that_is_not_a_number(write):
    write("1.csv", "x,y\n1,1\n2,2\n")
    write("2.csv", "x,y\n3,other\n")
    run("train", "*.csv", "-t", "y", "--plain", "-o", "m.nb")
    assert naivete.load("m.nb").classes_.tolist() == ["1", "2", "other"]


def test_files_without_a_header(write):
    write("a.data", "a,1.5,r\na,2.5,r\nb,7.5,g\nb,8.5,g\n")
    run("train", "a.data", "-t", "1", "--plain", "-o", "m.nb")
    for text in ("a,8.1,g\n", "8.1,g\n"):
        assert predictions("m.nb", "-", stdin=text)[0]["prediction"] == "b"
    assert "by order" in run("predict", "m.nb", "-", stdin="8.1\n", ok=False).stderr


def test_models_fitted_on_arrays_and_bare_texts(write):
    naivete.GaussianNB().fit([[0, 0], [1, 1], [8, 0], [9, 1]], list("aabb")).save("g.nb")
    for text in ("u,v\n8.5,0\n", "8.5,0\n"):
        assert predictions("g.nb", "-", stdin=text)[0]["prediction"] == "b"
    naivete.NaiveBayes(plain=True).fit(["red apple", "blue sky"], list("ab")).save("t.nb")
    assert len(predictions("t.nb", "-", stdin="text\nred, ripe\nblue, clear\n")) == 2
    assert "--no-header" in run("predict", "t.nb", "-", stdin="red\nblue\n", ok=False).stderr
    rows = predictions("t.nb", "-", "--no-header", stdin="red\n\nblue, clear\nquartz\n")
    assert [float(row["p_a"]) for row in rows] == pytest.approx([2 / 3, 1 / 2, 1 / 3, 1 / 2])


def test_folder_of_texts(write):
    write("mail/a/1.txt", "red apple")
    write("mail/b/1.txt", "blue sky")
    run("train", "mail", "--plain", "-o", "m.nb")
    write("new/note.txt", "red")
    [row] = predictions("m.nb", "new", "--keep", "file", "--explain", 1)
    assert float(row["p_a"]) == pytest.approx(2 / 3)
    assert (row["file"].endswith("note.txt"), "red" in row["reason_1"]) == (True, True)


def test_weights_equal_repeated_rows(write):
    write("a.csv", "c,n,y\nr,3,a\ng,1,a\ng,2,b\n")
    write("b.csv", "c,y\nr,a\nr,a\nr,a\ng,a\ng,b\ng,b\n")
    run("train", "a.csv", "-t", "y", "--weight", "n", "--plain", "-o", "a.nb")
    run("train", "b.csv", "-t", "y", "--plain", "-o", "b.nb")
    assert predictions("a.nb", "b.csv") == predictions("b.nb", "b.csv")


def test_priors_costs_and_thresholds(model):
    def answer(*options, path=model):
        [row] = predictions(path, "-", *options, stdin="kg,colour\n4,r\n")
        return row["prediction"], round(float(row["p_a"]), 6)

    assert answer("--priors", "a=0.1,b=0.9") == answer("--priors", "a=0.1") == ("b", 0.25)
    assert answer("--cost", "b=3.1") == answer("--threshold", 0.24) == ("b", 0.75)
    assert answer("--cost", "b=2.9") == answer("--threshold", 0.26) == ("a", 0.75)
    assert answer("--threshold", 0.8, "--positive", "a") == ("b", 0.75)
    run(
        "train",
        "a.csv",
        "-t",
        "label",
        "--columns",
        "kg,colour",
        "--plain",
        "--cost",
        "b=4",
        "-o",
        "c.nb",
    )
    assert answer(path="c.nb") == ("b", 0.75)


def test_log_odds_rank_what_rounds_to_one(model):
    rows = predictions(model, "-", "--log-odds", stdin="kg,colour\n4,r\n40,\n50,\n")
    assert [row["p_b"] for row in rows[1:]] == ["1", "1"]
    assert [float(row["log_odds_b"]) for row in rows] == pytest.approx([-math.log(3), 144, 184])


def test_reasons_come_strongest_first(model):
    [row] = predictions(model, "-", "--explain", 3, stdin="kg,colour\n1,r\n")
    reasons = [row[f"reason_{rank}"] for rank in (1, 2, 3)]
    assert reasons == ["kg 1: +12.0 toward a", "colour r: +1.1 toward a", ""]


def test_reject_rows_that_fit_no_class(write, model):
    write("a.csv", made_up(300).to_csv(index=False))
    run("train", "a.csv", "-t", "label", "--method", "pvalue", "-o", "p.nb")
    rows = predictions("p.nb", "-", "--reject", 0.01, stdin="x\n0\n50\n")
    assert [row["prediction"] for row in rows] == ["0", ""]
    assert "--method pvalue" in run("predict", model, "a.csv", "--reject", 0.01, ok=False).stderr


def test_gzip_on_standard_input(model):
    run(
        "train",
        "-",
        "-t",
        "label",
        "--ignore",
        "id",
        "--plain",
        "-o",
        "z.nb",
        stdin=gzip.compress(Path("a.csv").read_bytes()),
    )
    assert predictions("z.nb", "a.csv") == predictions(model, "a.csv")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train a.csv -o x.nb", "--target"),
        ("train a.csv -t lable -o x.nb", "Did you mean 'label'"),
        ("train b.csv -t label -o x.nb", "no file b.csv"),
        ("train a.csv -t label -o nowhere/x.nb", "no folder nowhere"),
        ("train a.csv -t label --kind kg=number -o x.nb", "not a kind"),
        ("train a.csv -t label --kind colour=gaussian -o x.nb", "line 2: 'r'"),
        ("train a.csv -t label --ignore label -o x.nb", "is the target"),
        ("train a.csv -t label --plain --cost c=2 -o x.nb", "no class 'c'"),
        ("train a.csv -t label --alpha -1 -o x.nb", "alpha"),
        ("train a.csv -t label --encoding rot13 -o x.nb", "not a known encoding"),
        ("predict a.csv m.nb", "a.csv"),
        ("predict m.nb a.csv --keep name", "no column 'name'"),
        ("predict m.nb a.csv --priors a=0.5,b=0.6", "sum to 1"),
    ],
)
def test_mistakes_get_a_message(model, arguments, message):
    result = run(*arguments.split(), ok=False)
    assert message in result.stderr
    assert not result.stdout


@pytest.mark.parametrize("spell", [str, lambda number: f"{number % 50}.5"])
def test_a_target_that_is_not_classes(write, spell):
    numbers = random.Random(0).sample(range(10**6), 1000)
    write("a.csv", "x,y\n" + "".join(f"1,{spell(number)}\n" for number in numbers))
    assert (
        "does not look like classes" in run("train", "a.csv", "-t", "y", "-o", "m", ok=False).stderr
    )
