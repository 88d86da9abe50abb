"""naivete export --to scorecard"""

from collections.abc import Callable
from typing import Any

import click

from naivete.cli.choices import DecisionChoices
from naivete.cli.inputs import as_batch, model_data
from naivete.cli.output import check_output, csv_output
from naivete.cli.terminal import note
from naivete.core.data.arrow import as_text
from naivete.core.model import Model
from naivete.export.scorecard import FIELDS, Scorecard
from naivete.io.datasets.base import ColumnChoices
from naivete.io.readers.options import ReadOptions

_SCALE = (
    ("--points", 600.0, "For a scorecard: the score at --odds."),
    ("--odds", 50.0, "The odds of the --positive class at --points."),
    ("--pdo", 20.0, "The points that double the odds."),
)


def card_options(command: Callable[..., Any]) -> Callable[..., Any]:
    command = click.option(
        "-t", "--target", metavar="COL", help="Their labels, if the model does not know."
    )(command)
    command = click.option(
        "--test", metavar="FILE", help="Measure the scorecard's own AUC on these labelled rows."
    )(command)
    for name, default, text in reversed(_SCALE):
        command = click.option(name, metavar="X", default=default, show_default=True, help=text)(
            command
        )
    return command


def write_card(
    model: Model,
    output: str | None,
    decision: DecisionChoices,
    points: float,
    odds: float,
    pdo: float,
    test: str | None,
    target: str | None,
) -> None:
    card = Scorecard.of(model.scoring, points, odds, pdo, decision.positive_class(model.labels))
    measured = "To measure the card's own AUC, give labelled rows with --test FILE."
    if test:
        from naivete.estimators.card_aucs import card_aucs  # scikit-learn is slow to import.

        data = model_data([test], model, ColumnChoices(target), ReadOptions())
        check_output(output, [test, *data.paths])
        aucs = card_aucs(model, card, map(as_batch, data.shown("Scoring")))
        note(*data.notes)
        measured = f"The card's AUC is {aucs['auc']:.4f}, and the model's {aucs['model_auc']:.4f}."
    lines = card.lines()
    lines["column"] = list(map(str, lines["column"]))
    with csv_output(output, FIELDS) as writer:
        writer.write(list(lines.values()))
    note(
        f"{points:g} points are odds of {odds:g} to 1 on {as_text(card.toward)}, and {pdo:g} more "
        "double them.",
        measured,
    )
