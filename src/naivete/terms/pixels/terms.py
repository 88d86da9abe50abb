"""The default terms for images: counts of small overlapping patterns, pooled in zones."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from naivete.arrays import Array, Floats
from naivete.core.batch import Batch
from naivete.core.data.labels import Labels
from naivete.core.part import Part, TermTable
from naivete.core.statistics.fold import fold, placed, total
from naivete.core.terms import Terms
from naivete.records import record, require, require_array
from naivete.terms.pixels.grid import GridSlider, Window
from naivete.terms.pixels.ink import InkTerms
from naivete.terms.pixels.part import ImagePart, PixelEncoder, pattern_table
from naivete.terms.pixels.patterns import Pattern
from naivete.terms.pixels.pixels import position_names
from naivete.terms.pixels.zones import Zones, ZoneTables


@dataclass(frozen=True)
class Choice:
    """A pattern, the side of the zones that share a table, and how counts are smoothed."""

    pattern: Pattern
    zone: int
    alpha: float = 1.0
    blur: float = 0.25

    def description(self) -> str:
        pattern, zone = self.pattern, self.zone * self.pattern.shrink
        cell = pattern.cell * pattern.shrink
        cells = "pixels" if cell == 1 else f"cells of {cell} x {cell} pixels"
        return (
            f"Patterns are {pattern.size} x {pattern.size} {cells}, counted in zones of "
            f"{zone} x {zone} pixels, with smoothing {self.alpha:.3g}."
        )

    def zones(self, shape: tuple[int, ...]) -> Zones:
        """Return the zones for images of this (height, width)."""
        return Zones(self.pattern.grid(shape), self.zone, self.pattern.levels)


@record("patterns")
class PatternEncoder(PixelEncoder):
    """The block is the pattern's code at each position, in reading order."""

    height: int
    width: int
    pattern: Pattern

    def encode(self, images: Array) -> Array:
        return self.pattern.encode(images)


@dataclass(frozen=True)
class PatternTerms(Terms):
    """`counts[class, zone and code]`, beside the ink that shows what each class looks like."""

    choice: Choice
    counts: Floats
    ink: Floats

    @classmethod
    def of(cls, batch: Batch, choice: Choice) -> "PatternTerms":
        height, width = batch.data.shape[1:]
        zones, block = choice.zones((height, width)), PatternEncoder(height, width, choice.pattern)
        shape = (batch.labels.n_classes, zones.entries)

        def add(counts: Floats, codes: Any, labels: Labels) -> None:
            zones.count(codes, labels.codes, labels.weights, counts)

        new = partial(np.zeros, shape)
        counts = total(fold(block.block(batch.data), batch.labels, math.prod(shape), new, add))
        return cls(choice, counts, InkTerms.of(batch).ink)

    @property
    def name(self) -> str:
        return "patterns"

    def summarize(self, batch: Batch) -> "PatternTerms":
        return self.of(batch, self.choice)

    def with_classes(self, places: Array, n_classes: int) -> "PatternTerms":
        counts = placed(self.counts, places, n_classes, axis=0)
        return PatternTerms(self.choice, counts, placed(self.ink, places, n_classes, axis=2))

    def merge(self, other: "PatternTerms") -> "PatternTerms":
        return PatternTerms(self.choice, self.counts + other.counts, self.ink + other.ink)

    def parts(self, alpha: float, class_weights: Floats) -> list[Part]:
        """The choice has its own smoothing, which `alpha` has multiplied already."""
        choice, (height, width, _) = self.choice, self.ink.shape
        zones = choice.zones((height, width))
        form = ZoneTables(zones, zones.log_likelihoods(self.counts, choice.alpha, choice.blur))
        encoder = PatternEncoder(height, width, choice.pattern)
        return [PatternPart(encoder, form, self.counts, self.ink)]


@record("zoned")
class PatternPart(ImagePart):
    encoder: PatternEncoder
    form: ZoneTables
    counts: Floats
    ink: Floats

    def __post_init__(self) -> None:
        super().__post_init__()
        zones, grid = self.form.zones, self.pattern.grid(self.ink.shape)
        require((zones.grid, zones.levels) == (grid, self.pattern.levels), "its zones do not fit")
        require_array(self.counts, self.form.table.shape)

    @property
    def pattern(self) -> Pattern:
        return self.encoder.pattern

    @cached_property
    def _centres(self) -> tuple[Array, Array]:
        """The rows and the columns of the pixels at the patterns' centres."""
        shrink, middle = self.pattern.shrink, self.pattern.span * self.pattern.shrink // 2
        down, across = (np.arange(size) * shrink + middle for size in self.form.zones.grid)
        return down, across

    @cached_property
    def terms(self) -> Sequence[str]:
        return position_names(*(centres.tolist() for centres in self._centres))

    def values(self, data: Array, term: int, rows: Array) -> Sequence[str]:
        return list(map(self.pattern.describe, self.pattern.encode(data[rows])[:, term].tolist()))

    def tables(self, class_weights: Floats) -> list[TermTable]:
        """Each position lists the commonest patterns of its zone."""
        starts = self.form.zones.starts.tolist()
        zoned = {start: self._zone_table(start, class_weights) for start in set(starts)}
        return [
            replace(zoned[start], term=term) for term, start in zip(self.terms, starts, strict=True)
        ]

    def _zone_table(self, start: int, class_weights: Floats) -> TermTable:
        zone = slice(start, start + self.pattern.levels)
        counts, evidence = self.counts[:, zone].T, self.form.table[:, zone].T
        return pattern_table("", counts, evidence, self.pattern.describe, class_weights)

    def slider(self, sought: int, class_weights: Floats) -> GridSlider:
        zones, shrink = self.form.zones, self.pattern.shrink
        shape = (self.ink.shape[0] // shrink, self.ink.shape[1] // shrink)
        starts = zones.starts.reshape(zones.grid)
        encode = self.pattern.code_planes
        window = Window(encode, shape, shrink, starts, self.form.table, self.counts)
        return GridSlider(window, sought, is_calibrated=True)

    def on_pixels(self, values: Floats) -> Floats:
        shrink, (height, width) = self.pattern.shrink, self.form.zones.grid
        blocks = values.reshape(len(values), height, width, values.shape[2]) / shrink**2
        top, left = (int(centres[0]) - shrink // 2 for centres in self._centres)
        maps = np.zeros((len(values), *self.ink.shape))
        covered = maps[:, top : top + height * shrink, left : left + width * shrink]
        covered[:] = blocks.repeat(shrink, axis=1).repeat(shrink, axis=2)
        return maps
