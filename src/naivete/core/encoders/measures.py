"""The numbers that the default model reads, and words for ranges of them."""

import math
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Any

import numpy as np

from naivete.arrays import Floats
from naivete.core.data.blocks import Name
from naivete.records import record, require

STYLES = ("number", "whole", "flag", "moment", "clock", "duration", "weekday")
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
DAY = 86_400.0
EPOCH = datetime(1970, 1, 1)


@record("measure")
class Measure:
    """A source of numbers: its term's name, how its values are written, and their range."""

    name: Name
    style: str
    lowest: float
    highest: float

    def __post_init__(self) -> None:
        require(self.style in STYLES, "a number's style is unknown")

    def ranges(self, edges: Floats) -> list[str]:
        """Describe each bin that these edges make."""
        cuts = edges.tolist()
        if not cuts:
            return ["any value"]
        if self.style in ("whole", "flag", "weekday"):
            return self._whole_ranges([math.floor(cut) for cut in cuts])
        widths = [high - low for low, high in pairwise([self.lowest, *cuts, self.highest])]
        rooms = [min(pair) for pair in pairwise(widths)]
        # Bounds are rounded outward, so that a range always holds the values in its bin.
        lows = [self._spell(cut, room, math.floor) for cut, room in zip(cuts, rooms, strict=True)]
        highs = [self._spell(cut, room, math.ceil) for cut, room in zip(cuts, rooms, strict=True)]
        middle = [f"{low} to {high}" for low, high in zip(lows, highs[1:], strict=False)]
        more = "later" if self.style in ("moment", "clock") else "more"
        return [f"up to {highs[0]}", *middle, f"{lows[-1]} or {more}"]

    def _whole_ranges(self, tops: list[int]) -> list[str]:
        if self.style == "flag":
            return ["0", "1"]
        if self.style == "weekday":
            return [_span(WEEKDAYS[a + 1], WEEKDAYS[b]) for a, b in pairwise([-1, *tops, 6])]
        # Years and codes read badly with separators.
        form = "," if max(-self.lowest, self.highest) >= 10_000 else ""
        middle = [_span(f"{a + 1:{form}}", f"{b:{form}}") for a, b in pairwise(tops)]
        return [f"up to {tops[0]:{form}}", *middle, f"{tops[-1] + 1:{form}} or more"]

    def _spell(self, value: float, room: float, rounding: Any) -> str:
        """Write a value with the fewest digits that move it by a small part of `room`."""
        if self.style != "number" and abs(value) < 6e10:
            step = next((step for step in (DAY, 60.0) if step <= room), 1.0)
            span = timedelta(seconds=rounding(value / step) * step)
            if self.style == "moment":
                return (EPOCH + span).isoformat(" ")[: {DAY: 10, 60.0: 16}.get(step)]
            return str(span)
        scale = room / 4 if 0 < room < math.inf else abs(value) / 100
        digits = -math.floor(math.log10(max(scale, abs(value) * 1e-14, 1e-300)))
        rounded = rounding(value * 10.0**digits) / 10.0**digits + 0.0
        if not -12 < digits < 9:
            return f"{rounded:.14g}"
        text = f"{rounded:,.{max(digits, 0)}f}"
        return text.rstrip("0").rstrip(".") if digits > 0 else text


def _span(first: str, last: str) -> str:
    return first if first == last else f"{first} to {last}"


@record("cycle")
class Cycle:
    """A recurring part of a column of times: `floor((seconds + shift) / step) mod length`."""

    column: int
    shift: float
    step: float
    length: int

    def of(self, seconds: Floats) -> Floats:
        with np.errstate(invalid="ignore"):
            return np.asarray(np.floor((seconds + self.shift) / self.step) % self.length)


# Name, style, then shift, step and length. 1970 began on a Thursday.
CYCLES = (
    ("hour", "whole", 0.0, 3600.0, 24),
    ("weekday", "weekday", 3 * DAY, DAY, 7),
    ("week of year", "whole", 0.0, 365.2425 * DAY / 52, 52),
)
