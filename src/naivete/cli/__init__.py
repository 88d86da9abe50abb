"""The command line. Each command is a module that exposes `command`, loaded only when it runs."""

import difflib
import errno
import gc
import importlib
import os
import sys
from typing import Any

import click

from naivete.cli.process import drop_unwritable, exit_on_signals, prepare_streams
from naivete.errors import InputError
from naivete.wording import printable

# The summaries stand here so that `naivete --help` imports no command.
COMMANDS = {
    "train": "Learn a model from labelled data, and save it.",
    "predict": "Write each row's predicted class and probabilities as CSV.",
    "evaluate": "Measure accuracy on rows that the model has not seen.",
    "drift": "Compare new rows with those that a model was trained on.",
    "show": "Print a model's priors and tables, or work one row out by hand.",
    "update": "Teach a model more rows, or make a plain one forget some.",
    "merge": "Join plain models into one, as if trained on all their rows.",
    "export": "Write a model as SQL, as ONNX or as a scorecard.",
    "flatten": "Write images as CSV, with one row of pixels for each.",
    "scan": "Find what an image model knows, such as faces, in pictures.",
    "demo": "Train and evaluate on built-in data, and write a report.",
    "compile": "Fill the kernel cache, so that later runs do not compile.",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            close = difflib.get_close_matches(cmd_name, COMMANDS, n=1)
            if close and not ctx.resilient_parsing:
                ctx.fail(f"No such command {cmd_name!r}. Did you mean {close[0]!r}?")
            return None
        command: click.Command = importlib.import_module(f"naivete.cli.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            result = super().invoke(ctx)
            sys.stdout.flush()
        except BrokenPipeError:
            ctx.exit(141)
        except KeyboardInterrupt:
            ctx.exit(130)
        except InputError as error:
            raise click.ClickException(printable(str(error))) from None
        except UnicodeEncodeError as error:  # Python keeps an argument's bad bytes as surrogates.
            raise click.ClickException(f"{error.object[:60]!a} is not valid text.") from None
        except MemoryError as error:
            raise click.ClickException(f"Out of memory. {error}".strip()) from None
        except OSError as error:
            if error.errno == errno.EBADF and sys.__stdout__ is None:
                raise click.ClickException("Standard output is closed.") from None
            where = f"{os.fsdecode(error.filename)}: " if error.filename else ""
            raise click.ClickException(printable(f"{where}{error.strerror or error}")) from None
        return result


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="naivete")
def cli() -> None:
    """Naive Bayes for tables, text and images.

    \b
      naivete train customers.csv --target churn -o churn.nb
      naivete predict churn.nb new.csv -o scored.csv
    """


def main() -> None:
    """Run the program."""
    prepare_streams()
    # The imports make many objects and no garbage; searching them would cost a fifth of a second.
    gc.set_threshold(200_000)
    try:
        with exit_on_signals():
            cli(prog_name="naivete")
    except OSError as error:  # The help, or the message of another error, could not be written.
        sys.exit(f"Error: {error.strerror}")
    finally:
        drop_unwritable()
        gc.freeze()
