"""The type of term that the textbook gives each kind of column. A new type is registered here."""

from collections.abc import Iterable
from typing import Any

from naivete.core.batch import Batch
from naivete.core.data.schema import NUMBER, Schema
from naivete.core.terms import Terms
from naivete.terms.categorical import CategoryTerms
from naivete.terms.discrete import CountTerms
from naivete.terms.gaussian import GaussianTerms
from naivete.terms.text.terms import WordTerms

# Each class has `of(batch, kind, names)`.
TERM_TYPES: dict[str, Any] = {
    NUMBER: GaussianTerms,
    "gaussian": GaussianTerms,
    "bernoulli": GaussianTerms,
    "poisson": CountTerms,
    "counts": CountTerms,
    "categorical": CategoryTerms,
    "text": WordTerms,
}


def textbook_terms(batch: Batch, schema: Schema, kinds: Iterable[str] = TERM_TYPES) -> list[Terms]:
    """Summarise the columns of these kinds. Each column of text has terms of its own."""
    found = []
    for kind in kinds:
        names = schema.of_kind(kind)
        groups = [(name,) for name in names] if kind == "text" else [names]
        found += [TERM_TYPES[kind].of(batch, kind, group) for group in groups if group]
    return found
