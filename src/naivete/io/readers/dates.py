"""Dates and times as people and spreadsheets write them."""

import pyarrow as pa
import pyarrow.compute as pc

from naivete.io.readers.numbers import try_cast
from naivete.io.readers.options import DateOrder

TIMESTAMP = pa.timestamp("us")

_SHAPE = (
    r"^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/]\d\d?[-/]\d\d(\d\d)?|\d\d?\.\d\d?\.\d{4}|\d\d\.\d\d\.\d\d"
    r"|\d\d?[- ][A-Za-z]{3,9}[- ]\d\d(\d\d)?|[A-Za-z]{3,9} \d\d?,? \d{4})([ T]\d\d?:\d\d.*)?$"
)
_CLOCK = r"^(\d\d?:\d\d:\d\d(\.\d+)?|\d\d:\d\d|\d\d?:\d\d(:\d\d)? [AaPp][Mm])$"
# Two-digit years come first, because %Y would take 24 for the year 24.
_DAYS = {
    "day-first": ["%d-%m-%y", "%d-%m-%Y"],
    "month-first": ["%m-%d-%y", "%m-%d-%Y"],
    None: [],
}
_CLEAR_DAYS = ["%d-%b-%y", "%d-%b-%Y", "%b-%d-%Y", "%Y-%m-%d"]
_TIMES = ["", "-%H:%M", "-%H:%M:%S", "-%I:%M-%p", "-%I:%M:%S-%p", "-%H:%M:%S%z", "-%H:%M%z"]


def shaped_like_dates(cells: pa.Array) -> pa.Array:
    """Return which strings are written as dates or times of day are, possible or not."""
    return pc.match_substring_regex(cells, f"{_SHAPE}|{_CLOCK}")


def parse_dates(cells: pa.Array, order: DateOrder | None) -> pa.Array:
    """Return trimmed strings as timestamps, in UTC if they name a zone, with null for the rest."""
    for iso in (TIMESTAMP, pa.timestamp("ns"), pa.timestamp("ns", "UTC")):
        if (stamps := try_cast(cells, iso)) is not None:
            return stamps.cast(TIMESTAMP, safe=False)
    encoded = cells.dictionary_encode()
    # A time of day counts from midnight, as it does in a model.
    texts = pc.replace_substring_regex(encoded.dictionary, r"^(\d\d?:\d\d)", r"1970-01-01 \1")
    texts = pc.if_else(shaped_like_dates(texts), texts, None)
    texts = pc.replace_substring_regex(texts, r"(:\d\d)\.\d+", r"\1")
    texts = pc.replace_substring_regex(texts, r"(\d)T(\d)", r"\1-\2")
    texts = pc.replace_substring_regex(texts, r"[-/., ]+", "-")
    dates = pa.nulls(len(texts), TIMESTAMP)
    for form in (day + time for day in _DAYS[order] + _CLEAR_DAYS for time in _TIMES):
        if texts.null_count == len(texts):
            break
        found = pc.strptime(texts, form, "us", error_is_null=True).cast(TIMESTAMP)
        if form.startswith("%Y"):
            found = pc.if_else(pc.match_substring_regex(texts, r"^\d{4}"), found, None)
        dates, texts = pc.coalesce(dates, found), pc.if_else(found.is_null(), texts, None)
    return dates.take(encoded.indices)
