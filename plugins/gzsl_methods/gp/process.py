"""Gaussian-process regression over class vectors, for any target that the seen classes have."""

import numpy as np

from gzsl_bench.api import Floats
from gzsl_methods.common.geometry import squared_distances

LOCAL, SMOOTH = 3.0, 30.0
"""Two length scales: the first follows near neighbours, the second is almost ridge regression."""
_NOISE = 0.03


class Process:
    """k(a, b) = 1 + exp(-‖a - b‖² / length), on vectors of unit length."""

    def __init__(self, seen: Floats, length: float) -> None:
        self._seen, self._length = seen, length
        self._inverse = np.linalg.inv(self._kernel(seen) + _NOISE * np.eye(len(seen)))

    def _kernel(self, vectors: Floats) -> Floats:
        return 1 + np.exp(-squared_distances(vectors, self._seen) / self._length)

    def extend(self, targets: Floats, unseen: Floats) -> Floats:
        """The seen classes' targets, then the posterior mean at each `unseen` vector."""
        weights = (self._kernel(unseen) @ self._inverse).astype(np.float32)
        return np.vstack([targets, weights @ targets])
