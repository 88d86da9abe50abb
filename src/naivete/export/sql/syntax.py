"""Shorthand for sqlglot's trees.

Its own operators and builders copy their operands, which is too slow for a large model.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial, reduce
from itertools import pairwise
from typing import TypeAlias

from sqlglot import exp

from naivete.kernels.outputs import SMALLEST_EXPONENT

Sql: TypeAlias = exp.Expr
Branch: TypeAlias = tuple[Sql, Sql]

# SQLite allows 127 arguments to a function. It and DuckDB allow expressions 1,000 deep.
GROUP = 120
SEARCH_BRANCHES = 4
NULL = exp.Null()


def integer(value: int) -> Sql:
    return exp.Literal(this=str(value), is_string=False)


def string(text: str) -> Sql:
    return exp.Literal(this=text, is_string=True)


def quoted(name: str) -> exp.Identifier:
    return exp.Identifier(this=name, quoted=True)


def call(function: str, *arguments: Sql) -> Sql:
    """Call a function by its name, which sqlglot then leaves as it is."""
    return exp.Anonymous(this=function, expressions=list(arguments))


def cast(value: Sql, type_name: str) -> Sql:
    return exp.Cast(this=value, to=exp.DataType(this=exp.DataType.Type.USERDEFINED, kind=type_name))


def _binary(operator: type[exp.Binary], left: Sql, right: Sql) -> Sql:
    return operator(this=left, expression=right)


def _enclosed(value: Sql) -> Sql:
    return exp.Paren(this=value) if isinstance(value, exp.Add | exp.Sub) else value


plus = partial(_binary, exp.Add)
equal = partial(_binary, exp.EQ)
unequal = partial(_binary, exp.NEQ)
below = partial(_binary, exp.LT)
at_most = partial(_binary, exp.LTE)
above = partial(_binary, exp.GT)


def minus(left: Sql, right: Sql) -> Sql:
    return exp.Sub(this=left, expression=_enclosed(right))


def times(left: Sql, right: Sql) -> Sql:
    return exp.Mul(this=_enclosed(left), expression=_enclosed(right))


def divided(left: Sql, right: Sql) -> Sql:
    """One side must be a double. Without `typed`, sqlglot would add a cast."""
    return exp.Div(this=_enclosed(left), expression=right, typed=True)


def bits(word: Sql, first: int, count: int) -> Sql:
    """The number in `count` bits of a word that is not negative, from the bit `first` up."""
    shifted = (
        exp.Paren(this=_binary(exp.BitwiseRightShift, word, integer(first))) if first else word
    )
    return exp.Paren(this=_binary(exp.BitwiseAnd, shifted, integer(2**count - 1)))


def is_null(value: Sql) -> Sql:
    return exp.Is(this=value, expression=NULL)


def case(branches: Iterable[Branch], default: Sql | None = None, of: Sql | None = None) -> Sql:
    """The result of the first test that holds or, with `of`, that equals it."""
    tests = [exp.If(this=test, true=result) for test, result in branches]
    return exp.Case(this=of, ifs=tests, default=default) if tests else default or NULL


def grouped(join: Callable[[Sequence[Sql]], Sql], values: Sequence[Sql]) -> Sql:
    """Join any number of values, no more than `GROUP` at a time."""
    if len(values) == 1:
        return values[0]
    if len(values) <= GROUP:
        return join(values)
    groups = [values[start : start + GROUP] for start in range(0, len(values), GROUP)]
    return grouped(join, [exp.Paren(this=grouped(join, group)) for group in groups])


def total(values: Sequence[Sql]) -> Sql:
    return grouped(lambda group: reduce(plus, map(_enclosed, group)), values)


def joined(texts: Sequence[Sql]) -> Sql:
    return grouped(partial(reduce, partial(_binary, exp.DPipe)), texts)


def search(value: Sql, edges: Sequence[Sql], results: Sequence[Sql]) -> Sql:
    """`results[n]`, where n is the number of sorted edges strictly below the value."""
    if not edges:
        return results[0]
    ways = min(SEARCH_BRANCHES, len(results))
    bounds = [len(results) * way // ways for way in range(ways + 1)]
    *first, last = (search(value, edges[a : b - 1], results[a:b]) for a, b in pairwise(bounds))
    tests = [at_most(value, edges[stop - 1]) for stop in bounds[1:-1]]
    return case(zip(tests, first, strict=True), last)


def odds(gap: Sql) -> Sql:
    """The exponential. PostgreSQL raises an error where the result would round to zero."""
    return case([(at_most(gap, integer(int(SMALLEST_EXPONENT))), integer(0))], call("EXP", gap))
