"""Run the command line in this process."""

import csv
import io

from click.testing import CliRunner

from naivete.cli import cli


def run(*arguments, ok=True, stdin=None):
    """Return click's result. A failure must be a message, never a traceback."""
    result = CliRunner().invoke(cli, list(map(str, arguments)), stdin, catch_exceptions=False)
    assert ok is None or (result.exit_code == 0) == ok, result.output
    return result


def predictions(*arguments, **settings):
    """Return the rows that `naivete predict` prints, as dictionaries."""
    return list(csv.DictReader(io.StringIO(run("predict", *arguments, **settings).stdout)))
