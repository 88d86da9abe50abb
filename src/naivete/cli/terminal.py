"""Notes, tables and progress. Whatever a user's text holds, the terminal shows it as text."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

import click

Item = TypeVar("Item")

# Control characters, and those that reorder the text around them.
CONTROLS = "[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"


def printable(text: object) -> str:
    """Return one line of text, with each control character spelled out."""
    return re.sub(CONTROLS, lambda match: ascii(match[0])[1:-1], str(text))


def note(*messages: str) -> None:
    """Tell the user something that is not the result."""
    for message in messages:
        click.echo(printable(message), err=True)


def say(text: str = "", bold: bool = False) -> None:
    """Print one line of the result."""
    click.secho(printable(text), bold=bold or None)


def print_table(header: Sequence[object], rows: Iterable[Sequence[object]], left: int = 1) -> None:
    """Print a table with its first `left` columns flush left, and the others flush right."""
    from rich.cells import cell_len

    lines = [[printable(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        gaps = [" " * (width - cell_len(cell)) for width, cell in zip(widths, line, strict=True)]
        cells = [
            c + gap if i < left else gap + c
            for i, (c, gap) in enumerate(zip(line, gaps, strict=True))
        ]
        click.echo("  " + "  ".join(cells).rstrip())


def with_progress(items: Iterable[Item], title: str, done: Callable[[], float]) -> Iterator[Item]:
    """Yield `items`, and on a terminal draw a bar for the share that `done` returns."""
    if not sys.stderr.isatty():
        yield from items
        return
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(title, total=1.0)
        for item in items:
            yield item
            bar.update(task, completed=done())
