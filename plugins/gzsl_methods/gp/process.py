"""Gaussian-process regression over class vectors, for any target that the seen classes have."""

import numpy as np

from gzsl_bench.api import Floats
from gzsl_methods.common.geometry import row_blocks, squared_distances
from gzsl_methods.gp.cholesky import Cholesky

LOCAL, SMOOTH = 3.0, 30.0
"""Two length scales: the first follows near neighbours, the second is almost ridge regression."""
_NOISE = 0.03


class Process:
    """k(a, b) = 1 + exp(-‖a - b‖² / length), on vectors of unit length."""

    def __init__(self, seen: Floats, targets: Floats, length: float) -> None:
        self._seen, self._length = seen.astype(np.float64), length
        self._weights = Cholesky(self._kernel(seen), _NOISE).solve(targets.T.astype(np.float64)).T

    def _kernel(self, vectors: Floats) -> Floats:
        kernel = squared_distances(vectors.astype(np.float64), self._seen)
        kernel /= -self._length
        return np.add(np.exp(kernel, out=kernel), 1, out=kernel)

    def __call__(self, vectors: Floats) -> Floats:
        """The posterior mean at each vector."""
        means = np.empty((len(vectors), self._weights.shape[1]), np.float32)
        for block in row_blocks(np.arange(len(vectors)), max(self._weights.shape)):
            means[block] = self._kernel(vectors[block]) @ self._weights
        return means
