"""Any value of an option works or gives a message, and never a traceback."""

import shutil
from pathlib import Path

import click
import pytest
from cli.running import run
from fuzz.fuzzing import fuzzed
from hypothesis import given
from hypothesis import strategies as st

from naivete.cli import cli

COMMANDS = {
    "train": "data.csv -t label --plain -o new.nb",
    "predict": "default.nb data.csv",
    "evaluate": "data.csv -t label --plain",
    "drift": "default.nb data.csv",
    "show": "default.nb",
    "update": "plain.nb data.csv -o new.nb",
    "export": "default.nb",
}
# These name a place to write to or to connect to.
LEFT_OUT = {"--output", "--report", "--scheduler"}
WORDS = [
    *("", " ", "x", "colour", "day", "label", "yes", "no", "data.csv", "plain.nb", "é", "\udcff"),
    *("0", "1", "2", "7", "-1", "0.5", "1e-320", "1e308", "nan", "inf", "9" * 25, "²", "٣"),
    *("balanced", "text", "counts", "binned", "poisson", "tab", "utf-16", "hex", "idna", '"', "\n"),
]
VALUES = st.sampled_from(WORDS) | st.builds(
    "{}{}{}".format, st.sampled_from(WORDS), st.sampled_from("=,-."), st.sampled_from(WORDS)
)


@pytest.fixture(scope="module")
def stock(tmp_path_factory):
    folder = tmp_path_factory.mktemp("options")
    rows = (
        f"{n % 7},{'abc'[n % 3]},2024-01-{n + 1:02},{'no' if n % 7 < 3 else 'yes'}\n"
        for n in range(30)
    )
    (folder / "data.csv").write_text("x,colour,day,label\n" + "".join(rows))
    for name, option in ("default", "--max-order=1"), ("plain", "--plain"):
        run("train", folder / "data.csv", "-t", "label", option, "-o", folder / f"{name}.nb")
    return folder


def settings_of(option):
    names = st.sampled_from(
        [name for name in option.opts + option.secondary_opts if name[1] == "-"]
    )
    if option.is_flag:
        return names
    is_choice = isinstance(option.type, click.Choice)
    values = st.sampled_from(option.type.choices) if is_choice else VALUES
    return st.builds("{}={}".format, names, values)


@pytest.fixture
def options(stock, tmp_path, monkeypatch, name):
    monkeypatch.chdir(shutil.copytree(stock, Path(tmp_path, "work")))
    parameters = cli.get_command(None, name).params
    chosen = [p for p in parameters if isinstance(p, click.Option) and LEFT_OUT.isdisjoint(p.opts)]
    return st.lists(st.one_of(*map(settings_of, chosen)), min_size=1, max_size=2)


@pytest.mark.parametrize("name", COMMANDS)
@fuzzed(40)
@given(data=st.data())
def test_options(name, options, data):
    run(name, *COMMANDS[name].split(), *data.draw(options), ok=None)


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--missing=\udcff", "is not valid text"),
        ("--encoding=idna", "is not a known encoding"),
        ("--skip=" + "9" * 5000, "should be a line"),
        ("--keep=" + "9" * 5000, "no column"),
    ],
    ids=lambda text: ascii(text[:12]),
)
def test_odd_values_are_refused_with_their_cause(stock, option, message):
    result = run("predict", stock / "default.nb", stock / "data.csv", option, ok=False)
    assert message in result.stderr


def test_the_least_coverage_gives_sets(stock):
    assert (
        "set_size"
        in run("predict", stock / "default.nb", stock / "data.csv", "--coverage=1e-320").stdout
    )
