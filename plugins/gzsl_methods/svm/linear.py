"""Linear one-vs-rest SVMs for all classes at once, through matrix products.

Each class minimises ½‖w‖² + C Σ max(0, 1 - y(wᵀx + b))² by nonlinear conjugate gradients, with an
exact line search. The features' covariance preconditions all classes alike. Near the solution few
rows lie inside any margin, so an iteration costs one dense product and one sparse one.
"""

import numpy as np

from gzsl_bench.api import Floats, Ints, Mask
from gzsl_methods.common.geometry import row_blocks

_ITERATIONS = 60
_TOLERANCE = 1e-4
_GROUP_CELLS = 2**26
_SPARSE_BELOW = 0.03
_NEWTON_STEPS = 4


class LinearProblem:
    """Training rows, prepared for any C and any subset of them."""

    def __init__(self, rows: Floats, labels: Ints) -> None:
        self.rows, self.labels = rows, labels
        self.centre = rows.mean(axis=0, dtype=np.float64).astype(np.float32)
        # A sample is enough: the preconditioner affects speed alone.
        sample = rows[:: max(len(rows) // (8 * rows.shape[1]), 1)] - self.centre
        variances, self.axes = np.linalg.eigh(sample.T @ sample / len(sample))
        self.variances = np.maximum(variances, 0)[:, None]

    def solve(self, cost: float, used: Mask | None = None, start: Floats | None = None) -> Floats:
        """A column of weights for each class, with the intercept last, from the `used` rows."""
        classes = np.arange(self.labels.max() + 1)
        weights = np.zeros((self.rows.shape[1] + 1, len(classes)), np.float32)
        if start is not None:
            weights += start
            weights[-1] += self.centre @ weights[:-1]
        for group in np.array_split(classes, -(-len(classes) * len(self.rows) // _GROUP_CELLS)):
            if len(group):
                weights[:, group] = self._solve(group, cost, used, weights[:, group])
        weights[-1] -= self.centre @ weights[:-1]
        return weights

    def decisions(self, weights: Floats, chosen: Mask) -> Floats:
        """The decision values of the `chosen` rows, under a result of `solve`."""
        rows = np.flatnonzero(chosen)
        blocks = np.array_split(rows, len(rows) * len(weights) // _GROUP_CELLS + 1)
        return np.concatenate([self.rows[block] @ weights[:-1] + weights[-1] for block in blocks])

    def _slack_change(self, weights: Floats, positives: tuple[Ints, Ints]) -> Floats:
        """-y·f(x) for every row and class. Inside the solver, intercepts are for centred rows."""
        change = self.rows @ weights[:-1]
        change += weights[-1] - self.centre @ weights[:-1]
        change[positives] *= -1
        return change

    def _solve(self, classes: Ints, cost: float, used: Mask | None, weights: Floats) -> Floats:
        own = np.flatnonzero(np.isin(self.labels, classes))
        positives = own, self.labels[own] - classes[0]
        slack = self._slack_change(weights, positives)
        slack += 1
        # Unused rows never come inside a margin.
        if used is not None:
            slack[~used] = -1e30
        direction, previous = np.zeros_like(weights), np.zeros_like(weights)
        scale: Floats = np.ones(len(classes), np.float32)
        for _ in range(_ITERATIONS):
            gradient, n_active = self._gradient(weights, slack, positives, cost)
            descent = self._precondition(gradient, 2 * cost * n_active)
            size = _dots(gradient, descent)
            if (size <= _TOLERANCE * _dots(weights[:-1], weights[:-1])).all():
                break
            # Polak-Ribière, restarting where it turns negative.
            direction *= np.maximum((size - _dots(previous, descent)) / scale, 0)
            direction -= descent
            previous, scale = gradient, np.maximum(size, 1e-30)
            change = self._slack_change(direction, positives)
            step = _line_search(weights[:-1], direction[:-1], slack, change, cost)
            weights += step * direction
            change *= step
            slack += change
        return weights

    def _gradient(
        self, weights: Floats, slack: Floats, positives: tuple[Ints, Ints], cost: float
    ) -> tuple[Floats, Floats]:
        from scipy.sparse import csr_array

        residual = np.maximum(slack, 0)
        residual[positives] *= -1
        active = np.flatnonzero(slack > 0)
        rows, columns = np.divmod(active, slack.shape[1])
        if len(active) < _SPARSE_BELOW * slack.size:
            sparse = csr_array((residual.ravel()[active], (columns, rows)), slack.shape[::-1])
            pull = (sparse @ self.rows).T
        else:
            pull = self.rows.T @ residual
        total = residual.sum(axis=0)
        gradient = 2 * cost * np.vstack([pull - np.outer(self.centre, total), total])
        gradient[:-1] += weights[:-1]
        return gradient, np.bincount(columns, minlength=slack.shape[1]).astype(np.float32) + 1

    def _precondition(self, gradient: Floats, curvature: Floats) -> Floats:
        """The inverse Hessian, if a class's active rows were spread as all rows are."""
        rotated = self.axes.T @ gradient[:-1] / (1 + self.variances * curvature)
        return np.vstack([self.axes @ rotated, gradient[-1] / curvature])


def _dots(left: Floats, right: Floats) -> Floats:
    return np.einsum("ij,ij->j", left, right)


def _line_search(
    weights: Floats, direction: Floats, slack: Floats, change: Floats, cost: float
) -> Floats:
    """Newton's method on each class's piecewise quadratic."""
    slope, bend = _dots(weights, direction), _dots(direction, direction) + 1e-30
    step = np.zeros_like(slope)
    width = 64 * slack.shape[1]
    for _ in range(_NEWTON_STEPS):
        first, second = slope + step * bend, bend.copy()
        for slacks, changes in zip(
            row_blocks(slack, width), row_blocks(change, width), strict=True
        ):
            inside = np.maximum(slacks + step * changes, 0)
            first += 2 * cost * _dots(inside, changes)
            second += 2 * cost * _dots(changes * (inside > 0), changes)
        step -= first / second
    return step
