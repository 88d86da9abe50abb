"""What the commands write is safe to open, and never costs the user a file."""

import csv
import io
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from cli.running import run

from naivete.cli import COMMANDS
from naivete.cli.output import CsvWriter

PROGRAM = [sys.executable, "-m", "naivete"]


def written(cells):
    stream = io.BytesIO()
    CsvWriter(stream, ["=name", "n"]).write([cells, list(range(len(cells)))])
    return [row[0] for row in csv.reader(io.StringIO(stream.getvalue().decode(), newline=""))]


def test_formulas_stay_text():
    live = ["=1+1", "+SUM(A1)", "-2+3", "@SUM(1)", " =1", "\t=1", "＝1", "-1\n=2"]
    assert written(live) == [f"'{cell}" for cell in ["=name", *live]]


def test_ordinary_text_is_unchanged():
    plain = [
        "+",
        "-",
        "-1",
        "+1.5e3",
        "--",
        "<=50K",
        'say "a, b"',
        "two\nlines",
        "a;=1",
        "",
        "数据",
    ]
    assert written(plain)[1:] == plain


@pytest.mark.parametrize(
    "arguments",
    [
        "train a.csv -t label -o a.csv",
        "train *.csv -t label -o link",
        "predict m.nb a.csv -o a.csv",
        "predict m.nb a.csv -o m.nb",
        "update m.nb a.csv -o a.csv",
        "merge m.nb m.nb -o m.nb",
    ],
)
def test_no_output_over_an_input(model, arguments):
    Path("link").symlink_to("a.csv")
    assert "also an input" in run(*arguments.split(), ok=False).stderr


def test_a_late_failure_leaves_the_old_output(write, model):
    write("out.csv", "old")
    write("bad.csv", "kg,colour\nx,r\n")
    before = set(Path().iterdir())
    run("predict", model, "a.csv", "bad.csv", "-o", "out.csv", ok=False)
    assert (Path("out.csv").read_text(), set(Path().iterdir())) == ("old", before)


def test_terminal_codes_stay_text(write):
    write("a.csv", "[red]c,y\n\x1b[2Jv,\x1b]0;a\nw,b\n")
    shown = (
        run("train", "a.csv", "-t", "y", "--plain", "-o", "m.nb").output
        + run("show", "m.nb").output
    )
    assert "\x1b" not in shown
    assert "\\x1b[2Jv" in shown
    assert "[red]c" in shown


@pytest.mark.parametrize("name", COMMANDS)
def test_help(name):
    assert run(name, "--help").stdout.startswith("Usage:")


def test_the_heavy_libraries_stay_unloaded(model):
    script = """
import sys
from naivete.cli import cli
scoring = "predict d.nb a.csv --explain 1", "evaluate a.csv --model m.nb"
for words in ("train a.csv -t label -o d.nb", *scoring, "show m.nb"):
    cli(words.split(), standalone_mode=False)
sys.exit(str({"sklearn", "pandas", "matplotlib"} & set(sys.modules) or "") or 0)
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def test_a_closed_pipe_is_quiet(write, model):
    write("many.csv", "kg,colour\n" + "4,r\n" * 50_000)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*PROGRAM, "predict", model, "many.csv"], **pipes) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_is_quiet_and_leaves_nothing(write, model, number):
    write("out.csv", "old")
    write("many.csv", "kg,colour\n" + "4,r\n" * 1_000_000)
    before = set(Path().iterdir())
    words = ["predict", model, "many.csv", "--explain", "2", "-o", "out.csv"]
    # A shell's background jobs inherit an ignored SIGINT.
    restore = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with subprocess.Popen(
        [*PROGRAM, *words], stderr=subprocess.PIPE, preexec_fn=restore
    ) as process:
        while set(Path().iterdir()) == before and process.poll() is None:
            time.sleep(0.01)
        time.sleep(0.1)
        os.kill(process.pid, number)
        assert (process.stderr.read(), process.wait()) == (b"", 128 + number)
    assert (Path("out.csv").read_text(), set(Path().iterdir())) == ("old", before)
