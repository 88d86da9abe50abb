"""show, update and merge."""

import subprocess
import sys
from pathlib import Path

import pytest
from cli.running import predictions, run

DAYS = {"Overcast,Yes": 5, "Rainy,Yes": 2, "Rainy,No": 2, "Sunny,Yes": 3, "Sunny,No": 2}
WEATHER = "Outlook,Play\n" + "".join(f"{day}\n" * count for day, count in DAYS.items())
MORE = "id,kg,colour,label\nk5,9,w,c\nk6,11,r,c\nk7,2,g,A\n"


def lines(*arguments):
    return [" ".join(line.split()) for line in run("show", *arguments).stdout.splitlines()]


def chances(model):
    rows = predictions(model, "-", stdin="kg,colour\n4,r\n8,w\n")
    return [float(row[name]) for row in rows for name in ("p_a", "p_b")]


def test_show_prints_the_textbook_tables(write):
    run("train", write("w.csv", WEATHER), "-t", "Play", "--plain", "--alpha", 0, "-o", "w.nb")
    shown = lines("w.nb")
    assert {"Yes 10 10/14 = 0.714", "Sunny 2 3 5", "Sunny 2/4 = 0.500 3/10 = 0.300"} <= set(shown)
    working = lines("w.nb", "--row", "outlook=sunny")
    assert "P(Yes | Outlook=sunny) = 0.7143 x 0.3 / 0.3571 = 0.6" in working
    assert "P(No | Outlook=Overcast) = 0.2857 x 0 / 0.3571 = 0" in lines(
        "w.nb", "--row", "Outlook=Overcast"
    )


def test_show_ranks_terms(model):
    shown = lines(model)
    start = shown.index("term kind importance")
    assert [line.split()[0] for line in shown[start + 2 : start + 4]] == ["kg", "colour"]
    assert "colour: frequencies" not in lines(model, "--term", "kg")


def test_a_worked_row_of_the_default_model_agrees_with_predict(write):
    run("train", write("w.csv", WEATHER + WEATHER[13:] * 9), "-t", "Play", "-o", "w.nb")
    [row] = predictions("w.nb", "-", stdin="Outlook\nSunny\n")
    line = next(
        line for line in lines("w.nb", "--row", "Outlook=Sunny") if line.startswith("P(Yes")
    )
    base, _, factor, _, evidence, _, result = line.split(" = ", 1)[1].split()
    assert float(result) == pytest.approx(float(row["p_Yes"]), abs=1e-3)
    assert float(base) * float(factor) / float(evidence) == pytest.approx(float(result), abs=1e-3)


@pytest.mark.parametrize(
    ("row", "message"), [("kg", "=VALUE"), ("gk=1", "no column"), ("kg=x", "'x'")]
)
def test_show_refuses_a_bad_row(model, row, message):
    assert message in run("show", model, "--row", row, ok=False).stderr


def test_update_merge_and_training_on_all_agree(write, model):
    options = ["-t", "label", "--ignore", "id", "--plain"]
    run("train", "a.csv", write("b.csv", MORE.replace("A", "a")), *options, "-o", "all.nb")
    run("train", "b.csv", *options, "-o", "b.nb")
    run("merge", model, "b.nb", "-o", "merged.nb")
    before = chances(model)
    assert "New classes: 'c'" in run("update", model, write("c.csv", MORE)).stderr
    assert chances(model) == pytest.approx(chances("all.nb"))
    assert chances("merged.nb") == pytest.approx(chances("all.nb"))
    run("update", model, "c.csv", "--forget")
    assert chances(model)[:2] == pytest.approx(before[:2])


@pytest.mark.parametrize(
    ("rows", "options"),
    [("kg,colour,label\n1,r,a\nx,r,a\n", []), ("kg,colour,label\n1,g,a\n", ["--forget"])],
)
def test_a_failed_update_leaves_the_model(model, rows, options):
    before = Path(model).read_bytes()
    run("update", model, "-", *options, stdin=rows, ok=False)
    assert Path(model).read_bytes() == before


def test_the_default_model_points_to_plain(model):
    run("train", "a.csv", "-t", "label", "-o", "d.nb")
    assert "--plain" in run("update", "d.nb", "a.csv", "--forget", ok=False).stderr
    assert "--plain" in run("merge", model, "d.nb", "-o", "x.nb", ok=False).stderr


def test_updates_at_the_same_time_all_count(model):
    words = [sys.executable, "-m", "naivete", "update", model, "a.csv"]
    processes = [subprocess.Popen(words) for _ in range(3)]
    assert [process.wait() for process in processes] == [0, 0, 0]
    assert "16 rows" in lines(model)[0]


def test_show_joins_bins_without_losing_rows(write):
    write("a.csv", "x,y\n" + "".join(f"{n}.5,{'ab'[n % 997 > n / 3]}\n" for n in range(3000)))
    run("train", "a.csv", "-t", "y", "-o", "m.nb")
    shown = lines("m.nb")
    start = shown.index("x: frequencies") + 3
    *ranges, total = shown[start : shown.index("", start)]
    assert (len(ranges), ranges[0][:5], total[-5:]) == (12, "up to", "3,000")
    assert sum(int(line.split()[-1]) for line in ranges) == 3000
