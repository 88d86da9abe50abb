"""naivete flatten"""

from collections.abc import Sequence

import click

from naivete.cli.inputs import hide_pandas
from naivete.cli.output import check_output, csv_output
from naivete.cli.terminal import note
from naivete.io.datasets.base import ColumnChoices
from naivete.io.datasets.images import open_images
from naivete.parallel import tiles
from naivete.terms.pixels.pixels import ink, position_names

_PIXELS_AT_ONCE = 1 << 23


@click.command("flatten")
@click.argument("patterns", metavar="IMAGES...", nargs=-1, required=True)
@click.option("--labels", metavar="FILE", help="A file with one label to a line.")
@click.option(
    "--height",
    metavar="N",
    type=click.IntRange(1),
    help="The lines in each image, if there are no labels to tell.",
)
@click.option("-o", "--output", metavar="OUT", help="Write to this file, not to standard output.")
def command(
    patterns: Sequence[str], labels: str | None, height: int | None, output: str | None
) -> None:
    """Write images as CSV, with one row of pixels for each.

    A pixel is 1 for ink and 0 for none, as the plain model sees it. The column `r2c7` is row 2 and
    column 7, counted from 0, and the last column is `label`.

    \b
      naivete flatten faces.txt --labels labels.txt -o faces.csv
      naivete train faces.csv --target label --plain -o faces.nb
    """
    hide_pandas()
    data = open_images(patterns, ColumnChoices(labels=labels, height=height))
    check_output(output, data.paths)
    names = position_names(*map(range, data.images.shape[1:]))
    label_columns = {} if data.labels is None else {"label": data.labels}
    with csv_output(output, [*names, *label_columns]) as writer:
        for start, stop in tiles(0, len(data.images), max(1, _PIXELS_AT_ONCE // len(names))):
            pixels = ink(data.images[start:stop]).reshape(stop - start, -1).T.copy()
            writer.write([*pixels, *(column[start:stop] for column in label_columns.values())])
    note(*data.notes)
