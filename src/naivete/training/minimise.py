"""L-BFGS with lower bounds. Importing SciPy's would take longer than tuning most tables."""

from collections.abc import Callable

import numpy as np

from naivete.arrays import Floats
from naivete.kernels.held_out import quasi_newton_step

MEMORY = 8
FIRST_STEP = 0.2
TOLERANCE = 2e-4


def minimise(
    objective: Callable[[Floats], tuple[float, Floats]], start: Floats, lowest: Floats, rounds: int
) -> Floats:
    """Return a point near the minimum of a positive, well-scaled `objective`: (value, gradient)."""
    point = np.maximum(start, lowest)
    value, gradient = objective(point)
    steps, changes = np.empty((2, MEMORY, len(point)))
    count = 0
    for _ in range(rounds):
        free = (point > lowest) | (gradient < 0)
        direction = gradient * free
        quasi_newton_step(steps, changes, count, direction)
        direction *= free if count else FIRST_STEP
        for attempt in range(8):
            trial = np.maximum(point - 0.3**attempt * direction, lowest)
            trial_value, trial_gradient = objective(trial)
            if trial_value < value:
                break
        else:
            break
        step, change = trial - point, (trial_gradient - gradient) * free
        if step @ change > 1e-12:
            steps[count % MEMORY], changes[count % MEMORY] = step, change
            count += 1
        has_settled = attempt == 0 and value - trial_value < TOLERANCE * value
        point, value, gradient = trial, trial_value, trial_gradient
        if has_settled:
            break
    return point
