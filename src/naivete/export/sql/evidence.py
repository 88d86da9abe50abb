"""The evidence of all of a model's parts, as steps of a query."""

import numpy as np

from naivete.core.data.blocks import Name
from naivete.core.encoders.cells import CellEncoder
from naivete.core.encoders.columns import CategoryCodes, Numbers
from naivete.core.forms.linear import Linear
from naivete.core.forms.lookup import Lookup
from naivete.core.forms.quadratic import Quadratic
from naivete.core.forms.tables import Additive
from naivete.core.part import Part
from naivete.core.scoring import Scoring
from naivete.errors import InputError
from naivete.export.sql import forms, syntax
from naivete.export.sql.inputs import SourceColumns
from naivete.export.sql.query import Query
from naivete.export.sql.syntax import Sql, case, cast, integer, plus
from naivete.export.sql.tables import TableEvidence


class Evidence:
    """Each value is NULL in a row that has a cell at fault."""

    def __init__(self, scoring: Scoring, query: Query) -> None:
        self.scoring, self.query, self.inputs = scoring, query, SourceColumns(query, scoring)
        parts = scoring.parts if len(scoring.classes) > 1 else ()
        self._parts = [(part, _read(part, self.inputs)) for part in parts]
        # Not TRUE and FALSE, which SQLite reads as columns if the table has those names.
        faults = case([(fault, integer(1)) for fault in self.inputs.faults], integer(0))
        self._is_valid = syntax.equal(query.define("bad", "cell", faults), integer(0))
        self._zero = cast(integer(0), query.dialect.double_type)

    def by_class(self) -> dict[int, Sql]:
        """Return the parts' sum for each class that can be predicted."""
        terms = [
            self._for_every_class(term)
            for _, read in self._parts
            for term in ([read.total()] if isinstance(read, TableEvidence) else read.values())
        ]
        evidence = {}
        for place in np.flatnonzero(np.isfinite(self.scoring.base)).tolist():
            own = [term[place] for term in terms if term[place] is not self._zero]
            evidence[place] = self._step(
                self.scoring.labels[place], syntax.total(own or [self._zero])
            )
        return evidence

    def by_column(self) -> dict[Name, list[Sql]]:
        """Return each column's evidence for each class, in the order of Python's explanations."""
        found: dict[Name, list[Sql]] = {}
        for part, read in self._parts:
            if isinstance(read, TableEvidence):
                read = read.by_column(part.by_column.terms, part.by_column.term_shares())
            else:
                read = self._whole_terms(part, read)
            for name, term in read.items():
                steps = [self._step(name, value) for value in term]
                found[name] = self._for_every_class(steps)
        schema = self.scoring.schema
        order = [*(schema.names if schema else self.scoring.columns), *found]
        known = found.keys() - set(schema.unknown if schema else ())
        return {name: found[name] for name in order if name in known}

    def _whole_terms(self, part: Part, read: forms.ColumnScores) -> forms.ColumnScores:
        """Give back what the base took from each column, and list those that say nothing."""
        form, double = part.form.relative(), self.query.dialect.double
        assert isinstance(part.encoder, Numbers | CategoryCodes)
        terms = {name: read.get(name, []) for name in part.encoder.columns}
        if isinstance(form, Linear) and form.offsets is not None:
            for name, offsets in zip(terms, form.offsets, strict=True):
                terms[name] = list(map(plus, terms[name], map(double, offsets)))
        return terms

    def _for_every_class(self, term: list[Sql]) -> list[Sql]:
        """A relative form leaves out the first class."""
        return [self._zero] * (len(self.scoring.labels) - len(term)) + term

    def _step(self, subject: object, value: Sql) -> Sql:
        # The CASE also spares DuckDB a search of the tables for common subexpressions.
        return self.query.define(subject, "evidence", case([(self._is_valid, value)]))


def _read(part: Part, inputs: SourceColumns) -> forms.ColumnScores | TableEvidence:
    match part.encoder, part.form.relative():
        case Numbers(columns=names), Linear() as linear:
            return forms.linear(linear, names, inputs)
        case Numbers(columns=names), Quadratic() as quadratic:
            return forms.quadratic(quadratic, names, inputs)
        case Numbers(columns=names), Lookup() as lookup:
            codes = forms.given_codes(lookup, names, inputs)
        case CategoryCodes(columns=names, categories=categories), Lookup() as lookup:
            codes = list(map(inputs.code, names, categories))
        case CellEncoder() as encoder, Additive() as tables:
            return TableEvidence(encoder, tables, inputs)
        case _:
            raise InputError(f"The term {part.terms[0]!r} cannot be written as SQL.")
    return forms.lookup(lookup, names, codes, inputs.dialect)
