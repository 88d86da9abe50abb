"""Options that several commands share. Each group reaches a command as one argument."""

import functools
import math
import re
from collections.abc import Callable, Collection
from dataclasses import fields
from typing import Any

import click

from naivete.cli.choices import DecisionChoices, ModelChoices
from naivete.core.data.schema import KINDS
from naivete.io.datasets.base import ColumnChoices
from naivete.io.readers.options import ReadOptions

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


class _Grouped(click.Option):
    """An option that `--help` lists under a heading."""

    def __init__(self, *names: Any, heading: str, **settings: Any) -> None:
        super().__init__(*names, **settings)
        self.heading = heading


class _Share(click.FloatRange):
    def convert(self, value: Any, param: Any, ctx: Any) -> Any:
        share = super().convert(value, param, ctx)
        if math.isnan(share):
            self.fail("nan is not a share between 0 and 1.", param, ctx)
        return share


SHARE = _Share(0, 1, min_open=True, max_open=True)


class Command(click.Command):
    """A command whose help lists its own options first, and each shared group apart."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        groups: dict[str, list[tuple[str, str]]] = {"Options": []}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (line := parameter.get_help_record(ctx)):
                heading = parameter.heading if isinstance(parameter, _Grouped) else "Options"
                groups.setdefault(heading, []).append(line)
        for heading, lines in groups.items():
            with formatter.section(heading):
                formatter.write_dl(lines)


def _group(argument: str, kind: Any, heading: str, options: dict[str, dict[str, Any]]) -> Decorator:
    """Return a decorator that adds `options` and passes their values as one `kind`."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(command)
        def gathered(**values: Any) -> Any:
            own = {f.name: values.pop(f.name) for f in fields(kind) if f.name in values}
            return command(**values, **{argument: kind(**own)})

        for names, settings in reversed(options.items()):
            click.option(*names.split(), cls=_Grouped, heading=heading, **settings)(gathered)
        return gathered

    return decorate


def _assignments(texts: Collection[str], example: str) -> dict[str, str]:
    """Split each A=1,B=2. A name, such as <=50K, may hold the sign or a comma itself."""
    pairs = {}
    for text in texts:
        for part in re.findall(r"(.+?=[^=,]*(?=,|$)|.+),?", text) or [text]:
            name, sign, value = part.rpartition("=")
            if not (sign and name):
                raise click.BadParameter(f"{part!r} should look like {example}.")
            pairs[name] = value
    return pairs


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise click.BadParameter(f"{text!r} is not a number.") from None


def _amounts(texts: Collection[str]) -> dict[str, float]:
    return {name: _number(value) for name, value in _assignments(texts, "CLASS=NUMBER").items()}


def _priors(texts: tuple[str, ...]) -> dict[str, float] | str:
    return "balanced" if texts == ("balanced",) else _amounts(texts)


def _kinds(texts: Collection[str]) -> dict[str, str]:
    kinds = _assignments(texts, "zip=categorical")
    if wrong := [kind for kind in kinds.values() if kind not in KINDS]:
        raise click.BadParameter(f"{wrong[0]!r} is not a kind. Choose from: {', '.join(KINDS)}.")
    return kinds


def _directions(texts: Collection[str]) -> dict[str, int]:
    pairs = _assignments(texts, "income=-1")
    if wrong := [sign for sign in pairs.values() if sign not in ("+1", "1", "-1", "0")]:
        raise click.BadParameter(f"{wrong[0]!r} is not a direction. Give +1 or -1.")
    return {name: int(sign) for name, sign in pairs.items()}


def _lines(texts: Collection[str]) -> frozenset[int]:
    lines: set[int] = set()
    for part in (part for text in texts for part in text.split(",")):
        match = re.fullmatch(r"(\d{1,18})(?:-(\d{1,18}))?", part.strip())
        first, last = (int(match[1]), int(match[2] or match[1])) if match else (0, 0)
        if not 0 < first <= last <= first + 1_000_000:
            raise click.BadParameter(f"{part!r} should be a line, or up to a million as in 1-3.")
        lines.update(range(first, last + 1))
    return frozenset(lines)


