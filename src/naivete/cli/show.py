"""naivete show"""

from collections.abc import Sequence

import click
import numpy as np

from naivete.arrays import Array
from naivete.cli.inputs import hide_pandas
from naivete.cli.models import amount, summary
from naivete.cli.terminal import note, print_table, say
from naivete.cli.worked_row import work_out
from naivete.data.arrow import as_text
from naivete.modelfile import read_model
from naivete.models.base import Model
from naivete.models.part import TermTable
from naivete.readers.names import Names

_TERMS, _VALUES, _CLASSES = 20, 24, 10


@click.command("show")
@click.argument("model_path", metavar="MODEL")
@click.option(
    "--row", metavar="COL=VALUE", multiple=True, help="Work out a row. Repeat it for each cell."
)
@click.option("--term", metavar="NAME", multiple=True, help="Show only this column or term.")
@click.option("--all", "everything", is_flag=True, help="Show every term, value and class.")
def command(model_path: str, row: Sequence[str], term: Sequence[str], everything: bool) -> None:
    """Print a model's priors and tables, or work one row out by hand.

    Terms come in order of importance: how far each moves the log-odds of a typical row.

    \b
      naivete show weather.nb
      naivete show weather.nb --row Outlook=Sunny --row Windy=no
    """
    hide_pandas()
    model = read_model(model_path)
    if row:
        work_out(model, row, None if everything else _CLASSES)
        return
    tables = model.tables()
    if term:
        names = Names([str(table.term) for table in tables], "term", "The model")
        tables = [tables[names.find(name)] for name in term]
    shown = tables if everything or term else tables[:_TERMS]
    classes = np.sort(
        np.argsort(-model.class_weights, kind="stable")[: None if everything else _CLASSES]
    )
    plain = "plain " * bool(model.parameters().get("plain"))
    target = "" if model.target is None else f" for {model.target}"
    say(f"{plain}{model.estimator_name}{target}: {summary(model)}")
    _print_priors(model, classes)
    if len(shown) > 1:
        _heading("Terms, by importance")
        lines = [(table.term, table.kind, f"{table.importance:.2f}") for table in shown]
        print_table(("term", "kind", "importance"), lines, left=2)
    for table in shown:
        _print_term(table, model, classes, None if everything else _VALUES)
    if len(shown) < len(tables) or len(classes) < len(model.labels):
        say()
        say(
            f"Shown: {len(shown):,} of {len(tables):,} terms and {len(classes):,} of "
            f"{len(model.labels):,} classes. --all shows the rest, and --term NAME one term."
        )
    note(*model.notes)


def _heading(text: str) -> None:
    say()
    say(text, bold=True)


def _print_priors(model: Model, classes: Array) -> None:
    _heading("Priors")
    weights, costs = model.class_weights, model.decision.class_costs(model.classes)
    lines = [
        [
            as_text(model.labels[c]),
            amount(weights[c]),
            _ratio(model.priors[c], weights[c], weights.sum()),
        ]
        + ([] if costs is None else [f"{costs[c]:g}"])
        for c in classes
    ]
    print_table(["class", "rows", "prior", *["cost if missed"] * (costs is not None)], lines)


def _print_term(table: TermTable, model: Model, classes: Array, limit: int | None) -> None:
    names = [as_text(model.labels[c]) for c in classes]
    if table.parameters:
        _heading(f"{table.term} ({table.kind})")
        lines = [
            [name, *(f"{v:,.6g}" for v in values[classes])]
            for name, values in table.parameters.items()
        ]
        print_table(["", *names], lines)
    rows = _chosen_values(table, limit)
    if not rows:
        return
    header = ["word" if table.kind == "text" else table.term, *names]
    if (counts := table.counts) is not None:
        _heading(f"{table.term}: frequencies")
        lines = [
            [table.values[r], *map(amount, counts[r, classes]), amount(counts[r].sum())]
            for r in rows
        ]
        if table.kind != "text":
            lines.append(["total", *map(amount, counts.sum(axis=0)[classes]), amount(counts.sum())])
        print_table([*header, "total"], lines)
    if (shares := table.likelihoods) is not None:
        _heading(f"{table.term}: likelihoods, P(value | class)")
        counts = np.zeros_like(shares) if counts is None else counts
        totals = counts.sum(axis=0)
        cells = [[_ratio(shares[r, c], counts[r, c], totals[c]) for c in classes] for r in rows]
    elif table.evidence is not None:
        _heading(f"{table.term}: evidence, added to each class's score")
        centred = table.evidence - table.evidence.mean(axis=1, keepdims=True)
        cells = [[f"{value:+.2f}" for value in centred[r, classes]] for r in rows]
    else:
        return
    print_table(header, [[table.values[r], *line] for r, line in zip(rows, cells, strict=True)])
    if len(rows) < len(table.values):
        say(f"  ({len(rows)} of {len(table.values):,} values; --all shows the rest)")


def _chosen_values(table: TermTable, limit: int | None) -> list[int]:
    """Return the values to list: the commonest categories, or an even spread of the bins."""
    count = len(table.values)
    if limit is None or count <= limit or table.kind == "text":
        return list(range(count)[:limit])
    if table.kind == "binned" or table.counts is None:
        return list(np.linspace(0, count - 1, limit).round().astype(int))
    return sorted(np.argsort(-table.counts.sum(axis=1), kind="stable")[:limit])


def _ratio(share: float, count: float, total: float) -> str:
    """Spell a probability, with the fraction that gives it if no smoothing came between."""
    text = f"{share:.3f}" if share >= 0.001 or share < 1e-9 else f"{share:.1e}"
    is_fraction = total > 0 and abs(share - count / total) < 1e-9
    return f"{amount(count)}/{amount(total)} = {text}" if is_fraction else text
