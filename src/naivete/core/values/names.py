"""Match a name that a user or a model gives to one that a file has."""

import difflib
from collections.abc import Sequence

from naivete.core.values.words import fold
from naivete.errors import InputError
from naivete.wording import listing, quote


def fold_name(name: str) -> str:
    """A header may also be wrapped onto two lines."""
    return " ".join(fold(name).split())


class Names:
    """The names of a file's columns, or of a model's classes."""

    def __init__(self, names: Sequence[str], what: str, where: str) -> None:
        self._names, self._what, self._where = names, what, where
        self._exact = {name: place for place, name in enumerate(names)}
        self._folded: dict[str, list[int]] = {}
        for place, name in enumerate(names):
            self._folded.setdefault(fold_name(name), []).append(place)

    def get(self, name: str) -> int | None:
        """Return the position of `name`, or of the only name that differs by case or padding."""
        if name in self._exact:
            return self._exact[name]
        similar = self._folded.get(fold_name(name), [])
        if len(similar) > 1:
            raise InputError(
                f"{quote(name)} could mean {listing([self._names[place] for place in similar])} "
                f"in {self._where}. Spell it exactly."
            )
        return similar[0] if similar else None

    def find(self, name: str) -> int:
        """Return what `get` does, or say which names there are."""
        place = self.get(name)
        if place is None:
            close = difflib.get_close_matches(name, self._names, n=1, cutoff=0.75)
            hint = (
                f"Did you mean {quote(close[0])}?"
                if close
                else f"It has {listing(self._names, 20)}."
            )
            raise InputError(f"{self._where} has no {self._what} {quote(name)}. {hint}")
        return place
