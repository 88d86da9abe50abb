"""Files that could be misread without a word."""

from pathlib import Path

import pandas as pd
import pytest
from cli.running import predictions, run

from naivete import read_table
from naivete.io.modelfile import read_model
from naivete.io.readers import delimited, json_lines


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 8192)
    monkeypatch.setattr(json_lines, "BLOCK_BYTES", 8192)


def write(name, *lines):
    Path(name).write_text("".join(f"{line}\n" for line in lines), "utf-8")


def late(code):
    codes = [str(100 + row % 7) for row in range(4000)] + [code]
    return pd.DataFrame({"code": codes, "n": range(4001), "y": ["a", "b"] * 2000 + ["b"]})


@pytest.mark.parametrize("code", ["007", "12345678901234567"])
@pytest.mark.parametrize("form", [{}, {"sep": ";"}, {"quoting": 1}, None])
def test_late_codes_keep_their_spelling(small_blocks, code, form):
    frame = late(code)
    if form is None:
        frame.to_json("data", orient="records", lines=True)
    else:
        frame.to_csv("data", index=False, **form)
    read = read_table("data")
    assert read.to_dict("list") == frame.to_dict("list")
    assert "was read as codes" in read.attrs["notes"][0]


def test_training_starts_again_at_a_late_code(small_blocks):
    late("007").to_csv("data.csv", index=False)
    late("107").to_csv("first.csv", index=False)
    for files in (["data.csv"], ["first.csv", "data.csv"]):
        assert "as codes" in run("train", *files, "--target", "y", "--plain", "-o", "m.nb").stderr
        assert "007" in read_model("m.nb").known_values("code")
    run("train", "data.csv", "--target", "y", "--plain", "--kind", "code=gaussian", "-o", "m.nb")
    assert read_model("m.nb").column_kinds["code"] == "gaussian"


def test_folder_names_are_columns():
    frame = pd.DataFrame({"x": [1.5, 2.5, 3.5], "shop": ["a/b", "c", None], "y": list("pqq")})
    frame.to_parquet("seed=1/table", partition_cols=["shop", "y"])
    for source in ("seed=1/table", "seed=1/table/*/*/*.parquet"):
        read = read_table(source).sort_values("x", ignore_index=True)
        assert read.fillna("").to_dict("list") == frame.fillna("").to_dict("list")
    run("train", "seed=1/table", "--target", "y", "--columns", "shop", "--plain", "-o", "m.nb")
    assert [row["prediction"] for row in predictions("m.nb", "seed=1/table/shop=c")] == ["q"]


def test_predict_points_out_rows_with_no_values():
    write(
        "old.csv", "x,colour,sign,y", *(f"{n}.5,c{n % 3},{'+-'[n % 2]},{n % 2}" for n in range(30))
    )
    run("train", "old.csv", "--target", "y", "--plain", "-o", "m.nb")
    write("new.csv", "id,x,colour,sign", "1,-,-,", "2,1.5,c1,+", "3,,,-")
    result = run("predict", "m.nb", "new.csv", "--keep", "id")
    assert len(result.stdout.splitlines()) == 4
    assert "1 row had no value" in result.stderr
    assert "new.csv, line 2" in result.stderr


def test_columns_of_spilled_text_may_be_absent():
    texts = [f"{word} now and then again with you {n}" for n in range(20) for word in ("hi", "win")]
    rows = [f"{text.split()[0]},{text},," for text in texts]
    write("old.csv", "label,text,,", *rows, "hi,hi there,you, all")
    run("train", "old.csv", "--target", "label", "--plain", "-o", "m.nb")
    for lines in (["text", "win, now"], ["id,text,,", "1,win now,,"]):
        write("new.csv", *lines)
        assert [row["prediction"] for row in predictions("m.nb", "new.csv")] == ["win"]
    assert "prediction: win" in run("show", "m.nb", "--row", "win now").stdout


@pytest.mark.parametrize(
    "lines",
    [
        ["name,x", "----,-", "a,1", "b,2"],
        ["name|x", "----+-", "a|1", "b|2"],
        ["| name | x |", "|:---|---:|", "| a | 1 |", "| b | 2 |"],
        ["# name x", "a 1", "b 2"],
        ["name,x", "a\u200b,1", "\ufeffb,2"],
    ],
)
def test_rules_and_unseen_marks_are_not_data(lines):
    write("data.txt", *lines)
    assert read_table("data.txt").to_dict("list") == {"name": ["a", "b"], "x": [1, 2]}


def test_a_model_without_names_takes_a_file_with_them():
    write("old.csv", *(f"{n}.5,{n % 2 * 9}.{n},{n % 2}" for n in range(30)))
    run("train", "old.csv", "--target", "3", "--plain", "-o", "m.nb")
    write("new.csv", "height,width", "3.5,9.1", "4.5,0.2")
    assert [row["prediction"] for row in predictions("m.nb", "new.csv")] == ["1", "0"]


def test_a_second_header_is_pointed_out():
    write(
        "data.csv", "q1,q2", "Which colour?,Label", *(f"c{n % 3},{'ab'[n % 2]}" for n in range(40))
    )
    result = run("train", "data.csv", "--target", "q2", "--plain", "-o", "m.nb")
    assert "one row has the label 'Label'" in result.stderr


def test_numbers_with_a_unit_are_pointed_out():
    write("data.csv", "weight,seat", *(f"{n} kg,A{n}" for n in range(40)))
    (note,) = read_table("data.csv").attrs["notes"]
    assert "'weight' was read as words" in note


def test_slips_in_the_options_cost_nothing():
    for name in ("a.csv", "b.csv"):
        write(name, "x,y", "1,no", "2,yes")
    assert ".nb" in run("train", "-o", "a.csv", "b.csv", "--target", "y", ok=False).stderr
    assert (
        ".html" in run("evaluate", "--report", "a.csv", "b.csv", "--target", "y", ok=False).stderr
    )
    assert len(read_table("a.csv")) == 2
    arguments = ["a.csv", "--target", "y", "--plain", "--positive", "maybe", "-o", "m.nb"]
    assert "no class 'maybe'" in run("train", *arguments, ok=False).stderr
