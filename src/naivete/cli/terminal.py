"""Notes, tables and progress. Whatever a user's text holds, the terminal shows it as text."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

import click

from naivete.io.cleanup import on_interruption
from naivete.wording import aligned, printable

Item = TypeVar("Item")

_ERASE_LINE, _SHOW_CURSOR = b"\r\x1b[2K", b"\x1b[?25h"


def note(*messages: str) -> None:
    """Tell the user something that is not the result."""
    for message in messages:
        click.echo(printable(message), err=True)


def say(text: str = "", bold: bool = False) -> None:
    """Print one line of the result."""
    click.secho(printable(text), bold=bold or None)


def heading(text: str) -> None:
    """Start a part of the result."""
    say()
    say(text, bold=True)


def print_table(header: Sequence[object], rows: Iterable[Sequence[object]], left: int = 1) -> None:
    """Print a table with its first `left` columns flush left, and the others flush right."""
    click.echo("\n".join(aligned(header, rows, left)))


def with_progress(items: Iterable[Item], title: str, done: Callable[[], float]) -> Iterator[Item]:
    """Yield `items`, and on a terminal draw a bar for the share that `done` returns."""
    if not sys.stderr.isatty():
        yield from items
        return
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    bar = Progress(console=console, transient=True, redirect_stdout=False)
    with on_interruption(lambda: os.write(2, _ERASE_LINE + _SHOW_CURSOR)), bar:
        # An error in the caller leaves this generator open, and would leave the cursor hidden.
        click.get_current_context().call_on_close(bar.stop)
        task = bar.add_task(title, total=1.0)
        for item in items:
            yield item
            bar.update(task, completed=done())
