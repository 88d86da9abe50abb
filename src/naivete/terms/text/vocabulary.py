"""Numbered n-grams: found by key, and named for people."""

import numpy as np

from naivete.arrays import Array, Codes
from naivete.errors import InputError, ModelFileError
from naivete.kernels.vocabulary import HOME, add_keys, copy_spans, find_keys
from naivete.parallel import shared_property
from naivete.records import record, require, require_array
from naivete.terms.text.tokenizer import TOKENIZER_VERSION, spell

MAX_NAME_BYTES = 1_000_000_000
# NumPy indexes this many keys sooner than the kernels can be loaded.
MAX_FILLED = 2_000_000


@record("vocabulary")
class Vocabulary:
    """N-gram i has the key `keys[i]` and the name `names[edges[i] : edges[i + 1]]`."""

    keys: Array
    names: Array
    edges: Array
    tokenizer: int = TOKENIZER_VERSION

    def __post_init__(self) -> None:
        if not 1 <= self.tokenizer <= TOKENIZER_VERSION:
            raise ModelFileError(
                f"The model reads text with tokenizer {self.tokenizer}, but this release has "
                f"tokenizer {TOKENIZER_VERSION}. Use the release that made it, or train it again."
            )
        require_array(self.keys, (None,), np.uint64)
        require_array(self.names, (None,), np.uint8)
        require_array(self.edges, (len(self.keys) + 1,), np.int32)
        edges = self.edges
        in_order = (
            edges[0] == 0 and edges[-1] == len(self.names) and (edges[1:] >= edges[:-1]).all()
        )
        require(in_order, "the names of its words overlap")

    def __len__(self) -> int:
        return len(self.keys)

    @shared_property
    def _index(self) -> "KeyIndex":
        index = KeyIndex()
        if len(self) <= MAX_FILLED:
            index.fill(self.keys)
        else:
            index.add(self.keys)
        require(index.size == len(self), "a word is listed twice")
        return index

    def find(self, keys: Array) -> Codes:
        """Return each key's id, or -1."""
        return self._index.find(keys)

    def spans(self) -> Array:
        return np.column_stack((self.edges[:-1], self.edges[1:]))

    def words(self, ids: Array) -> list[str]:
        spans = zip(self.edges[ids].tolist(), self.edges[ids + 1].tolist(), strict=True)
        return [spell(self.names[start:stop].tobytes()) for start, stop in spans]

    def take(self, ids: Array, unnamed: Array | None = None) -> "Vocabulary":
        """Return these n-grams in this order, without the names that `unnamed` marks."""
        spans = self.spans().take(ids, axis=0)
        if unnamed is not None:
            spans[unnamed] = 0
        builder = VocabularyBuilder()
        builder.add(self.keys[ids], spans, self.names)
        return builder.finish(self.tokenizer)


class KeyIndex:
    """Numbers keys in the order in which they first come."""

    def __init__(self) -> None:
        self.size = 0
        self.keys = np.zeros(1, np.uint64)
        self._slots = np.full(2, -1, np.int32)

    def fill(self, keys: Array) -> None:
        """Index distinct keys without a kernel, so that a model's first answer compiles none."""
        self._reserve(len(keys))
        self.size, self.keys[: len(keys)] = len(keys), keys
        slots, ids = self._slots, np.arange(len(keys), dtype=np.int32)
        places = (keys >> HOME).view(np.int64) & len(slots) - 1
        # All keys try a slot at once. One gets each free slot, and the others try the next.
        while len(ids):
            is_free = slots[places] < 0
            slots[places[is_free]] = ids[is_free]
            lost = np.flatnonzero(slots[places] != ids)
            ids, places = ids[lost], places[lost]
            require((keys[slots[places]] != keys[ids]).all(), "a word is listed twice")
            places = places + 1 & len(slots) - 1

    def find(self, keys: Array) -> Codes:
        ids = np.empty(len(keys), np.int32)
        find_keys(self._slots, self.keys, _writable(keys), ids)
        return ids

    def add(self, keys: Array) -> tuple[Codes, Array]:
        """Return each key's id, and the places where new keys first stand."""
        ids = self.find(keys)
        self._reserve(self.size + int(np.count_nonzero(ids < 0)))
        return ids, self._insert(_writable(keys), ids)

    def _insert(self, keys: Array, ids: Codes) -> Array:
        firsts = np.empty(len(keys), np.int64)
        added = add_keys(self._slots, self.keys, self.size, keys, ids, firsts)
        self.size += added
        return firsts[:added]

    def _reserve(self, size: int) -> None:
        if size > len(self.keys):
            old, capacity = self.keys[: self.size], 1 << size.bit_length()
            self.size, self.keys = 0, np.empty(capacity, np.uint64)
            self._slots = np.full(2 * capacity, -1, np.int32)
            self._insert(old, np.full(len(old), -1, np.int32))


