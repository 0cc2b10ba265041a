"""Rows as a whitening shows them, within the span of the class means."""

import numpy as np

from gzsl_bench.api import Floats
from gzsl_methods.common.geometry import unit_rows

SHARP, SOFT = 0.2, 4.0
"""Two shrinkages: the first trusts the covariance's small directions, the second only its large."""
_SMALL = 64


class View:
    """Every prototype is a mix of class means, so no direction outside their span tells apart."""

    def __init__(self, covariance: Floats, means: Floats, shrinkage: float) -> None:
        shrunk = covariance.copy()
        # Rows have unit length, so the floor is relative too.
        shrunk.flat[:: len(shrunk) + 1] += (shrinkage * np.trace(covariance) + 1e-3) / len(shrunk)
        self._whitening = np.zeros_like(shrunk)
        _invert_cholesky(shrunk, self._whitening)
        whitened = self.whiten(means)
        variances, axes = np.linalg.eigh((whitened @ whitened.T).astype(np.float64))
        kept = variances >= 1e-6 * variances[-1]
        lengths, axes = np.sqrt(np.maximum(variances[kept], 1e-20)), axes[:, kept]
        self.means = (axes * lengths).astype(np.float32)
        self.projection = self._whitening.T @ (whitened.T @ (axes / lengths).astype(np.float32))

    def whiten(self, rows: Floats) -> Floats:
        return rows @ self._whitening.T

    def __call__(self, rows: Floats) -> Floats:
        return unit_rows(rows @ self.projection)


def _invert_cholesky(matrix: Floats, out: Floats) -> None:
    """Fill `out` with L⁻¹, where LLᵀ = `matrix`, by halves.

    NumPy factors only in double precision, and SciPy's own BLAS threads contend with NumPy's.
    """
    if len(matrix) <= _SMALL:
        out[:] = np.linalg.inv(np.linalg.cholesky(matrix))
        return
    top, bottom = slice(len(matrix) // 2), slice(len(matrix) // 2, None)
    _invert_cholesky(matrix[top, top], out[top, top])
    below = matrix[bottom, top] @ out[top, top].T
    _invert_cholesky(matrix[bottom, bottom] - below @ below.T, out[bottom, bottom])
    out[bottom, top] = -out[bottom, bottom] @ (below @ out[top, top])
