"""What happened to the rows of one pass, for the user to be told."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from naivete.arrays import Array
from naivete.core.data.arrow import as_text
from naivete.core.data.categories import MANY_NEW, UNSEEN, new_values_note
from naivete.wording import counted, listing, quote

_MAX_NOTES = 20


@dataclass
class Account:
    """Counts by column name, with one example of each."""

    rows: int = 0
    left_out: Counter[str] = field(default_factory=Counter)
    respelled: Counter[str] = field(default_factory=Counter)
    new: Counter[str] = field(default_factory=Counter)
    respelled_example: dict[str, tuple[str, str]] = field(default_factory=dict)
    new_example: dict[str, str] = field(default_factory=dict)
    file_notes: list[str] = field(default_factory=list)
    untold: int = 0
    # Rows with nothing to predict from, and where the first is.
    blank: int = 0
    first_blank: str = ""

    def count_new(self, name: str, cells: pa.DictionaryArray, codes: Array) -> None:
        """Count the cells whose entry of the dictionary has no code in the model."""
        if found := _count(cells, codes == UNSEEN):
            self.new[name], entry = found
            self.new_example[name] = as_text(cells.dictionary[entry].as_py())

    def count_respelled(self, name: str, cells: pa.Array, codes: Array, meant: pa.Array) -> None:
        """Count the cells that match a known value, which is `meant` but spelled otherwise."""
        differs = pc.not_equal(meant, cells.dictionary).fill_null(False)
        if found := _count(cells, differs.to_numpy(zero_copy_only=False) & (codes >= 0)):
            self.respelled[name], entry = found
            self.respelled_example[name] = cells.dictionary[entry].as_py(), meant[entry].as_py()

    def add(self, other: "Account") -> None:
        """Count in a later piece."""
        self.rows += other.rows
        self.blank += other.blank
        self.first_blank = self.first_blank or other.first_blank
        self.left_out += other.left_out
        self.respelled += other.respelled
        self.new += other.new
        self.respelled_example = other.respelled_example | self.respelled_example
        self.new_example = other.new_example | self.new_example
        notes = list(dict.fromkeys(self.file_notes + other.file_notes))
        self.file_notes = notes[:_MAX_NOTES]
        self.untold += len(notes[_MAX_NOTES:])

    def notes(self) -> list[str]:
        """Return a sentence for each thing counted."""
        notes = list(self.file_notes)
        if self.untold:
            notes.append(f"{self.untold:,} more like these.")
        for name, count in self.left_out.items():
            notes.append(f"Skipped {counted(count, 'row')} with no value for {quote(name)}.")
        if self.blank:
            notes.append(
                f"{counted(self.blank, 'row')} had no value for the model to go by, and got the "
                f"answer for an empty row. The first is {self.first_blank}."
            )
        if self.respelled:
            written, meant = map(quote, next(iter(self.respelled_example.values())))
            names, cells = listing(list(self.respelled)), counted(self.respelled.total(), "cell")
            notes.append(
                f"In {names}, matched {cells} to the model's spelling, "
                f"such as {written} to {meant}."
            )
        for name, count in self.new.items():
            if count >= MANY_NEW * self.rows:
                notes.append(new_values_note(name, count, self.rows, self.new_example[name]))
        return notes


def _count(cells: pa.DictionaryArray, chosen: Array) -> tuple[int, int] | None:
    """Return how many cells hold a `chosen` entry of the dictionary, and the commonest such."""
    if not chosen.any():
        return None
    counts = np.bincount(cells.indices.drop_null().to_numpy(), minlength=len(chosen)) * chosen
    return (int(counts.sum()), int(counts.argmax())) if counts.any() else None
