"""The kernels against slow, obvious references."""

from itertools import product

import numpy as np
import pytest
from scipy.ndimage import convolve, convolve1d
from scipy.optimize import minimize
from scipy.special import log_softmax

from naivete.terms.pixels.patterns import Pattern
from naivete.terms.pixels.pixels import ink
from naivete.terms.pixels.zones import Zones, ZoneTables
from naivete.training.config import Config
from naivete.training.images import calibrate
from naivete.training.targets import Targets


def blocks(image, side):
    height, width = image.shape[0] // side, image.shape[1] // side
    return image[: height * side, : width * side].reshape(height, side, width, side).sum((1, 3))


def slow_codes(image, pattern):
    image = blocks(image.astype(float), pattern.shrink)
    margin = pattern.margin * np.ptp(image) * pattern.cell**2
    if pattern.sharpen:
        image = (13 * image - convolve(image, np.ones((3, 3)), mode="nearest")) / 4
    for y, x in product(*(range(side - pattern.span + 1) for side in image.shape)):
        cells = blocks(image[y : y + pattern.span, x : x + pattern.span], pattern.cell).ravel()
        bits = cells > cells.mean() + margin
        if pattern.solid and not bits.any() and cells.any():
            bits[:] = True
        yield int("".join(map(str, bits.astype(int))), 2)


@pytest.mark.parametrize(
    "pattern",
    [
        Pattern(),
        Pattern(2, 3, margin=0.083),
        Pattern(3, 2, sharpen=True),
        Pattern(3, 1, sharpen=True, shrink=3),
        Pattern(2, 1, solid=True),
        Pattern(1, 2, solid=True, shrink=2),
    ],
)
@pytest.mark.parametrize("shape", [(2, 9, 11), (1, 37, 61)])
def test_codes(pattern, shape):
    images = np.random.default_rng(0).integers(0, 2 if pattern.solid else 20, shape, np.uint8)
    expected = [list(slow_codes(image, pattern)) for image in images]
    assert pattern.encode(images).tolist() == expected
    assert pattern.encode(np.asfortranarray(images * 0.1)).tolist() == expected


def test_a_code_is_spelled_as_it_looks():
    image = np.array([[[9, 0, 0], [9, 9, 0], [0, 0, 0]]])
    assert Pattern().describe(Pattern().encode(image).item()) == "#../##./..."


@pytest.mark.parametrize(
    ("pixels", "marks"),
    [([0, 1, 2], [0, 1, 1]), ([0, 0, 0], [0, 0, 0]), ([3, 127, 255], [0, 0, 1]), ([1, 1], [1, 1])],
)
@pytest.mark.parametrize("dtype", [np.uint8, np.int64, np.float32])
def test_ink(pixels, marks, dtype):
    assert ink(np.array([[pixels]], dtype)).ravel().tolist() == marks


def test_counts_tables_and_scores():
    random, zones = np.random.default_rng(0), Zones((6, 4), 2, 16)
    codes = random.integers(0, 16, (9, 24), np.uint16)
    labels, weights = np.arange(9, dtype=np.int32) % 3, random.uniform(0, 2, 9)
    expected = np.zeros((3, 3, 2, 16))
    y, x = np.indices((6, 4)).reshape(2, -1) // 2
    np.add.at(expected, (labels[:, None], y, x, codes), weights[:, None])
    counts = np.zeros((3, zones.entries))
    zones.count(codes, labels, weights, counts)
    np.testing.assert_allclose(counts, expected.reshape(3, -1))

    for axis in (1, 2):
        expected = convolve1d(expected, [0.25, 0.5, 0.25], axis, mode="nearest")
    totals = expected.sum(axis=3, keepdims=True)
    expected += 0.5 * totals / totals.mean(axis=0)
    logs = np.log(expected / expected.sum(axis=3, keepdims=True))
    scores = np.zeros((3, 9))
    ZoneTables(zones, zones.log_likelihoods(counts, 0.5, 0.25)).add(codes, scores)
    np.testing.assert_allclose(scores, logs[:, y, x, codes].sum(axis=2))


def test_calibration_finds_the_least_log_loss():
    random, rows = np.random.default_rng(0), np.arange(5000)
    labels = random.integers(0, 3, len(rows)).astype(np.int32)
    evidence = 40 * (np.eye(3)[:, labels] + random.normal(size=(3, len(rows))) + [[1], [0], [0]])

    def loss(point):
        return -log_softmax(point[0] * evidence + point[1:, None], axis=0)[labels, rows].mean()

    found = calibrate(evidence, Targets(labels, np.ones(len(rows)), 3), np.full(3, 1 / 3), Config())
    best = minimize(loss, np.zeros(4))
    assert found.scale == pytest.approx(best.x[0], rel=0.02)
    assert loss(np.append(found.scale, found.offsets)) == pytest.approx(best.fun, abs=1e-4)