class VocabularyBuilder:
    """Collects n-grams, keeping the first name that each came with."""

    def __init__(self) -> None:
        self._index = KeyIndex()
        self._names = [np.empty(0, np.uint8)]
        self._lengths = [np.zeros(1, np.int32)]
        self._n_bytes = 0
        self._has_unnamed = False
        # Vocabularies that may name what an earlier one did not, each with its ids.
        self._later: list[tuple[Codes, Vocabulary]] = []

    def __len__(self) -> int:
        return self._index.size

    def add(self, keys: Array, spans: Array, stream: Array) -> Codes:
        """Return each key's id. Key i is named by the bytes of `stream` within `spans[i]`."""
        ids, firsts = self._index.add(keys)
        spans = spans.take(firsts, axis=0)
        lengths = spans[:, 1] - spans[:, 0]
        names = np.empty(lengths.sum(), np.uint8)
        self._n_bytes += len(names)
        check_name_bytes(self._n_bytes)
        copy_spans(_writable(stream), spans, names)
        self._names.append(names)
        self._lengths.append(lengths)
        return ids

    def add_all(self, words: Vocabulary) -> Codes:
        ids = self.add(words.keys, words.spans(), words.names)
        if self._has_unnamed:
            self._later.append((ids, words))
        self._has_unnamed = self._has_unnamed or not np.diff(words.edges).all()
        return ids

    def finish(self, tokenizer: int = TOKENIZER_VERSION) -> Vocabulary:
        """Return the vocabulary. It takes over the index, so the builder must not be used again."""
        edges = np.concatenate(self._lengths).cumsum(dtype=np.int32)
        names = np.concatenate(self._names)
        if self._later:
            names, edges = self._with_later_names(names, edges)
        words = Vocabulary(self._index.keys[: len(self)], names, edges, tokenizer)
        vars(words)["_index"] = self._index
        return words

    def _with_later_names(self, names: Array, edges: Array) -> tuple[Array, Array]:
        spans, start = np.column_stack((edges[:-1], edges[1:])), len(names)
        for ids, words in self._later:
            is_unnamed = spans[ids, 0] == spans[ids, 1]
            spans[ids[is_unnamed]] = words.spans()[is_unnamed] + start
            start += len(words.names)
        edges = np.append(0, spans[:, 1] - spans[:, 0]).cumsum(dtype=np.int32)
        joined = np.empty(edges[-1], np.uint8)
        copy_spans(np.concatenate([names, *(w.names for _, w in self._later)]), spans, joined)
        return joined, edges


def check_name_bytes(n_bytes: int) -> None:
    if n_bytes > MAX_NAME_BYTES:
        raise InputError(
            f"The distinct words take more than {MAX_NAME_BYTES:,} bytes, which is the limit. "
            "Remove encoded attachments and other data that is not text."
        )


def _writable(array: Array) -> Array:
    """A read-only array, as from a model file, would cost another compile of each kernel."""
    return array if array.flags.writeable else array.copy()
