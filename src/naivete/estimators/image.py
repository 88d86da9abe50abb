"""The estimator for small images."""

from typing import Any, Self

from naivete.arrays import Floats
from naivete.core.batch import Batch
from naivete.core.decision import Costs, Priors
from naivete.estimators.base import flat_labels
from naivete.estimators.learning import Learning
from naivete.io.readers.pictures import grey_pixels, picture_readers
from naivete.terms.pixels.scan import Box, Search
from naivete.training.detector.fit import train_detector
from naivete.training.methods.images import ImageMethod, ImageModel, make_image_batch


class ImageNB(Learning[ImageModel]):
    """Naive Bayes for images of one size: an array (images, height, width), or RGB on a last axis.

    Parameters
    ----------
    plain : bool, default=False
        Bernoulli on pixels, which has `partial_fit`, `forget` and `merge`. By default the model
        counts small overlapping patterns instead, which is far more accurate.
    alpha : float, default=1.0
        Smoothing. The plain model adds it to each count; the default multiplies the smoothing
        that it chose by it.
    priors : "balanced" or mapping, optional
        Each label's share in the images to be predicted, if not that in the training images.
    costs : mapping, optional
        The cost of missing each label, 1 if not given. It moves decisions, not probabilities.

    Attributes
    ----------
    classes_, class_count_ : the sorted labels, and the weight of each in training.
    image_shape_ : the (height, width) of an image.
    likelihood_maps_ : the chance of ink at each [row, column, class].
    log_odds_maps_ : how far ink at each [row, column, class] favours that class over the rest.
    notes_ : the patterns and smoothing that training chose, as a sentence.

    Examples
    --------
    >>> bar, dash = [[0, 1, 0]] * 3, [[0, 0, 0], [1, 1, 1], [0, 0, 0]]
    >>> ImageNB(plain=True).fit([bar, dash], ["bar", "dash"]).predict_one(bar)
    'bar'
    """

    def __init__(
        self, *, plain: bool = False, alpha: float = 1.0, priors: Priors = None, costs: Costs = None
    ) -> None:
        self.plain = plain
        self.alpha = alpha
        self.priors = priors
        self.costs = costs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags

    def method(self) -> ImageMethod:
        return ImageMethod(self.plain, self.alpha)

    def _batch(self, X: Any, y: Any, weights: Any) -> Batch:
        return make_image_batch(X, y, weights)

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, backgrounds: Any = None) -> Self:
        """Learn from the images and their labels, starting anew.

        `backgrounds` make a model for `scan`. They are pictures of any size that hold none of the
        thing to find: paths, folders, Pillow images or arrays. The images may then all be of one
        class, and the other is called "background", or 0 beside a number.
        """
        if backgrounds is None:
            return super().fit(X, y, sample_weight)
        batch, decision = self._batch(X, flat_labels(y), sample_weight), self.decision()
        model = train_detector(batch, picture_readers(backgrounds), self.method())
        self.model_ = model.with_decision(decision)
        return self

    def forget(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Take back images that a plain model learned by mistake."""
        return self._forget(X, y, sample_weight)

    def evidence_maps(self, X: Any) -> Floats:
        """Return the evidence of `explain` laid out as pictures: [image, row, column, class]."""
        return self._fitted.evidence_maps(X)

    def scan(
        self,
        picture: Any,
        *,
        label: Any = None,
        threshold: float | None = None,
        min_size: int | None = None,
        pad: float = 0.0,
    ) -> list[Box]:
        """Find one of two classes in a picture: a path, a Pillow image or an array.

        Return boxes (x_min, y_min, x_max, y_max, score), the highest log-odds first. `label` is the
        class to find: by default 1, or the one that looks least like a background. Boxes must score
        over `threshold`: by default the one that was set on `backgrounds`, or else one that rises
        with the size of the picture. Their shorter side starts at `min_size`, by default that of
        the training images, or about 24 pixels if larger ones were trained against backgrounds.
        A box is cropped as those were, unless `pad` adds that share of its side all round.
        """
        return self._fitted.scan(grey_pixels(picture), label, Search(threshold, min_size, pad))

    @property
    def image_shape_(self) -> tuple[int, int]:
        return self._fitted.shape

    @property
    def likelihood_maps_(self) -> Floats:
        return self._fitted.likelihood_maps()

    @property
    def log_odds_maps_(self) -> Floats:
        return self._fitted.log_odds_maps()

    @property
    def notes_(self) -> list[str]:
        return list(self._fitted.notes)
