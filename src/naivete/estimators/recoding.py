"""Some of scikit-learn's ensembles renumber the labels 0, 1, ... before they fit a member.

A cost for the label 1 would then land on another class. The member is told nothing of this, so only
the call stack shows it.
"""

import inspect
import traceback
from collections.abc import Iterator
from types import FrameType

import numpy as np

from naivete.arrays import Array
from naivete.core.decision import Costs
from naivete.errors import InputError

# The functions through which the voting, stacking and one-against-one ensembles fit, also in a
# worker. Others that renumber, such as `cross_val_predict`, use only the probabilities, in which
# costs play no part.
RECODERS = {
    ("sklearn.ensemble._base", "_fit_single_estimator"),
    ("sklearn.multiclass", "_fit_ovo_binary"),
}


def check_costs(costs: Costs, classes: Array) -> None:
    """Refuse costs that may name other classes than the user meant."""
    if not costs or set(costs) == set(classes.tolist()):
        return
    frames = _callers()
    if not any((f.f_globals.get("__name__"), f.f_code.co_name) in RECODERS for f in frames):
        return
    # The search goes on from there, to the ensemble itself, unless that is in another process.
    owners = (frame.f_locals.get("self") for frame in frames)
    ensemble = next((owner for owner in owners if hasattr(type(owner), "fit")), None)
    if not np.array_equal(getattr(ensemble, "classes_", ()), classes):
        raise InputError(
            f"The ensemble renumbers the labels, in sorted order, as {classes.tolist()[:20]}, so "
            f"the costs {dict(costs)} could land on the wrong class. Give a cost for each of those "
            "numbers."
        )


def _callers() -> Iterator[FrameType]:
    return (frame for frame, _ in traceback.walk_stack(inspect.currentframe()))
