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


def fit_nu_svr(
    kernel: Floats, targets: Floats, cost: float, nu: float, least_tube: float = 0.0
) -> tuple[Floats, Floats]:
    """Weights and intercepts, with a column for each target, as libsvm defines them.

    ν sets the tube within which an error costs nothing, but its radius is at least `least_tube`.
    """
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
    least = least_tube / steps
    threshold, left = least.copy(), np.arange(len(spread))
    for _ in range(_MOST_STEPS):
        before, scaled = bounded[:, left], excess[:, left]
        pull = steps[left] * (basis.T @ (before - scaled))
        solved = weights[:, left] = basis @ (damping[:, left] * (rotated[:, left] + pull))
        scaled += before + _RELAXATION * (solved - before)
        sizes = np.abs(scaled)
        estimate = _threshold(sizes, cost, cost * nu * size, threshold[left])
        threshold[left] = np.maximum(estimate, least[left])
        after = np.copysign((sizes - threshold[left]).clip(0, cost), scaled)
        bounded[:, left], excess[:, left] = after, scaled - after
        change = np.abs(solved - after).max(axis=0) + np.abs(after - before).max(axis=0)
        left = left[change * steps[left] > _TOLERANCE * spread[left]]
        if not len(left):
            break
    # The intercept is the multiplier of Σβ = 0.
    return weights, (targets - kernel @ weights - steps * excess).mean(axis=0)


def _threshold(sizes: Floats, cost: float, budget: float, last: Floats) -> Floats:
    """What to take off each column, so that it sums to `budget` once it is clipped at `cost`.

    The thresholds settle as the weights do, so one Newton step from the `last` ones is enough.
    """
    shrunk = (sizes - last).clip(0, cost)
    free = ((shrunk > 0) & (shrunk < cost)).sum(axis=0, dtype=np.float32)
    # The damping keeps a column with few free values from overshooting.
    return last + (shrunk.sum(axis=0) - budget) / np.maximum(free, len(sizes) / 2)
