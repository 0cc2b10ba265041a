"""Solves with a positive-definite matrix."""

from gzsl_bench.api import Floats


class Cholesky:
    """The factor L of `matrix` + `ridge` I = LLᵀ. Every method takes and gives rows."""

    def __init__(self, matrix: Floats, ridge: float) -> None:
        from scipy.linalg import cholesky

        shifted = matrix.copy()
        shifted.flat[:: len(shifted) + 1] += ridge
        self._lower = cholesky(shifted.T, lower=True, overwrite_a=True, check_finite=False)

    def whiten(self, rows: Floats) -> Floats:
        """L⁻¹x for each row x."""
        from scipy.linalg import solve_triangular

        return solve_triangular(self._lower, rows.T, lower=True, check_finite=False).T

    def transposed(self, rows: Floats) -> Floats:
        """L⁻ᵀx for each row x."""
        from scipy.linalg import solve_triangular

        return solve_triangular(self._lower, rows.T, lower=True, trans="T", check_finite=False).T

    def solve(self, rows: Floats) -> Floats:
        return self.transposed(self.whiten(rows))
