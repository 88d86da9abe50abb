"""Dates, times of day and durations, as people and programs write them."""

import re
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from typing import Literal, TypeAlias

import pyarrow as pa

from naivete.core.values.zones import find_zone

DateOrder: TypeAlias = Literal["day-first", "month-first"]
Style: TypeAlias = Literal["moment", "clock", "duration"]
Time: TypeAlias = datetime | time | timedelta

TIME_TYPES = {"moment": pa.timestamp("us"), "clock": pa.time64("us"), "duration": pa.duration("us")}
# A year of two digits lies in the hundred years from this one, unless its column shows otherwise.
FIRST_YEAR = 1950

_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {
    name[:length]: number
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for length in (3, 4, 9)
}
_DAY = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/]\d\d?[-/](?:\d\d){1,2}|\d\d?\.\d\d?\.\d{4}|\d\d\.\d\d\.\d\d"
    r"|\d\d?(?:st|nd|rd|th)?[-/ ][A-Za-z]{3,9},?[-/ ](?:\d\d){1,2}|\d\d[A-Za-z]{3}(?:19|20)\d\d"
    r"|[A-Za-z]{3,9}\.?[- ]\d\d?(?:st|nd|rd|th)?,?[- ]\d{4}|\d{4}[-/ ][A-Za-z]{3}[-/ ]\d\d?"
)
_CLOCK = (
    r"(\d\d?)(?::(\d\d)(?::(\d\d)(?:[.,](\d+))?)?)?(?:[ \u202f]?([AaPp])\.?[Mm]\.?)?"
    r"(?: ?([-+A-Z].*))?"
)
_WEEKDAY = r"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]{0,6},? )?"
_MOMENT = re.compile(rf"{_WEEKDAY}({_DAY})(?:(?:T|,? +|,? at |(?<=\d{{4}}):){_CLOCK})?", re.ASCII)
# C's order, with the year last, and ISO 8601 without separators; and each in a usual spelling.
_RESPELLINGS = {
    re.compile(rf"{_WEEKDAY}([A-Z][a-z][a-z]) +(\d\d?) (\d\d:.*) (\d{{4}})"): r"\2 \1 \4 \3",
    re.compile(r"(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)(.*)"): r"\1-\2-\3T\4:\5:\6\7",
}
_TIME_OF_DAY = re.compile(rf"(?=\d\d?:){_CLOCK}", re.ASCII)
_SECONDS = r"(?P<seconds>\d{1,11}(?:\.\d+)?)"
_DURATIONS = [
    re.compile(pattern, re.ASCII)
    for pattern in (
        r"(?:(?P<days>-?\d{1,7}) days?,? \+?|(?P<minus>-))?"
        rf"(?P<hours>\d{{1,7}}):(?P<minutes>[0-5]\d):(?=[0-5]\d){_SECONDS}",
        r"(?P<days>-?\d{1,7}) days?",
        r"(?P<minus>-)?P(?=.)(?:(?P<days>-?\d{1,7})D)?"
        rf"(?:T(?=.)(?:(?P<hours>\d{{1,7}})H)?(?:(?P<minutes>\d{{1,9}})M)?(?:{_SECONDS}S)?)?",
    )
]


def match_moment(text: str) -> re.Match[str] | None:
    """Return the day and the clock's parts of what is spelled as a date, even an impossible one."""
    if found := _MOMENT.fullmatch(text):
        return found
    for pattern, usual in _RESPELLINGS.items():
        if found := pattern.fullmatch(text):
            return _MOMENT.fullmatch(found.expand(usual))
    return None


def parse_time(text: str, order: DateOrder | None, first_year: int = FIRST_YEAR) -> Time | None:
    """Return what trimmed text spells, or None if it is no time, impossible or ambiguous."""
    try:
        if found := match_moment(text):
            day, *clock = found.groups()
            return datetime.combine(_day(day, order, first_year), _clock(*clock))
        if (found := _TIME_OF_DAY.fullmatch(text)) and int(found[1]) < 24:
            return _clock(*found.groups()).replace(tzinfo=None)
    except (ValueError, KeyError):
        return None
    for pattern in _DURATIONS:
        if found := pattern.fullmatch(text):
            parts = found.groupdict("0")
            sign = -1 if parts.pop("minus", "") == "-" else 1
            return sign * timedelta(**{unit: float(amount) for unit, amount in parts.items()})
    return None


@lru_cache(maxsize=1 << 14)
def _day(text: str, order: DateOrder | None, first_year: int) -> date:
    first, second, year = re.findall(r"\d+|[a-z]{3,}", text.lower())
    if len(first) == 4 and first.isdecimal():
        return date(int(first), _MONTHS.get(second) or int(second), int(year))
    if first.isalpha():
        month, day = _MONTHS[first], int(second)
    elif second.isalpha():
        month, day = _MONTHS[second], int(first)
    elif order == "month-first":
        month, day = int(first), int(second)
    elif order or "." in text:  # Nobody writes the month first between dots.
        month, day = int(second), int(first)
    else:
        raise ValueError("The order of day and month is open.")
    is_short = len(year) == 2
    return date(first_year + (int(year) - first_year) % 100 if is_short else int(year), month, day)


def _clock(*parts: str | None) -> time:
    hours, minutes, seconds, fraction, half, zone = parts
    hour = int(hours or 0)
    if half and hour <= 12:
        hour = hour % 12 + (12 if half in "Pp" else 0)
    microseconds = int(fraction[:6].ljust(6, "0")) if fraction else 0
    tzinfo = find_zone(zone) if zone else None
    return time(hour, int(minutes or 0), int(seconds or 0), microseconds, tzinfo)


def style_of(value: object) -> Style | None:
    if isinstance(value, date):
        return "moment"
    if isinstance(value, timedelta):
        return "duration"
    return "clock" if isinstance(value, time) else None


def stored_style(arrow_type: pa.DataType) -> Style:
    if pa.types.is_dictionary(arrow_type):
        return stored_style(arrow_type.value_type)
    if pa.types.is_duration(arrow_type):
        return "duration"
    return "clock" if pa.types.is_time(arrow_type) else "moment"
