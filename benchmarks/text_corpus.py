"""Made-up labelled text with the statistics of real text.

Word frequencies follow Zipf's law, so the vocabulary keeps growing: 20,000 words in 1 MB and
500,000 in 100 MB. Common words are short, many follow a usual neighbour, and a few depend on the
class.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

WORDS = 2_000_000
BYTES_PER_WORD = 5.3


def make_words(random):
    lengths = (1.5 + 0.5 * np.log(np.arange(WORDS) + 1) + random.exponential(1, WORDS)).astype(int)
    offsets = np.append(0, lengths.cumsum())
    letters = random.integers(ord("a"), ord("z") + 1, offsets[-1], np.uint8)
    letters[offsets[:-1][random.random(WORDS) < 0.1]] -= ord("a") - ord("A")
    words = pa.LargeStringArray.from_buffers(WORDS, pa.py_buffer(offsets), pa.py_buffer(letters))
    marks = pa.array([",", ".", "—", "café"], pa.large_string())
    return pa.concat_arrays([words[:1], marks[:2], words[3:80], marks[2:], words[82:]])


def make_corpus(megabytes, n_classes=2, mean_words=40, seed=0):
    """Return a list of texts and their labels. Other seeds give other texts of the same kind."""
    words, random = make_words(np.random.default_rng(0)), np.random.default_rng(seed + 1)
    lengths = 1 + random.geometric(
        1 / mean_words, int(megabytes * 1e6 / BYTES_PER_WORD / mean_words)
    )
    labels, size = random.integers(n_classes, size=len(lengths)), lengths.sum()
    ranks = (6 * random.random(size, np.float32).clip(1e-9) ** -3.0 - 6).clip(max=1e15)
    ranks = ranks.astype(np.int64) % WORDS
    follows = np.flatnonzero(random.random(size, np.float32) < 0.3)
    ranks[follows] = ranks[follows - 1] * 7 // 11
    topical = np.flatnonzero(random.random(size, np.float32) < 0.2)
    group = ranks[topical] // n_classes * n_classes
    ranks[topical] = (group + labels[lengths.cumsum().searchsorted(topical, "right")]) % WORDS
    rows = pa.LargeListArray.from_arrays(np.append(0, lengths.cumsum()), words.take(ranks))
    return pc.binary_join(rows, pa.scalar(" ", pa.large_string())).to_pylist(), labels
