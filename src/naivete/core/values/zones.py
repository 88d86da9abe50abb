"""Time zones. A model counts time by the clocks of the zone that it was trained in.

Columns, single rows and exports all go by one table of offsets, so they cannot disagree.
"""

import re
from bisect import bisect_left, bisect_right
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import lru_cache, partial
from itertools import pairwise
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

# The abbreviations that mean one offset only.
_HOURS = {"Z": 0, "UTC": 0, "GMT": 0, "EST": -5, "EDT": -4, "MDT": -6, "PST": -8, "PDT": -7}
_HOURS |= {"CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9, "KST": 9}
_HOURS |= {"WET": 0, "WEST": 1, "SAST": 2, "MSK": 3, "HKT": 8, "SGT": 8, "AWST": 8, "AEST": 10}
_HOURS |= {"AEDT": 11, "NZST": 12, "NZDT": 13, "HST": -10, "AKST": -9, "AKDT": -8, "BRT": -3}
_OFFSET = re.compile(r"(?:UTC|GMT)?([-+])(\d\d?):?(\d\d)?(?: \(?[A-Za-z ]+\)?|\[.*\])?")
# The table covers 1900 to 2100. Clocks are never changed twice in five days.
_CHECKED = range(-2_208_988_800, 4_102_444_800, 5 * 86_400)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@lru_cache(maxsize=256)
def find_zone(name: str) -> tzinfo:
    """Return the zone with a name such as Asia/Tokyo, UTC or +09:00, or raise ValueError."""
    if name in _HOURS:
        return timezone(timedelta(hours=_HOURS[name]))
    if found := _OFFSET.fullmatch(name):
        offset = timedelta(hours=int(found[2]), minutes=int(found[3] or 0))
        return timezone(-offset if found[1] == "-" else offset)
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, OSError):
        raise ValueError(f"{name!r} is not a known time zone.") from None


def zone_name(zone: tzinfo | str) -> str | None:
    """Return what a profile calls a zone: None for UTC."""
    zone = find_zone(zone) if isinstance(zone, str) else zone
    name = str(zone).removeprefix("Etc/UTC").removeprefix("UTC")
    return name or None


@lru_cache(maxsize=32)
def offsets(zone: str | None) -> tuple[list[int], list[int]]:
    """Return when a zone's clocks changed, and the offsets around those changes, in seconds."""
    clocks = find_zone(zone or "UTC")

    def offset(seconds: int) -> int:
        moment = (_EPOCH + timedelta(seconds=seconds)).astimezone(clocks)
        return (moment.utcoffset() or timedelta()) // timedelta(seconds=1)

    def has_changed(before: int, seconds: int) -> bool:
        return offset(seconds) != before

    checked = _CHECKED if isinstance(clocks, ZoneInfo) else _CHECKED[:1]
    changes = [
        start + bisect_left(range(start, stop), True, key=partial(has_changed, before))
        for (start, before), (stop, after) in pairwise((at, offset(at)) for at in checked)
        if before != after
    ]
    return changes, list(map(offset, [checked[0], *changes]))


def local_time(moment: datetime, zone: str | None) -> datetime:
    """Return what the zone's clocks show at a moment. One without a zone is on them already."""
    if (own := moment.utcoffset()) is None:
        return moment
    changes, shifts = offsets(zone)
    shift = timedelta(seconds=shifts[bisect_right(changes, moment.timestamp())])
    try:
        return moment.replace(tzinfo=None) + (shift - own)
    except OverflowError:  # The first or last day there is, which stands for "never".
        return moment.replace(tzinfo=None)


def local_times(moments: pa.Array, zone: str | None) -> pa.Array:
    """Do the same for an array of dates or timestamps, in microseconds."""
    stamps = moments.cast(pa.timestamp("us"), safe=False)
    if zone is None or not getattr(moments.type, "tz", None):
        return stamps
    changes, shifts = (np.array(seconds, np.int64) * 1_000_000 for seconds in offsets(zone))
    ticks = stamps.cast(pa.int64()).fill_null(0).to_numpy()
    return pc.add(stamps, pa.array(shifts[changes.searchsorted(ticks, "right")], pa.duration("us")))
