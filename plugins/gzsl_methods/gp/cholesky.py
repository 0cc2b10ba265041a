"""Solves with a positive-definite matrix, block by block.

NumPy has no triangular solve, and factors only in double precision. SciPy has both, but in a second
copy of BLAS whose threads contend with NumPy's when calls alternate, as they do here.
"""

import numpy as np

from gzsl_bench.api import Floats

_BLOCK = 128


class Cholesky:
    """The factor L of `matrix` + `ridge` I = LLᵀ. Every method takes and gives rows."""

    def __init__(self, matrix: Floats, ridge: float) -> None:
        # Each block on the diagonal is kept as its inverse.
        lower = self._lower = np.zeros(matrix.shape, matrix.dtype)
        for before, block, after in self._cuts():
            panel = (
                matrix[block.start :, block] - lower[block.start :, before] @ lower[block, before].T
            )
            top, below = np.split(panel, [panel.shape[1]])
            lower[block, block] = np.linalg.inv(np.linalg.cholesky(top + ridge * np.eye(len(top))))
            lower[after, block] = below @ lower[block, block].T

    def _cuts(self) -> list[tuple[slice, slice, slice]]:
        starts = range(0, len(self._lower), _BLOCK)
        return [(slice(s), slice(s, s + _BLOCK), slice(s + _BLOCK, None)) for s in starts]

    def whiten(self, rows: Floats) -> Floats:
        """L⁻¹x for each row x."""
        lower, out = self._lower, np.empty(rows.shape, self._lower.dtype)
        for before, block, _ in self._cuts():
            rest = rows[:, block] - out[:, before] @ lower[block, before].T
            out[:, block] = rest @ lower[block, block].T
        return out

    def transposed(self, rows: Floats) -> Floats:
        """L⁻ᵀx for each row x."""
        lower, out = self._lower, np.empty(rows.shape, self._lower.dtype)
        for _, block, after in reversed(self._cuts()):
            rest = rows[:, block] - out[:, after] @ lower[after, block]
            out[:, block] = rest @ lower[block, block]
        return out

    def solve(self, rows: Floats) -> Floats:
        return self.transposed(self.whiten(rows))
