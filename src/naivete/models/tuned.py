"""The default model: a sum of weighted tables, and of any text or textbook terms."""

from collections.abc import Sequence
from typing import Any

from naivete.arrays import Floats
from naivete.core.data.blocks import Name
from naivete.core.forms.lookup import Lookup
from naivete.models.part import Part
from naivete.models.table_model import NaiveBayesModel
from naivete.models.tuned_encoder import Encoder
from naivete.models.tuned_families import Families
from naivete.models.tuned_part import GridPart
from naivete.models.words import TextTerm
from naivete.records import record, require, require_array


@record("tuned-model")
class TunedModel(NaiveBayesModel):
    """`evidence[encoder.grid.starts[term] + cell, class]` is what a term adds to a row's score.

    `counts` covers the cells of the single terms, and `importances` has an entry for each term.
    """

    encoder: Encoder
    evidence: Floats
    counts: Floats
    importances: Floats
    class_offsets: Floats
    texts: tuple[TextTerm, ...]
    families: Families
    remarks: tuple[str, ...]

    def __post_init__(self) -> None:
        super().__post_init__()
        require(isinstance(self.encoder, Encoder), "it has no encoder")
        grid, n_classes = self.encoder.grid, len(self.classes)
        require_array(self.evidence, (int(grid.starts[-1]), n_classes))
        require_array(self.counts, (int(grid.starts[grid.n_singles]), n_classes))
        require_array(self.importances, (len(grid.terms),))
        require_array(self.class_offsets, (n_classes,))

    def make_parts(self) -> Sequence[Part]:
        parts: list[Part] = []
        if self.encoder.grid.terms:
            form = Lookup(self.evidence, self.encoder.grid.starts)
            parts.append(GridPart(form, self.encoder, self.counts, self.importances))
        parts += [text.part() for text in self.texts]
        return parts + self.families.parts(self.settings.alpha, self.class_weights)

    @property
    def offsets(self) -> Floats:
        return self.class_offsets

    @property
    def notes(self) -> Sequence[str]:
        return self.remarks

    @property
    def column_kinds(self) -> dict[Name, str]:
        return dict(zip(self.schema.names, self.schema.kinds, strict=True))

    def known_values(self, name: Name) -> tuple[Any, ...]:
        known = self.encoder.categories.get(name)
        return () if known is None else known.values
