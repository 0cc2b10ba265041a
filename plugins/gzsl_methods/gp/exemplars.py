"""For each seen class, a Gaussian process on its own rows.

Its predictive variance is small where the class has rows, whatever shape they form.
"""

import numpy as np

from gzsl_bench.api import Floats, Ints

MAX_ROWS = 100
_NOISE = 0.1
_FLOOR = 0.05


class Exemplars:
    def __init__(self, points: Floats, labels: Ints) -> None:
        """`points` have unit length, and come class by class."""
        counts = np.bincount(labels)
        self._points, self._starts = points, np.concatenate([[0], np.cumsum(counts)])
        # One array, not one for each class, keeps a saved model quick to load.
        self._inverses = np.zeros((len(points), counts.max()), np.float32)
        for count in np.unique(counts):
            positions = self._starts[:-1][counts == count, None] + np.arange(count)
            own = points[positions]
            grams = np.exp(own @ own.transpose(0, 2, 1) - 1) + _NOISE * np.eye(count)
            self._inverses[positions, :count] = np.linalg.inv(grams)

    def log_variances(self, points: Floats, listed: Ints) -> Floats:
        """Of each row under each of its `listed` classes."""
        explained = np.empty(listed.size, np.float32)
        order = np.argsort(listed, axis=None, kind="stable")
        classes, firsts = np.unique(listed.ravel()[order], return_index=True)
        for label, pairs in zip(classes, np.split(order, firsts[1:]), strict=True):
            start, end = self._starts[label : label + 2]
            kernel = np.exp(points[pairs // listed.shape[1]] @ self._points[start:end].T - 1)
            inverse = self._inverses[start:end, : end - start]
            explained[pairs] = np.einsum("ij,ij->i", kernel @ inverse, kernel)
        return np.log(np.maximum(1 - explained, 0) + np.float32(_FLOOR)).reshape(listed.shape)
