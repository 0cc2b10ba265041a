"""For each seen class, a Gaussian process on its own rows.

Its predictive variance is small where the class has rows, whatever shape they form.
"""

import numpy as np

from gzsl_bench.api import Floats, Ints

MAX_ROWS = 100
_NOISE = 0.1
_FLOOR = 0.05


def choose(labels: Ints, seed: int) -> Ints:
    """At most `MAX_ROWS` positions of each class, class by class."""
    order = np.random.default_rng(seed).permutation(len(labels))
    order = order[np.argsort(labels[order], kind="stable")]
    return order[np.arange(len(order)) - np.searchsorted(labels[order], labels[order]) < MAX_ROWS]


class Exemplars:
    def __init__(self, points: Floats, labels: Ints) -> None:
        """`points` have unit length, and come class by class."""
        self._classes = []
        for own in np.split(points, np.cumsum(np.bincount(labels))[:-1]):
            gram = np.exp(own @ own.T - 1) + np.float32(_NOISE) * np.eye(len(own), dtype=np.float32)
            self._classes.append((own, np.linalg.inv(gram)))

    def log_variance(self, points: Floats, shortlist: Ints) -> Floats:
        """Rows × classes. Outside a row's `shortlist`, the largest of those inside stands in."""
        explained = np.empty(shortlist.size, np.float32)
        order = np.argsort(shortlist, axis=None, kind="stable")
        ends = np.cumsum(np.bincount(shortlist.ravel(), minlength=len(self._classes)))
        for (own, inverse), pairs in zip(self._classes, np.split(order, ends[:-1]), strict=True):
            kernel = np.exp(points[pairs // shortlist.shape[1]] @ own.T - 1)
            explained[pairs] = np.einsum("ij,ij->i", kernel @ inverse, kernel)
        inside = np.log(np.maximum(1 - explained, 0) + np.float32(_FLOOR)).reshape(shortlist.shape)
        variances = inside.max(axis=1, keepdims=True).repeat(len(self._classes), axis=1)
        np.put_along_axis(variances, shortlist, inside, axis=1)
        return variances
