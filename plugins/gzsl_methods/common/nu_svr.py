"""ν-support vector regression of many targets that share one kernel matrix.

For each target y, the weights β minimise ½βᵀKβ - yᵀβ, where Σβ = 0, each |β| ≤ C, and Σ|β| ≤ Cνn.
The method of multipliers (ADMM) alternates between the quadratic and the bounds. The quadratic's
step is two matrix products for all the targets, where libsvm would solve each on its own.
"""

from typing import Annotated

import numpy as np
from annotated_types import Interval

from gzsl_bench.api import Floats

Rate = Annotated[float, Interval(gt=0, le=1)]

_MOST_STEPS = 500
_TOLERANCE = 1e-3
_RELAXATION = 1.6
_STEP = 0.5


def fit_nu_svr(kernel: Floats, targets: Floats, cost: float, nu: float) -> tuple[Floats, Floats]:
    """Weights and intercepts, with a column for each target, as libsvm defines them."""
    from scipy.linalg import helmert

    size = len(kernel)
    # In an eigenbasis of the weights that sum to 0, the quadratic's step is a division.
    basis = helmert(size).T
    eigenvalues, rotation = np.linalg.eigh(basis.T @ kernel @ basis)
    basis, eigenvalues = (basis @ rotation).astype(np.float32), eigenvalues.astype(np.float32)
    # The tighter a target's bounds, the larger the step that converges fastest.
    spread = targets.std(axis=0, dtype=np.float32)
    steps = max(float(np.median(eigenvalues)), 1e-3) + _STEP * spread / (cost * nu)
    damping = 1 / (eigenvalues[:, None] + steps)
    rotated = basis.T @ targets.astype(np.float32)

    weights, bounded, excess = np.zeros((3, *targets.shape), np.float32)
    threshold, left = np.zeros_like(spread), np.arange(len(spread))
    for _ in range(_MOST_STEPS):
        before, scaled = bounded[:, left], excess[:, left]
        pull = steps[left] * (basis.T @ (before - scaled))
        solved = weights[:, left] = basis @ (damping[:, left] * (rotated[:, left] + pull))
        scaled += before + _RELAXATION * (solved - before)
        after, threshold[left] = _within_bounds(scaled, cost, cost * nu * size, threshold[left])
        bounded[:, left], excess[:, left] = after, scaled - after
        change = np.abs(solved - after).max(axis=0) + np.abs(after - before).max(axis=0)
        left = left[change * steps[left] > _TOLERANCE * spread[left]]
        if not len(left):
            break
    # The intercept is the multiplier of Σβ = 0.
    return weights, (targets - kernel @ weights - steps * excess).mean(axis=0)


def _within_bounds(
    values: Floats, cost: float, budget: float, threshold: Floats
) -> tuple[Floats, Floats]:
    """Shrinks each column by the threshold that keeps its budget, and clips it at ±`cost`.

    The thresholds settle as the values do, so one Newton step from the last ones is enough.
    """
    sizes = np.abs(values)
    shrunk = (sizes - threshold).clip(0, cost)
    free = ((shrunk > 0) & (shrunk < cost)).sum(axis=0, dtype=np.float32)
    # The damping keeps a column with few free values from overshooting.
    change = (shrunk.sum(axis=0) - budget) / np.maximum(free, len(values) / 2)
    threshold = np.maximum(threshold + change, 0)
    return np.copysign((sizes - threshold).clip(0, cost), values), threshold
