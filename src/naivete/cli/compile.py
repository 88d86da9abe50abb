"""naivete compile"""

import os
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from operator import length_hint
from pathlib import Path
from typing import Any

import click
import numpy as np
import pandas as pd
import scipy.sparse

import naivete
from naivete.cli.terminal import note, with_progress
from naivete.errors import InputError
from naivete.kernels import cache, compiler
from naivete.training.config import DEFAULT
from naivete.wording import counted

_DROP_INS = ("GaussianNB", "MultinomialNB", "BernoulliNB", "CategoricalNB")
_TYPES = (np.float64, np.float32, np.int64, np.int32, np.uint8)
_N_ROWS = 300


@click.command("compile")
def command() -> None:
    """Fill the kernel cache, so that later runs do not compile.

    It uses each kind of model on made-up data of the usual types. Run it once where naivete is
    installed, as in a Dockerfile. The code is for this kind of processor only.

    \b
      RUN naivete compile
    """
    os.environ["NAIVETE_COMPILE"] = "always"
    start, jobs = time.perf_counter(), list(_jobs(np.random.default_rng(0)))
    left = iter(jobs)
    for job in with_progress(left, "Compiling", lambda: 1 - length_hint(left) / len(jobs)):
        job()
        if compiler.outcomes["unsaved"]:
            places = " or ".join(map(str, cache.folders())) or "the cache"
            raise InputError(
                f"Cannot save kernels in {places}. Set NUMBA_CACHE_DIR to a folder that can be "
                "written to and has room."
            )
    note(
        f"Compiled {counted(compiler.outcomes['saved'], 'kernel')} in "
        f"{time.perf_counter() - start:.0f} s; {compiler.outcomes['loaded']} were in the cache."
    )


def _jobs(random: np.random.Generator) -> Iterator[Callable[[], None]]:
    """Yield jobs that between them call each kernel with the types that it usually meets."""
    labels = np.arange(_N_ROWS) % 3
    counts = random.poisson(1 + labels[:, np.newaxis], (_N_ROWS, 10))
    for name, dtype in product(_DROP_INS, _TYPES):
        cells = counts.astype(dtype)
        layouts = [cells, cells[:, :3].copy()]
        layouts += [np.asfortranarray(own) for own in layouts]
        if name != "CategoricalNB":
            layouts.append(scipy.sparse.csr_array(cells))
        for X in layouts:
            yield partial(_use, getattr(naivete, name)(), X, labels)
    for dtype in _TYPES:
        yield partial(_use, naivete.MultinomialNB(), np.tile(counts, 10).astype(dtype), labels)
    # SciPy chooses between two types of index.
    long_indices = scipy.sparse.csr_array(counts.astype(float))
    long_indices.indices = long_indices.indices.astype(np.int64)
    long_indices.indptr = long_indices.indptr.astype(np.int64)
    for name in _DROP_INS[:-1]:
        yield partial(_use, getattr(naivete, name)(), long_indices, labels)
    many_classes = np.arange(_N_ROWS) % 100
    yield partial(_use, naivete.MultinomialNB(), scipy.sparse.csr_array(counts), many_classes)
    # Only a large matrix is read by the column.
    large = scipy.sparse.csc_array(np.ones((_N_ROWS, 1000)))
    yield partial(_use, naivete.MultinomialNB(), large, labels)
    yield partial(_use, naivete.PValueClassifier(), counts.astype(float), labels)
    frame = _mixed_table(random, labels)
    yield _refine
    images = random.integers(0, 100, (_N_ROWS, 12, 12), np.uint8)
    images[np.arange(_N_ROWS), 3 * labels] = 255
    yield partial(_detect, images[labels == 0], images[1:60:3].reshape(-1, 12))
    for plain, y in product((False, True), (labels, labels % 2)):
        for X in (frame, frame[["note"]], counts.astype(float), counts.astype(np.float32)):
            yield partial(_use, naivete.NaiveBayes(plain=plain), X, y)
        yield partial(_use_from_file, plain, frame, y)
        yield partial(_use, naivete.ImageNB(plain=plain), images, y)
        yield partial(_scan, plain, images, labels % 2)


def _mixed_table(random: np.random.Generator, labels: Any) -> pd.DataFrame:
    """Columns of every kind, in which interactions pay."""
    first, shared = random.normal(size=(2, _N_ROWS))
    words = random.integers(0, 40, (_N_ROWS, 9)) + 10 * labels[:, np.newaxis]
    return pd.DataFrame(
        {
            "first": first,
            "second": first * np.where(labels % 2, 1, -1),
            "third": 5 * shared + labels,
            "fourth": np.where(first > 1, np.nan, 5 * shared),
            "count": random.poisson(2, _N_ROWS),
            "flag": first > 0,
            "kind": random.choice(["a", "b", "c"], _N_ROWS),
            "note": [" ".join(f"word{number}" for number in row) for row in words],
        }
    )


def _refine() -> None:
    """Only rows beyond the tuning sample reach these kernels."""
    cells = np.random.default_rng(0).normal(size=(DEFAULT.sample_rows + 1000, 3))
    naivete.NaiveBayes(monotonic_cst={2: 1}).fit(cells, cells[:, 0] * cells[:, 1] > cells[:, 2])


def _use(model: Any, X: Any, y: Any) -> None:
    # Weights that are read-only, as a frame's are, make another type.
    for weights in (None, np.ones(len(y)), pd.Series(np.ones(len(y)))):
        model.fit(X, y, sample_weight=weights)
    for rows in (X, X[:1]):
        model.predict(rows)
        model.predict_proba(rows)
        model.explain(rows).top(3)


def _use_from_file(plain: bool, frame: pd.DataFrame, y: Any) -> None:
    """The arrays of a model that was read from a file may be of other types too."""
    with tempfile.TemporaryDirectory() as folder:
        naivete.NaiveBayes(plain=plain).fit(frame, y).save(Path(folder, "model.nb"))
        model: Any = naivete.load(Path(folder, "model.nb"))
    model.predict(frame)
    model.explain(frame)
    model.predict_one(frame.iloc[0].to_dict())
    for rows in (slice(1), slice(None)):
        model.partial_fit(frame[rows], y[rows])


def _detect(things: Any, background: Any) -> None:
    model = naivete.ImageNB().fit(things, np.ones(len(things)), backgrounds=[background])
    model.predict(things)
    model.scan(background)


def _scan(plain: bool, images: Any, y: Any) -> None:
    naivete.ImageNB(plain=plain).fit(images, y).scan(np.hstack(images[:4]))
