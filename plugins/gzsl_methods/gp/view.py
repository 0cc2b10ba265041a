"""Rows as a whitening shows them, within the span of the class means."""

import numpy as np

from gzsl_bench.api import Floats
from gzsl_methods.common.geometry import unit_rows
from gzsl_methods.gp.cholesky import Cholesky

SHARP, SOFT = 0.2, 4.0
"""Two shrinkages: the first trusts the covariance's small directions, the second only its large."""


class View:
    """Every prototype is a mix of the `basis`, so no direction outside its span tells apart."""

    def __init__(self, covariance: Floats, basis: Floats, shrinkage: float) -> None:
        width = len(covariance)
        # Rows have unit length, so the floor is relative too.
        self.factor = Cholesky(covariance, (shrinkage * float(np.trace(covariance)) + 1e-3) / width)
        if len(basis) >= width:
            axes = np.eye(width, dtype=np.float32)
        else:
            whitened = self.factor.whiten(basis).astype(np.float64)
            gram = whitened @ whitened.T
            axes = Cholesky(gram, 1e-6 * gram.max() + 1e-20).whiten(whitened.T).T.astype(np.float32)
        self.projection = self.factor.transposed(axes).T

    def __call__(self, rows: Floats) -> Floats:
        return unit_rows(rows @ self.projection)