def _option(metavar: str | None, text: str, parse: Any = None, **settings: Any) -> dict[str, Any]:
    callback = parse and (lambda _context, _parameter, value: parse(value))
    return {"metavar": metavar, "help": text, "callback": callback, **settings}


reading_options = _group(
    "reading",
    ReadOptions,
    "Reading (needed only when a message asks for one)",
    {
        "--encoding": _option("NAME", "For text not in UTF-8, UTF-16 or Windows-1252."),
        "--separator": _option(
            "CHAR", "Such as ';', tab or space.", lambda text: _SEPARATOR_NAMES.get(text, text)
        ),
        "--quotes/--no-quotes": _option(None, "Whether quotes enclose cells.", default=None),
        "--header/--no-header": _option(None, "Whether a row names the columns.", default=None),
        "--decimal": _option(None, "The decimal mark.", type=click.Choice([".", ","])),
        "--dates": _option(
            None, "How to read 01/02/2024.", type=click.Choice(["day-first", "month-first"])
        ),
        "--sheet": _option("NAME", "The sheet of a workbook."),
        "--skip": _option("LINES", "Lines to leave out, such as 1-3,170.", _lines, multiple=True),
        "--missing": _option("TEXT", "One more spelling of a missing cell.", multiple=True),
        "--not-missing": _option("TEXT", "Keep NA or the like as a category.", multiple=True),
    },
)

_LABEL_OPTIONS = {
    "-t --target": _option("COL", "The column of labels: a name, or a position from 1."),
    "--labels": _option("FILE", "For images: a file with one label to a line."),
    "--height": _option(
        "N", "For images in characters: the lines in each.", type=click.IntRange(1)
    ),
    "--class label": _option("CLASS", "For mail: the class of every message."),
    "--weight": _option("COL", "A column with the weight of each row."),
}
label_options = _group("choices", ColumnChoices, "Columns", _LABEL_OPTIONS)
column_options = _group(
    "choices",
    ColumnChoices,
    "Columns",
    _LABEL_OPTIONS
    | {
        "--group": _option("COL", "Hold out rows with the same value here together."),
        "--columns": _option("A,B", "Use only these columns.", multiple=True),
        "--ignore": _option("COL", "Leave a column out. May be repeated.", multiple=True),
        "--kind kinds": _option(
            "COL=KIND", f"One of: {', '.join(KINDS)}. May be repeated.", _kinds, multiple=True
        ),
    },
)

model_options = _group(
    "recipe",
    ModelChoices,
    "Model",
    {
        "--plain": _option(
            None, "The textbook model: less accurate, but it can forget and merge.", is_flag=True
        ),
        "--alpha alphas": _option(
            "N",
            "Smoothing: what is added to each count.  [default: 1]",
            lambda text: tuple(map(_number, text.split(","))),
            default="1",
        ),
        "--method": _option(
            None,
            "Bayes' rule, or the product of p-values.  [default: bayes]",
            type=click.Choice(["bayes", "pvalue"]),
            default="bayes",
        ),
        "--max-order": _option(
            "N", "The most columns in one table: 1 for single columns.", type=click.IntRange(1)
        ),
        "--monotonic": _option(
            "COL=+1",
            "A rise must not lower (or with -1, raise) the chance of the --positive class.",
            _directions,
            multiple=True,
        ),
        "--interactions": _option(
            "N", "The most terms of several columns; 0 for none.", type=click.IntRange(0)
        ),
    },
)

decision_options = _group(
    "decision",
    DecisionChoices,
    "Decisions",
    {
        "--priors": _option(
            "SHARES", "'balanced', or shares such as no=0.99,yes=0.01.", _priors, multiple=True
        ),
        "--cost costs": _option(
            "CLASS=N", "The cost of missing a class; the others cost 1.", _amounts, multiple=True
        ),
        "--threshold": _option(
            "P",
            "Of two classes, predict the positive one above this probability.",
            type=SHARE,
        ),
        "--positive": _option("CLASS", "The positive class.  [default: the last of two, sorted]"),
    },
)
