import json
import re
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from cli.running import run
from PIL import Image
from sklearn.datasets import load_iris

import naivete
from naivete.cli import results
from naivete.core.batch import Batch
from naivete.core.data.frames import as_table
from naivete.core.data.labels import read_labels
from naivete.evaluation import totals
from naivete.evaluation.run import Extras, run_model


def figures(*arguments, **settings):
    return json.loads(run("evaluate", *arguments, "--json", **settings).stdout)


@pytest.fixture
def churn(write):
    random = np.random.default_rng(0)
    leaves = random.random(300) < 0.3
    frame = pd.DataFrame(
        {
            "home": np.arange(300) // 3,
            "bill": (random.normal(size=300) + leaves).round(3),
            "plan": np.where(random.random(300) < 0.3 + 0.4 * leaves, "month", "year"),
            "churn": np.where(leaves, "yes", "no"),
        }
    )
    write("churn.csv", frame.to_csv(index=False))
    return frame


def test_the_iris_example(write):
    name = write("iris.csv", load_iris(as_frame=True).frame.to_csv(index=False, header=False))
    found = figures(name, "-t", 5, "--plain", "--test-size", 0.3, "--seed", 42, "--no-stratify")
    assert found["confusion"] == [[19, 0, 0], [0, 12, 1], [0, 0, 13]]
    assert (found["rows"], found["classes"]) == (45, [0, 1, 2])


def test_the_product_of_p_values_on_iris(data):
    options = ["--target", 5, "--method", "pvalue", "--repeats", 100, "--no-stratify"]
    assert figures(data / "classic/iris.data", *options)["accuracy"] == pytest.approx(
        0.9447, abs=0.01
    )


def test_the_faces_example_with_its_mistakes(data):
    faces = data / "faces"
    files = [faces / "facedatatrain", "--labels", faces / "facedatatrainlabels", "--plain"]
    files += ["--test", faces / "facedatatest", "--test-labels", faces / "facedatatestlabels"]
    found = figures(*files, "--alpha", "1e-9,1")
    assert [line["test_accuracy"] for line in found["smoothing"]] == [133 / 150, 136 / 150]
    found = figures(*files, "--alpha", "1e-9")
    assert found["confusion"] == [[70, 7], [10, 63]]
    printed = run("evaluate", *files, "--alpha", "1e-9", "--mistakes", 1).stdout
    assert ", ".join(map(str, found["false_negatives"])) in printed
    first = 70 * found["mistakes"][0]["row"]
    drawing = (faces / "facedatatest").read_text().splitlines()[first : first + 70]
    assert [line.rstrip() for line in printed.splitlines()[-70:]] == [
        line.rstrip() for line in drawing
    ]


@pytest.mark.parametrize("plain", [True, False])
def test_the_command_gives_what_python_gives(churn, plain):
    options = ["--cost", "yes=5", "--priors", "balanced", "--group", "home", *["--plain"] * plain]
    found = figures("churn.csv", "-t", "churn", "--folds", 3, "--per-feature", *options)
    model = naivete.NaiveBayes(plain=plain, costs={"yes": 5}, priors="balanced")
    X, y = churn[["bill", "plan"]], churn["churn"]
    expected = naivete.evaluate(model, X, y, folds=3, groups=churn["home"], per_feature=True)
    assert found["confusion"] == expected.confusion.tolist()
    assert (found["cost"], found["per_feature"]) == (expected.cost, expected.per_feature)


def test_the_matrix_is_labelled_for_the_positive_class(churn):
    (a, b), (c, d) = figures("churn.csv", "-t", "churn", "--plain")["confusion"]
    for positive, names in (("yes", "TN FP FN TP"), ("NO", "TP FN FP TN")):
        printed = run(
            "evaluate", "churn.csv", "-t", "churn", "--plain", "--positive", positive
        ).stdout
        assert all(
            f"{name} {n}" in printed for name, n in zip(names.split(), (a, b, c, d), strict=True)
        )


def test_a_test_file_and_a_saved_model_agree(churn, write):
    write("old.csv", churn[:200].to_csv(index=False))
    write("new.csv", churn[200:].iloc[:, ::-1].to_csv(index=False, sep=";"))
    training = ["old.csv", "-t", "churn", "--ignore", "home", "--threshold", 0.2]
    run("train", *training, "-o", "m.nb")
    tested = figures(*training, "--test", "new.csv", "-o", "tested.csv")
    saved = figures(
        "new.csv", "--model", "m.nb", "-o", "saved.csv", "--report", "r.html", "--row", 3
    )
    for name in ("rows", "confusion", "log_loss", "auc", "cost", "thresholds", "false_positives"):
        assert tested[name] == saved[name]
    assert pd.read_csv("tested.csv").drop(columns="split").equals(pd.read_csv("saved.csv"))
    assert f"Row 3 has <b><bdi>{churn['bill'][203]}" in Path("r.html").read_text("utf-8")


