"""Images, and what a model of images has learned, as pictures for the page."""

from typing import NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import Colormap, LinearSegmentedColormap
from scipy.ndimage import gaussian_filter

from naivete.arrays import Array, Floats
from naivete.core.palette import COLOURS, SPARE
from naivete.evaluation.mistakes import Mistake
from naivete.report.figures import picture
from naivete.terms.pixels.pixels import is_drawing
from naivete.training.methods.images import ImageModel

MAX_CLASSES = 12


class ClassMaps(NamedTuple):
    code: int
    likelihood: str
    log_odds: str
    # Of what speaks for the class, and against it.
    colours: tuple[str, str]


def class_maps(model: ImageModel, example: Array | None) -> list[ClassMaps]:
    """Return the maps of the largest classes, shaded as the `example` images are."""
    codes = np.sort(np.argsort(-model.class_weights, kind="stable")[:MAX_CLASSES]).tolist()
    likelihoods, odds = model.likelihood_maps(), _centred(model.log_odds_maps())
    greys = colormaps["gray_r" if example is None or is_drawing(example) else "gray"]

    def sides(code: int) -> tuple[str, str]:
        return (COLOURS[code], COLOURS[1 - code]) if len(model.labels) == 2 else SPARE[:2]

    return [
        ClassMaps(
            code,
            picture(likelihoods[..., code] / likelihoods.max(), greys),
            picture(odds[..., code], _diverging(*sides(code))),
            sides(code),
        )
        for code in codes
    ]


def mistake_pictures(mistake: Mistake, wrong: str, right: str) -> list[str]:
    """Return the image, and a map of what spoke for the `wrong` class and the `right` one."""
    images, model = mistake.data, mistake.model
    assert isinstance(model, ImageModel)
    image = images[0].astype(np.float64)
    shades = (image - image.min()) / (np.ptp(image) or 1.0)
    drawn = [picture(shades, colormaps["gray_r" if is_drawing(images) else "gray"])]
    if mistake.actual in model.labels:
        maps, position = model.evidence_maps(images)[0], model.labels.index
        evidence = maps[..., position(mistake.predicted)] - maps[..., position(mistake.actual)]
        # Neighbouring pixels pull both ways, and only their sum tells the reader anything.
        colours = _diverging(wrong, right)
        drawn.append(picture(_centred(gaussian_filter(evidence, len(image) / 70)), colours))
    return drawn


def _diverging(high: str, low: str) -> Colormap:
    return LinearSegmentedColormap.from_list("", [low, "white", high])


def _centred(values: Floats) -> Floats:
    """Put zero at a half, and let only the strongest hundredth saturate."""
    return np.asarray(0.5 + 0.5 * values / (np.quantile(np.abs(values), 0.99) or 1.0))
