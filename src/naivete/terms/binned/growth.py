"""Making room in the default model's tables for categories that arrive late."""

from dataclasses import replace

import numpy as np

from naivete.core.data.arrow import as_text
from naivete.core.data.categories import UNSEEN, Categories, distinct_values
from naivete.core.data.table import Table
from naivete.core.encoders.grid import Axis, Grid
from naivete.core.forms.tables import Tables, rounded
from naivete.terms.binned.part import BinnedPart

# Categories times classes. A column that has this many takes no more.
MAX_COUNTS = 1_000_000


def with_categories(part: BinnedPart, table: Table) -> BinnedPart:
    """Return the part with a level of its own for each new category, with the usual evidence."""
    for source, name in enumerate(part.encoder.categories, part.encoder.sources.first_category):
        known, column = part.encoder.categories[name], table.arrow(name)
        rows = np.flatnonzero(known.encode(column) == UNSEEN)
        room = max(0, MAX_COUNTS // part.form.n_classes - len(known))
        if len(rows) and room:
            values, places = distinct_values(table.cells(name, rows), name)
            found = [values[place] for place in np.unique(places).tolist()]
            if known.are_strings:
                found = list(map(as_text, found))
            new = Categories.of([v for v in found if known.are_strings or type(v) is not str], name)
            part = _grown(part, source, Categories((*known.values, *new.values[:room])))
    return part


def _grown(part: BinnedPart, source: int, known: Categories) -> BinnedPart:
    encoder, form, grid = part.encoder, part.form, part.form.main.grid
    name, place = encoder.names[source], grid.terms[source][0][0]
    n_new, own = len(known) - len(encoder.categories[name]), grid.axes[place]

    def extended(tables: Tables) -> Tables:
        axes = tuple(
            replace(axis, levels=np.insert(axis.levels, -1, [axis.unseen] * n_new))
            if axis.source == source
            else axis
            for axis in tables.grid.axes
        )
        return Tables(Grid(axes, tables.grid.terms), tables.table)

    form = form.mapped(extended)
    # Joint tables may share the column's own axis, so that is added as another.
    levels = np.insert(own.levels, -1, own.size + np.arange(n_new))
    axes = (*form.main.grid.axes, Axis(source, own.size + n_new, levels, own.unseen))
    terms = (*grid.terms[:source], ((len(axes) - 1,),), *grid.terms[source + 1 :])
    table, ends = form.main.table, [grid.starts[source + 1]] * n_new
    cells = form.main.of_term(source)
    rows = part.counts[grid.span(source)].sum(axis=1) + 1e-9
    first = cells[own.unseen] if own.unseen >= 0 else rounded(rows @ cells / rows.sum())
    main = Tables(Grid(axes, terms).joined(Grid((), ())), np.insert(table, ends, first, axis=0))
    categories = encoder.categories | {name: known}
    sizes = np.array(list(map(len, categories.values())), np.int64)
    sources = replace(encoder.sources, category_counts=sizes)
    return replace(
        part,
        encoder=replace(encoder, categories=categories, sources=sources),
        form=replace(form, main=main),
        counts=np.insert(part.counts, ends, 0, axis=0),
    )
