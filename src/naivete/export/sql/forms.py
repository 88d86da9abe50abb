"""The three scorer forms as SQL. Each gives a column's term for every class of the form."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from naivete.core.data.blocks import Name
from naivete.core.data.readings import Reading
from naivete.core.forms.linear import Linear
from naivete.core.forms.lookup import Lookup
from naivete.core.forms.quadratic import Quadratic
from naivete.export.sql.dialects.base import Dialect
from naivete.export.sql.inputs import MAX_DOUBLE, SourceColumns
from naivete.export.sql.syntax import (
    Sql,
    above,
    at_most,
    below,
    call,
    case,
    cast,
    equal,
    integer,
    minus,
    times,
    unequal,
)

ColumnScores: TypeAlias = dict[Name, list[Sql]]

# What a part may score at most, so that the sums and differences of scores stay finite.
MAX_SCORE = MAX_DOUBLE / 16
# A cell that moves a score by less than this counts as zero where underflow is an error.
NEGLIGIBLE = 1e-100


def linear(form: Linear, names: Sequence[Name], inputs: SourceColumns) -> ColumnScores:
    """As in Python, the offsets are in the base, and a missing cell takes its own back."""
    double = inputs.dialect.double
    offsets = np.zeros_like(form.weights) if form.offsets is None else form.offsets
    terms: ColumnScores = {}
    for name, weights, taken in zip(names, form.weights, 0.0 - offsets, strict=True):
        largest = MAX_SCORE / len(names) / np.abs(weights).max(initial=1.0)
        amount = _amount(name, form.reading, largest, inputs)
        terms[name] = [
            call("COALESCE", times(amount, double(weight)), double(missing))
            for weight, missing in zip(weights, taken, strict=True)
        ]
        if form.offsets is None:
            inputs.counted[name] = amount
    return terms


def _amount(name: Name, reading: Reading, largest: float, inputs: SourceColumns) -> Sql:
    if reading.threshold is None and not reading.binary:
        low, high = max(reading.low, -largest), min(reading.high, largest)
        return inputs.factor(name, low, high, NEGLIGIBLE)
    value, dialect = inputs.number(name, reading.low, reading.high), inputs.dialect
    zero, one = integer(0), integer(1)
    if reading.threshold is None:
        branches = [(equal(value, zero), zero), (equal(value, one), one)]
    else:
        cut = dialect.double(reading.threshold)
        branches = [(at_most(value, cut), zero), (above(value, cut), one)]
        # A float32 cell that holds the threshold is not above it, though as a double it may be.
        if (narrow := reading.rule(np.empty(0, np.float32))[2]) > reading.threshold:
            branches.insert(0, (equal(value, dialect.double(narrow)), zero))
    return inputs.query.define(name, "flag", cast(case(branches), dialect.double_type))


def quadratic(form: Quadratic, names: Sequence[Name], inputs: SourceColumns) -> ColumnScores:
    double = inputs.dialect.double
    terms: ColumnScores = {}
    for name, *column in zip(names, form.mean, form.scale, form.offset, strict=True):
        if not (steepest := float(column[1].max())):
            inputs.number(name)
            continue
        largest = min(MAX_SCORE, (MAX_SCORE / len(names)) ** 0.5 / steepest)
        tiny = NEGLIGIBLE / steepest
        value = inputs.factor(name, -largest, largest, tiny)
        terms[name] = []
        for mean, scale, offset in zip(*column, strict=True):
            distance = times(minus(value, double(mean if abs(mean) > tiny else 0)), double(scale))
            score = minus(double(offset), inputs.dialect.square(distance))
            terms[name].append(call("COALESCE", score, integer(0)))
    return terms


def lookup(
    form: Lookup, names: Sequence[Name], codes: Sequence[Sql], dialect: Dialect
) -> ColumnScores:
    """Each code is a position in its own table, or NULL for no evidence."""
    tables = np.split(form.table, form.starts[1:-1])
    return {
        name: [call("COALESCE", dialect.element(own, code), integer(0)) for own in table.T]
        for name, code, table in zip(names, codes, tables, strict=True)
        if len(table)
    }


def given_codes(form: Lookup, names: Sequence[Name], inputs: SourceColumns) -> list[Sql]:
    """Read columns that hold the codes themselves."""
    codes = []
    for name, size in zip(names, np.diff(form.starts).tolist(), strict=True):
        value = inputs.number(name, low=0.0)
        inputs.faults.append(unequal(value, call("FLOOR", value)))
        is_known = below(call("ABS", value), integer(size))
        code = case([(is_known, cast(call("FLOOR", call("ABS", value)), "INT"))])
        codes.append(inputs.query.define(name, "code", code))
    return codes