def test_indices_count_the_rows_that_have_no_label(churn, write):
    churn.loc[[0, 5], "churn"] = None
    found = figures("-", "-t", "churn", "--plain", "-o", "out.csv", stdin=churn.to_csv(index=False))
    written = pd.read_csv("out.csv", index_col="row")
    assert list(written) == ["split", "actual", "prediction", "p_no", "p_yes"]
    assert written["actual"].to_dict() == churn["churn"].dropna().to_dict()
    assert set(churn["churn"][found["false_negatives"]]) == {"yes"}


def test_labels_stay_text_in_the_terminal_and_in_a_spreadsheet(write):
    rows = [f"{i % 7},{label}" for i in range(10) for label in ("[red]\x1b[2J", "=1+1")]
    name = write("odd.csv", "\n".join(["x,label", *rows]))
    result = run("evaluate", name, "-t", "label", "--plain", "--mistakes", 3, "-o", "out.csv")
    assert r"[red]\x1b[2J" in result.stdout
    assert "\x1b" not in result.output
    assert "'=1+1" in set(pd.read_csv("out.csv")["actual"])


def test_training_writes_a_report_of_the_saved_model(churn):
    run("train", "churn.csv", "-t", "churn", "--plain", "-o", "m.nb", "--report", "r.html")
    accuracy = figures("churn.csv", "-t", "churn", "--plain")["accuracy"]
    page = Path("r.html").read_text("utf-8")
    assert f"{accuracy:.1%} <span>accurate" in page
    assert "Predicting “churn” in churn.csv" in page


def test_a_report_that_fails_leaves_the_older_model(churn):
    Path("m.nb").write_bytes(b"older")
    Path("r.html").symlink_to("r.html")
    run(
        "train", "churn.csv", "-t", "churn", "--plain", "-o", "m.nb", "--report", "r.html", ok=False
    )
    assert Path("m.nb").read_bytes() == b"older"


@pytest.mark.usefixtures("one_path")
def test_a_saved_model_is_scored_in_flat_memory(monkeypatch):
    monkeypatch.setattr(totals, "MAX_SAMPLE_ROWS", 10_000)
    monkeypatch.setattr(totals, "MAX_LISTED_ERRORS", 1000)
    random = np.random.default_rng(0)
    model = naivete.GaussianNB().fit(random.normal(size=(50, 3)), np.arange(50) % 2).model_

    def peak(n_batches):
        batches = (
            Batch(
                as_table(random.normal(size=(5000, 3))),
                read_labels(np.arange(5000) % 2, None, 5000),
            )
            for _ in range(n_batches)
        )
        tracemalloc.start()
        assert run_model(model, batches, Extras()).rows == 5000 * n_batches
        highest = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return highest

    peak(1)
    assert peak(100) < 1.3 * peak(10)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--folds 3 --test churn.csv", "Choose one of"),
        ("--folds 1", "from 2"),
        ("--test-labels churn.csv", "goes with --test"),
        ("--model m.nb --plain", "no training options"),
        ("--method pvalue --alpha 1,2", "no smoothing"),
        ("--row 3", "--report"),
        ("--plain --row 300 --report r.html", "no labelled row 300"),
        ("--positive maybe", "maybe"),
        ("--group street", "street"),
        ("-o churn.csv", "also an input"),
        ("--report churn.csv", "also an input"),
        ("-o x.csv --report x.csv", "different files"),
        ("-o -", "name of a file"),
    ],
)
def test_a_mistake_gets_a_message_and_writes_nothing(churn, options, message):
    before = Path("churn.csv").read_text()
    assert message in run("evaluate", "churn.csv", "-t", "churn", *options.split(), ok=False).stderr
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("churn.csv", before)]


def test_pictures_are_named_by_their_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for number, pixels in enumerate(
        np.random.default_rng(0).integers(0, 255, (12, 8, 8), np.uint8)
    ):
        path = Path("pictures", "ab"[number % 2], f"{number}.png")
        path.parent.mkdir(exist_ok=True, parents=True)
        Image.fromarray(pixels).save(path)
    run("train", "pictures", "--plain", "-o", "m.nb")
    run("evaluate", "pictures", "--model", "m.nb", "-o", "saved.csv")
    assert (
        ".png): predicted"
        in run("evaluate", "pictures", "--plain", "--mistakes", 1, "-o", "folds.csv").stdout
    )
    for written in map(pd.read_csv, ("saved.csv", "folds.csv")):
        assert [Path(file).parent.name for file in written["file"]] == list("aaaaaabbbbbb")
        assert written["actual"].tolist() == list("aaaaaabbbbbb")


def test_a_large_training_file_is_cross_validated_on_a_sample(churn, monkeypatch):
    monkeypatch.setattr(results, "MAX_REPORT_ROWS", 150)
    run(
        "train",
        "churn.csv",
        "-t",
        "churn",
        "--method",
        "pvalue",
        "-o",
        "m.nb",
        "--report",
        "r.html",
    )
    page = Path("r.html").read_text("utf-8")
    assert "learned from all 300 rows" in page
    assert 100 < int(re.search(r"(\d+) rows scored by", page)[1]) < 200
