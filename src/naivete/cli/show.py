"""naivete show"""

from collections.abc import Sequence
from typing import Any, cast

import click
import numpy as np

from naivete.arrays import Array, Floats
from naivete.cli.inputs import hide_pandas
from naivete.cli.models import summary
from naivete.cli.terminal import note, print_table, say
from naivete.cli.worked_row import work_out
from naivete.data.arrow import as_text
from naivete.images.pixels import to_ascii
from naivete.modelfile import read_model
from naivete.models.base import Model
from naivete.models.image import ImageModel
from naivete.models.part import TermTable
from naivete.readers.names import Names
from naivete.wording import amount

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
    has_maps = isinstance(model, ImageModel) and not term
    tables = [] if has_maps else model.tables()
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
    if has_maps:
        _print_maps(cast(ImageModel, model), classes)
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
    priors = _probabilities(model.priors[:, np.newaxis], weights[:, np.newaxis], classes, [0])
    lines = [
        [
            as_text(model.labels[c]),
            amount(weights[c]),
            *prior,
            *([] if costs is None else [f"{costs[c]:g}"]),
        ]
        for c, prior in zip(classes, priors, strict=True)
    ]
    print_table(["class", "rows", "prior", *["cost if missed"] * (costs is not None)], lines)


def _print_maps(model: ImageModel, classes: Array) -> None:
    names = [as_text(label) for label in model.labels]
    chances = model.likelihood_maps()
    maps = {f"Chance of ink: {names[c]}": chances[..., c] for c in classes}
    if len(names) == 2:
        maps[f"Log-odds of ink toward {names[1]} (dense is high)"] = model.log_odds_maps()[..., 1]
    for title, values in maps.items():
        _heading(title)
        click.echo(to_ascii(values))


def _print_term(table: TermTable, model: Model, classes: Array, limit: int | None) -> None:
    names = [as_text(model.labels[c]) for c in classes]
    if table.parameters:
        _heading(f"{table.term} ({table.kind})")
        schema = getattr(model, "schema", None)
        is_time = schema and (table.term, "time") in zip(schema.names, schema.types, strict=True)
        lines = [
            [name, *(_figure(name, value, bool(is_time)) for value in values[classes])]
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
        cells = _probabilities(shares, counts, rows, classes)
    elif table.evidence is not None:
        _heading(f"{table.term}: evidence, added to each class's score")
        centred = table.evidence - table.evidence.mean(axis=1, keepdims=True)
        cells = [[f"{value:+.2f}" for value in centred[r, classes]] for r in rows]
    else:
        return
    print_table(header, [[table.values[r], *line] for r, line in zip(rows, cells, strict=True)])
    if len(rows) < len(table.values):
        say(f"  ({len(rows)} of {len(table.values):,} values; --all shows the rest)")


def _figure(name: str, value: float, is_time: bool) -> str:
    """Spell a parameter. A model keeps times in seconds."""
    if is_time and name == "mean" and np.isfinite(value):
        return str(np.datetime64(round(value), "s")).replace("T", " ").removeprefix("1970-01-01 ")
    if is_time and name == "standard deviation":
        return f"{value / 86_400:,.4g} days"
    return f"{value:,.6g}"


def _chosen_values(table: TermTable, limit: int | None) -> list[int]:
    """Return the values to list: the strongest cells, evenly spread bins or common categories."""
    count = len(table.values)
    if limit is None or count <= limit or table.kind == "text":
        return list(range(count)[:limit])
    if table.counts is None and table.evidence is not None:
        return sorted(np.argsort(-np.ptp(table.evidence, axis=1), kind="stable")[: limit // 3])
    if table.kind == "binned" or table.counts is None:
        return list(np.linspace(0, count - 1, limit).round().astype(int))
    return sorted(np.argsort(-table.counts.sum(axis=1), kind="stable")[:limit])


def _probabilities(
    shares: Floats, counts: Floats | None, rows: Any, columns: Any
) -> list[list[str]]:
    """Spell some of `shares`, with the fractions that give them if no smoothing came between."""
    cells = [
        [f"{p:.1e}" if 1e-9 < p < 0.001 else f"{p:.3f}" for p in shares[r, columns]] for r in rows
    ]
    if counts is None or not np.allclose(
        shares * (totals := counts.sum(axis=0)), counts, 1e-9, 1e-6
    ):
        return cells
    return [
        [
            f"{amount(counts[r, c])}/{amount(totals[c])} = {p}"
            for c, p in zip(columns, line, strict=True)
        ]
        for r, line in zip(rows, cells, strict=True)
    ]
