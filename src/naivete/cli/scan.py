"""naivete scan"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import click
from PIL import ImageDraw

from naivete.cli.choices import find_class
from naivete.cli.inputs import hide_pandas
from naivete.cli.output import check_output, csv_output
from naivete.cli.terminal import note
from naivete.errors import InputError
from naivete.io.atomic import replacing
from naivete.io.modelfile import read_model
from naivete.io.readers.pictures import picture_paths, read_colour, read_picture
from naivete.parallel.ahead import in_order
from naivete.terms.pixels.cascade import CascadePart
from naivete.terms.pixels.scan import Box, Search
from naivete.training.methods.images import ImageModel


@click.command("scan")
@click.argument("model_path", metavar="MODEL")
@click.argument("patterns", metavar="PICTURE...", nargs=-1, required=True)
@click.option("-o", "--output", metavar="OUT", help="Write to this file, not to standard output.")
@click.option("--draw", metavar="DIR", help="Save each picture with its boxes in this folder.")
@click.option(
    "--positive",
    metavar="CLASS",
    help="The class to find.  [default: 1, or the one least like a background]",
)
@click.option(
    "--min-score",
    metavar="N",
    type=float,
    help="The least log-odds of a box.  [default: set in training, or by the picture's size]",
)
@click.option(
    "--min-size",
    metavar="PIXELS",
    type=click.IntRange(1),
    help="The shorter side of the smallest box.  [default: that of the model's window]",
)
@click.option(
    "--pad",
    metavar="SHARE",
    default=0.0,
    help="Add this share of a box's side all round, if the training images were cropped tight.",
)
def command(
    model_path: str,
    patterns: Sequence[str],
    output: str | None,
    draw: str | None,
    positive: str | None,
    min_score: float | None,
    min_size: int | None,
    pad: float,
) -> None:
    """Find what an image model knows, such as faces, in pictures.

    MODEL has two classes: the thing and its background. It is slid over each picture at several
    scales, and overlapping hits are merged. The output is CSV, with the columns
    image,x_min,y_min,x_max,y_max,score, and each picture's best box first.

    \b
      naivete train faces/ --background scenery/ -o faces.nb
      naivete scan faces.nb party.jpg holiday/ --draw boxed/
    """
    hide_pandas()
    model, search = read_model(model_path), Search(min_score, min_size, pad)
    if not isinstance(model, ImageModel):
        raise InputError(f"{model_path} was not trained on images, so it cannot scan.")
    named = None if positive is None else find_class(positive, model.labels)
    label = model.labels[model.sought_class(named)]
    paths, notes = picture_paths(patterns)
    note(*notes)
    check_output(output, [model_path, *paths])
    drawings = _drawing_paths(paths, Path(draw)) if draw else {}
    if positive is None and not isinstance(model.part, CascadePart):
        note(f"Looking for class {label}. Choose the other with --positive.")

    def scan(path: Path) -> list[Box]:
        boxes = model.scan(read_picture(path), label, search)
        if drawings:
            _draw(path, boxes, drawings[path])
        return boxes

    is_unique = len({path.name for path in paths}) == len(paths)
    with csv_output(output, ["image", *Box._fields]) as writer:
        for path, boxes in zip(paths, in_order(partial(scan, p) for p in paths), strict=True):
            name = (
                (path.name if is_unique else str(path)).encode(errors="backslashreplace").decode()
            )
            rows = [(name, *box[:4], round(box.score, 4)) for box in boxes]
            if rows:
                writer.write([list(column) for column in zip(*rows, strict=True)])


def _drawing_paths(paths: Sequence[Path], folder: Path) -> dict[Path, Path]:
    """Return a file of its own for each picture's drawing, and make their folder."""
    if folder.resolve() in {path.resolve().parent for path in paths}:
        raise InputError(f"{folder} holds pictures that are scanned. Draw in another folder.")
    is_unique = len({path.stem.casefold() for path in paths}) == len(paths)
    folder.mkdir(parents=True, exist_ok=True)
    return {
        path: folder / (f"{path.stem}.png" if is_unique else f"{number}-{path.stem}.png")
        for number, path in enumerate(paths, 1)
    }


def _draw(path: Path, boxes: Sequence[Box], target: Path) -> None:
    picture = read_colour(path)
    pen, thickness = ImageDraw.Draw(picture), 1 + max(picture.size) // 800
    for box in reversed(boxes):
        corners = (box.x_min, box.y_min, box.x_max - 1, box.y_max - 1)
        pen.rectangle(corners, outline="yellow", width=thickness)
        size = max(10, (box.x_max - box.x_min) // 5)
        place = (box.x_min, max(0, box.y_min - size - 2))
        pen.text(
            place, f"{box.score:.1f}", "yellow", font_size=size, stroke_width=1, stroke_fill="black"
        )
    with replacing(target) as file:
        picture.save(file, "PNG", compress_level=1)
