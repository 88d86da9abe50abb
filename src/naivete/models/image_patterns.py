"""The default model of images: calibrated counts of small overlapping patterns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.data.blocks import Block
from naivete.core.statistics.fold import fold, total
from naivete.errors import InputError
from naivete.models.decision import Decision
from naivete.models.image import (
    ImageBatch,
    ImageModel,
    ImagePart,
    count_ink,
    encoded,
)
from naivete.models.image_plain import PlainImageModel
from naivete.models.part import TermTable, importance
from naivete.models.table_model import check_amount, check_switch
from naivete.records import record, require, require_array
from naivete.terms.pixels.pixels import position_names
from naivete.terms.pixels.scan import Terms
from naivete.terms.pixels.search import Choice, choose
from naivete.terms.pixels.zones import ZoneTables

_SHOWN_PATTERNS = 8


def train_images(batch: ImageBatch, plain: bool, alpha: float, decision: Decision) -> ImageModel:
    check_switch("plain", plain)
    check_amount("alpha", alpha)
    model = PlainImageModel.of(batch, alpha) if plain else PatternModel.of(batch, alpha)
    return model.with_decision(decision)


@record("pattern-model")
class PatternModel(ImageModel):
    """Evidence is `scale` times a pattern's log-likelihood in `counts[class, zone and code]`."""

    choice: Choice
    counts: Floats
    scale: float
    class_offsets: Floats

    def __post_init__(self) -> None:
        super().__post_init__()
        require(isinstance(self.choice, Choice), "it has no pattern")
        zones = self.choice.zones(self.shape)
        require(min(zones.grid) > 0, "its pattern is larger than its images")
        require_array(self.counts, (len(self.classes), zones.entries))
        require_array(self.class_offsets, self.classes.shape)

    @classmethod
    def of(cls, batch: ImageBatch, alpha: float) -> "PatternModel":
        images, labels = batch
        if not labels.class_weights.any():
            raise InputError("Nothing was learned: the sample weights are all zero.")
        choice, calibration = choose(images, labels, alpha)
        zones = choice.zones(images.shape[1:])
        states = fold(
            encoded(images, choice.pattern.encode),
            labels,
            labels.n_classes * zones.entries,
            lambda: np.zeros((labels.n_classes, zones.entries)),
            lambda counts, codes, own: zones.count(
                np.asarray(codes), own.codes, own.weights, counts
            ),
        )
        learned = (choice, total(states), calibration.scale, calibration.offsets)
        return cls(labels.classes, labels.class_weights, alpha, count_ink(batch), *learned)

    @property
    def offsets(self) -> Floats:
        return self.class_offsets

    @property
    def notes(self) -> Sequence[str]:
        pattern, zone = self.choice.pattern, self.choice.zone * self.choice.pattern.shrink
        cell = pattern.cell * pattern.shrink
        cells = "pixels" if cell == 1 else f"cells of {cell} x {cell} pixels"
        return [
            f"Patterns are {pattern.size} x {pattern.size} {cells}, counted in zones of "
            f"{zone} x {zone} pixels, with smoothing {self.choice.alpha:.3g}."
        ]

    def make_part(self) -> ImagePart:
        zones = self.choice.zones(self.shape)
        table = self.scale * zones.log_likelihoods(self.counts, self.choice.alpha, self.choice.blur)
        return PatternPart(ZoneTables(zones, np.ascontiguousarray(table)), self)


@dataclass
class PatternPart(ImagePart):
    form: ZoneTables
    model: PatternModel

    def __post_init__(self) -> None:
        self.pattern = self.model.choice.pattern

    @cached_property
    def _centres(self) -> tuple[Array, Array]:
        """The rows and the columns of the pixels at the patterns' centres."""
        shrink, middle = self.pattern.shrink, self.pattern.span * self.pattern.shrink // 2
        down, across = (np.arange(size) * shrink + middle for size in self.form.zones.grid)
        return down, across

    @cached_property
    def terms(self) -> Sequence[str]:  # type: ignore[override]
        return position_names(*(centres.tolist() for centres in self._centres))

    def block(self, data: Array) -> Block:
        return encoded(data, self.pattern.encode)

    def values(self, data: Array, term: int, rows: Array) -> Sequence[str]:
        return list(map(self.pattern.describe, self.pattern.encode(data[rows])[:, term].tolist()))

    def tables(self) -> list[TermTable]:
        """Each position lists the commonest patterns of its zone."""
        starts = self.form.zones.starts.tolist()
        zoned = {start: self._zone_table(start) for start in set(starts)}
        return [
            replace(zoned[start], term=term) for term, start in zip(self.terms, starts, strict=True)
        ]

    def _zone_table(self, start: int) -> TermTable:
        zone = slice(start, start + self.pattern.levels)
        counts, evidence = self.model.counts[:, zone].T, self.form.table[:, zone].T
        frequencies = counts.sum(axis=1)
        shown = np.argsort(-frequencies, kind="stable")[:_SHOWN_PATTERNS]
        return TermTable(
            "",
            "pattern",
            importance(evidence, frequencies, self.model.class_weights),
            list(map(self.pattern.describe, shown.tolist())),
            counts[shown],
            counts[shown] / counts.sum(axis=0).clip(1e-300),
            evidence[shown] - evidence[shown].mean(axis=1, keepdims=True),
        )

    def window_terms(self) -> Terms:
        zones, shrink = self.form.zones, self.pattern.shrink
        window = (self.model.shape[0] // shrink, self.model.shape[1] // shrink)
        starts = zones.starts.reshape(zones.grid)
        encode = self.pattern.code_planes
        return Terms(encode, window, shrink, starts, self.form.table, self.model.counts)

    def on_pixels(self, values: Floats) -> Floats:
        shrink, (height, width) = self.pattern.shrink, self.form.zones.grid
        blocks = values.reshape(len(values), height, width, values.shape[2]) / shrink**2
        top, left = (int(centres[0]) - shrink // 2 for centres in self._centres)
        maps = np.zeros((len(values), *self.model.ink.shape))
        covered = maps[:, top : top + height * shrink, left : left + width * shrink]
        covered[:] = blocks.repeat(shrink, axis=1).repeat(shrink, axis=2)
        return maps
