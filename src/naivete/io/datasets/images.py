"""Images as a command's DATA: files of characters, NumPy files, pictures and folders of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from naivete.arrays import Array
from naivete.errors import InputError
from naivete.io.datasets.base import Chunk, ColumnChoices, Data
from naivete.io.datasets.labels import are_whole, as_integers, like_classes
from naivete.io.paths import expand, find_files
from naivete.io.readers.ascii_images import read_ascii_images, read_label_file
from naivete.io.readers.image_arrays import is_array_file, read_image_array, split_name
from naivete.io.readers.pictures import (
    folder_labels,
    is_picture,
    passed_over,
    pictures_in,
    read_pictures,
    usual_shape,
)
from naivete.training.methods.images import ImageModel

_FILE_COLUMN = "file"


@dataclass
class ImageData(Data):
    """Images in memory. `files` names each one, if each came from a file of its own.

    `labels` is None if any image lacks one, and `is_unlabelled` if all their sources do.
    """

    images: Array
    paths: Sequence[Path]
    labels: Any = None
    files: Sequence[str] = ()
    remarks: list[str] = field(default_factory=list)
    is_unlabelled: bool = False

    def __post_init__(self) -> None:
        self.kept_names = [_FILE_COLUMN] if self.files else []

    def rows(self) -> Iterator[Chunk]:
        yield self.whole()

    def whole(self) -> Chunk:
        kept = [pa.array(self.files)] if self.files else []
        return Chunk(self.images, self.labels, None, kept)

    @property
    def notes(self) -> Sequence[str]:
        return self.remarks


def training_data(
    patterns: Sequence[str], choices: ColumnChoices, keep: Sequence[str] = ()
) -> ImageData | None:
    """Return labelled images, or None if the patterns name texts or tables."""
    if not (choices.labels or any(map(_holds_images, patterns))):
        return None
    return _with_labels(open_images(patterns, choices, keep), patterns)


def patch_data(patterns: Sequence[str], choices: ColumnChoices) -> ImageData:
    """Return images to train against backgrounds. If none has a label, all have the label 1."""
    sources = (source for pattern in patterns for source in _list_sources(pattern))
    if not (
        choices.labels or all(s.is_dir() or is_picture(s) or is_array_file(s) for s in sources)
    ):
        raise InputError("--background is for images: a folder of pictures, or a file of images.")
    data = open_images(patterns, choices)
    if data.is_unlabelled and not choices.labels:
        data.labels = np.ones(len(data.images), np.int64)
        return data
    return _with_labels(data, patterns)


def _with_labels(data: ImageData, patterns: Sequence[str]) -> ImageData:
    labels = _required_labels(data, patterns)
    data.labels = as_integers(labels) if are_whole(labels) else labels
    return data


def model_data(
    patterns: Sequence[str],
    model: ImageModel,
    choices: ColumnChoices | None,
    keep: Sequence[str] = (),
) -> ImageData:
    """Return images of the model's size: with labels, unless `choices` is None."""
    data = open_images(patterns, choices or ColumnChoices(), keep, model.shape)
    model.check_shape(data.images.shape[1:])
    data.labels = like_classes(_required_labels(data, patterns), model.labels) if choices else None
    return data


def open_images(
    patterns: Sequence[str],
    choices: ColumnChoices,
    keep: Sequence[str] = (),
    shape: tuple[int, int] | None = None,
) -> ImageData:
    """Read the images, with their labels as words if there are any."""
    if choices.label:
        raise InputError("--class is for mail. Labels of images come from --labels or sub-folders.")
    chosen = choices.columns or choices.ignore or choices.kinds
    if choices.target or choices.weight or choices.group or chosen:
        raise InputError("Images have no columns. Their labels come from --labels or sub-folders.")
    sources = [source for pattern in patterns for source in _list_sources(pattern)]
    labels = read_label_file(choices.labels) if choices.labels else None
    if all(source.is_dir() or is_picture(source) for source in sources):
        data = _open_pictures(sources, shape)
    else:
        height, width = shape or (choices.height, None)
        count = len(labels) if labels and len(sources) == 1 else None
        data = _open_stacks(sources, height, width, count)
    if set(keep) - set(data.kept_names):
        raise InputError(f"Images have no columns to keep, apart from pictures' {_FILE_COLUMN!r}.")
    if labels is not None:
        if len(labels) != len(data.images):
            raise InputError(f"There are {len(data.images):,} images but {len(labels):,} labels.")
        data.labels, data.paths = labels, [*data.paths, Path(str(choices.labels))]
    if data.labels is not None:
        data.labels = pa.array(data.labels, pa.string()).dictionary_encode()
    return data


def _list_sources(pattern: str) -> list[Path]:
    """Return the files that a pattern matches, or the folder or array that it names."""
    is_literal = Path(pattern).is_dir() or split_name(Path(pattern))[1]
    return [Path(pattern)] if is_literal else list(expand([pattern]))


def _open_pictures(sources: Sequence[Path], shape: tuple[int, int] | None) -> ImageData:
    paths: list[Path] = []
    labels: list[str | None] = []
    others: list[Path] = []
    for source in sources:
        found = pictures_in(source, others)
        paths += found
        labels += folder_labels(source, found)
    shape = shape or usual_shape(paths)
    images, resized = read_pictures(paths, shape)
    names = [str(path).encode(errors="backslashreplace").decode() for path in paths]
    data = ImageData(images, paths, None if None in labels else labels, names)
    data.is_unlabelled = not any(labels)
    if resized:
        data.remarks.append(f"Resized {resized:,} of the pictures to {shape[0]} x {shape[1]}.")
    data.remarks += passed_over(others)
    return data


def _open_stacks(
    sources: Sequence[Path], height: int | None, width: int | None, count: int | None
) -> ImageData:
    """Read files that each hold many images."""
    stacks: list[Array] = []
    labels: list[str | None] = []
    for source in sources:
        if source.is_dir() or is_picture(source):
            raise InputError(f"Give pictures, such as {source}, apart from files of many images.")
        if is_array_file(source):
            images, own = read_image_array(source)
        elif height is None and count is None:
            raise InputError(f"Give the lines in each image of {source} with --height.")
        else:
            images, own = read_ascii_images(source, height, width=width, count=count), None
        if stacks and images.shape[1:] != stacks[0].shape[1:]:
            raise InputError(f"The images in {source} and {sources[0]} differ in size.")
        height, width = images.shape[1:]
        stacks.append(images)
        labels += [None] if own is None else own
    paths = [split_name(source)[0] for source in sources]
    known = None if None in labels else labels
    return ImageData(np.concatenate(stacks), paths, known, is_unlabelled=not any(labels))


def _holds_images(pattern: str) -> bool:
    path = Path(pattern)
    if not path.is_dir():
        return is_array_file(path)
    kinds = [is_picture(file) for file in find_files(path)]
    return any(kinds) and 2 * sum(kinds) >= len(kinds)


def _required_labels(data: ImageData, patterns: Sequence[str]) -> Any:
    if data.labels is None:
        remedy = "Put every picture in its class's sub-folder, or give" if data.files else "Give"
        raise InputError(
            f"Not every image in {', '.join(patterns[:3])} has a label. {remedy} a file of labels "
            "with --labels (--test-labels for --test). Patches of one thing need --background."
        )
    return data.labels
