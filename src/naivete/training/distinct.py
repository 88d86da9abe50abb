"""The distinct rows of a sample, and their folds. A row of weight n and its n copies are the same.

Twins are *natural* if new rows will have such twins too, as in a table of counts. Those are dealt
to the folds one by one. Other twins are copies, and a copy left in would vouch for a row held out.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from naivete.arrays import Array, Codes, Floats
from naivete.core.data.labels import Labels
from naivete.training.hashing import fingerprints, row_keys
from naivete.training.targets import Targets

# Copies agree on the class, so all twins are natural if more than this share of them do not.
MAX_DISPUTED = 0.15
# Twins are unlikely if there are this many times more than independent columns would give.
SURPRISE = 30.0
# A class was copied if this share of its weight has unlikely twins. A bootstrap gives 0.63.
MIN_COPIED = 0.45
# A row with this many unlikely twins was copied, whatever the rest of its class.
MANY_TWINS = 10
# So few distinct rows, each with many twins, are a list of the cases that there are.
FEW_ROWS = 200
MAX_COLUMNS = 100
MAX_TWINS = 1e12


@dataclass(frozen=True)
class Distinct:
    """`rows` has the first of each, and `places` each row's position in `rows`.

    Each stands for `sizes` independent rows. `labels.weights` count such rows, one of which weighs
    `unit` in the user's terms. No independent row weighs more than `limits[class]` of them.
    """

    rows: Array
    places: Array
    labels: Labels
    sizes: Array
    unit: float
    limits: Floats

    def __len__(self) -> int:
        return len(self.rows)


def find_distinct(columns: Sequence[Array], labels: Labels, *, is_varied: bool = False) -> Distinct:
    """Merge equal rows. If `is_varied`, a column holds far more than its few values suggest."""
    n_rows, n_classes = len(labels.codes), labels.n_classes
    contents = fingerprints(columns, n_rows)
    keys = fingerprints([contents, labels.codes, *filter(len, [labels.groups])], n_rows)
    rows = places = np.arange(n_rows)
    if _has_repeats(keys):
        _, rows, places = np.unique(keys, return_index=True, return_inverse=True)
    first, given = labels.take(rows), labels.row_weights
    weights: Array = np.bincount(places, given)
    sizes = _twins(weights, np.bincount(places))
    if (sizes > 1).any():
        if len(rows) > FEW_ROWS and (len(columns) > 1 or is_varied):
            sizes //= _common_factors(sizes, first.codes, n_classes)[first.codes]
        some = [] if is_varied else [column[rows] for column in columns[:MAX_COLUMNS]]
        if (is_copy := _are_copies(sizes, contents[rows], some, first)).any():
            sizes[is_copy] = _matched(sizes, contents[rows])[is_copy]
    each, limits = _trimmed(weights / sizes, sizes, first)
    # Kish's effective sample size, with care for the largest numbers.
    relative = each / each.max()
    unit = float(each.max() * (sizes @ relative**2) / (sizes @ relative))
    unit = _rounded(unit)
    merged = Labels(labels.classes, first.codes, each / unit * sizes, first.groups)
    return Distinct(rows, places, merged, sizes, unit, limits / unit)


def _has_repeats(keys: Array) -> bool:
    ordered = np.sort(keys)
    return bool((ordered[1:] == ordered[:-1]).any())


def _twins(weights: Floats, n_merged: Array) -> Array:
    """Weights count rows, unless they have fractions and rows are repeated as well."""
    if (weights != np.floor(weights)).any() and n_merged.max() > 1:
        return n_merged
    smallest = max(min(1.0, weights.min()), weights.max() / MAX_TWINS)
    return np.asarray(np.rint(weights / smallest).clip(1, MAX_TWINS), np.int64)


def _common_factors(sizes: Array, codes: Codes, n_classes: int) -> Array:
    """Return how many times each class was given whole. A class of few rows cannot tell."""
    factors = np.zeros(n_classes, np.int64)
    np.gcd.at(factors, codes, sizes)
    is_clear = np.bincount(codes, minlength=n_classes) >= MANY_TWINS
    return np.where(is_clear, factors, np.gcd.reduce(factors))


def _are_copies(sizes: Array, contents: Array, columns: Sequence[Array], labels: Labels) -> Array:
    codes, n_classes = labels.codes, labels.n_classes
    ordered, totals = np.sort(contents), np.bincount(codes, sizes, n_classes)
    is_disputed = np.isin(contents, ordered[1:][ordered[1:] == ordered[:-1]])
    # Twins in numbers with a common factor are more likely a table that was given several times.
    is_list = len(sizes) <= (FEW_ROWS if np.gcd.reduce(sizes) == 1 else FEW_ROWS / 5)
    is_list &= bool((totals >= MANY_TWINS * np.bincount(codes, minlength=n_classes)).all())
    if is_list or sizes @ is_disputed > MAX_DISPUTED * (sizes @ (is_disputed | (sizes > 1))):
        return np.zeros(len(sizes), bool)
    is_unlikely = sizes > 1

    def copies() -> Array:
        is_copied = np.bincount(codes, sizes * is_unlikely, n_classes) >= MIN_COPIED * totals
        return np.asarray(is_unlikely & (is_copied[codes] | (sizes >= MANY_TWINS)))

    if columns and len(suspects := np.flatnonzero(copies())):
        # A heavy row must not make itself likely.
        weights = _trimmed(sizes.astype(np.float64), np.ones(len(sizes)), labels)[0]
        expected = totals[codes[suspects]] * _chances(columns, weights, codes, suspects)
        is_unlikely[suspects] = sizes[suspects] > SURPRISE * expected
    return copies()


def _matched(sizes: Array, contents: Array) -> Array:
    """Return how many rows each set of copies counts as: one, unless other classes have it too.

    A record of only blanks or codes is common in all classes, and held out whole it would mislead.
    """
    places = np.unique(contents, return_inverse=True)[1]
    rivals = np.bincount(places, sizes)[places] - sizes
    return np.asarray((np.minimum(sizes, rivals) // np.median(sizes)).clip(1), np.int64)


def _chances(columns: Sequence[Array], weights: Floats, codes: Codes, rows: Array) -> Floats:
    """Return the chance of each of these rows in its class, if the columns were independent."""
    chances, totals = np.ones(len(rows)), np.bincount(codes, weights)[codes[rows]]
    for column in columns:
        keys = fingerprints([column, codes], len(codes))
        wanted, places = np.unique(keys[rows], return_inverse=True)
        found = wanted.searchsorted(keys).clip(max=len(wanted) - 1)
        chances *= np.bincount(found, weights * (wanted[found] == keys))[places] / totals
    return chances


def _trimmed(each: Floats, sizes: Array, labels: Labels) -> tuple[Floats, Floats]:
    """Cut weights off at their class's mean times the root of its rows (Ionides 2008).

    One row would otherwise speak for every row that shares a single value with it.
    """
    n_rows = np.maximum(np.bincount(labels.codes, sizes, labels.n_classes), 1)
    trimmed = each
    for _ in range(20):
        means = np.bincount(labels.codes, trimmed * sizes, labels.n_classes) / n_rows
        limits = means * np.maximum(np.sqrt(n_rows), 5)
        is_settled = (trimmed <= 1.1 * limits[labels.codes]).all()
        trimmed = np.minimum(each, limits[labels.codes])
        if is_settled:
            break
    limits = _rounded(limits)
    return np.minimum(each, limits[labels.codes]), limits


def _rounded(values: Any) -> Any:
    """Drop the last bits, which depend on the order in which rows were summed."""
    fractions, exponents = np.frexp(values)
    return np.ldexp(np.rint(fractions * 2**24), exponents - 24)


def deal(
    distinct: Distinct, keys: Array, groups: Array, n_folds: int, random: np.random.Generator
) -> tuple[Array, Targets]:
    """Put the rows in the order of their `keys`, and in folds. Rows of a group share a fold.

    Returns positions in `distinct`. A row with natural twins appears once in each of its folds.
    """
    labels = distinct.labels
    salt = random.integers(2**62, dtype=np.uint64)
    keys = row_keys(fingerprints([keys, labels.codes, distinct.sizes], len(keys)) + salt)
    order = np.argsort(keys)
    if _has_repeats(keys):
        order = np.lexsort((labels.weights, keys))
    codes, weights = labels.codes[order], labels.weights[order]
    if len(groups):
        groups = np.where(groups == 0, keys, groups)
        _, firsts, places = np.unique(groups[order], return_index=True, return_inverse=True)
        ranks = firsts.argsort().argsort()
        folds = _in_turn(codes[np.sort(firsts)], n_folds)[ranks[places]]
    else:
        folds, sizes = _in_turn(codes, n_folds), distinct.sizes[order]
        if (many := np.flatnonzero(sizes > 1)).size:
            dealt = random.multinomial(sizes[many], np.full(n_folds, 1 / n_folds))
            n_pieces = np.ones(len(sizes), np.int64)
            n_pieces[many] = np.count_nonzero(dealt, axis=1)
            rows = np.arange(len(sizes)).repeat(n_pieces)
            order, codes, weights, folds = order[rows], codes[rows], weights[rows], folds[rows]
            is_piece = sizes[rows] > 1
            folds[is_piece] = np.nonzero(dealt)[1]
            weights[is_piece] *= dealt[dealt > 0] / sizes[rows[is_piece]]
    return order, Targets(codes, weights, labels.n_classes, folds.astype(np.int32), n_folds)


def _in_turn(codes: Codes, n_folds: int) -> Array:
    """Deal out the rows of each class in turn."""
    folds = np.empty(len(codes), np.int64)
    folds[np.argsort(codes.astype(np.uint16), kind="stable")] = np.arange(len(codes)) % n_folds
    return folds
