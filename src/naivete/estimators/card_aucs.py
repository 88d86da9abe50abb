"""How well a scorecard ranks labelled rows, beside the model that it was rounded from."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
from sklearn.metrics import roc_auc_score

from naivete.core.batch import Batch
from naivete.core.forms.log_odds import log_odds
from naivete.core.model import Model
from naivete.errors import InputError

if TYPE_CHECKING:
    from naivete.export.scorecard import Scorecard


def card_aucs(model: Model, card: "Scorecard", batches: Iterable[Batch]) -> dict[str, float]:
    place, found = model.labels.index(card.toward), []
    for batch in batches:
        table = model.prepare(batch.data)
        odds = log_odds(model.log_probabilities(table))[:, place]
        found.append((model.codes_of(batch.labels) == place, card.scores(table), odds))
    truth, points, odds = map(np.concatenate, zip(*found, strict=True))
    if truth.all() or not truth.any():
        raise InputError("An AUC needs test rows of both classes.")
    return {
        "auc": float(roc_auc_score(truth, points)),
        "model_auc": float(roc_auc_score(truth, odds)),
    }
