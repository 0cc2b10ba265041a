"""The RBF kernel over one set of training rows, as the SVM solver needs it."""

from itertools import combinations_with_replacement

import numpy as np

from gzsl_bench.api import Floats, Ints
from gzsl_methods.common.geometry import row_blocks, squared_distances, squared_norms

_BLOCK = 1000
"""Not a power of two, whose stride would make a transposed copy slow."""
_CACHED_CELLS = 2**16


class Kernel:
    """exp(-γ·d²), with γ relative to scikit-learn's "scale"."""

    def __init__(self, gamma: float, rows: Floats) -> None:
        # Centring changes no distance, and keeps single precision accurate.
        self.centre = rows.mean(axis=0, dtype=np.float64).astype(rows.dtype)
        self.rows = rows - self.centre
        variance = squared_norms(self.rows).mean(dtype=np.float64) / rows.shape[1]
        self.gamma = gamma / (rows.shape[1] * float(variance + self.centre.var()) or 1.0)
        self.gram = np.empty((len(rows), len(rows)), rows.dtype)
        spans = [slice(start, start + _BLOCK) for start in range(0, len(rows), _BLOCK)]
        for left, right in combinations_with_replacement(spans, 2):
            tile = self._between(self.rows[left], self.rows[right])
            self.gram[right, left], self.gram[left, right] = tile.T, tile

    def _between(self, left: Floats, right: Floats) -> Floats:
        values = squared_distances(left, right)
        values *= -self.gamma
        return np.exp(values, out=values)

    def among(self, members: Ints) -> Floats:
        """The square matrix of some training rows, in the double precision that libsvm takes."""
        matrix, step = np.empty((len(members), len(members))), _CACHED_CELLS // len(members) + 1
        for start in range(0, len(members), step):
            cells = members[start : start + step, None] * len(self.gram) + members
            matrix[start : start + step] = self.gram.take(cells)
        return matrix

    def expansion(self, members: Ints, weights: Floats) -> Floats:
        """Σ weight · k(member, row), for every training row."""
        from scipy.sparse import csr_array

        layout = (weights.astype(self.rows.dtype), members, [0, len(members)])
        return (csr_array(layout, shape=(1, len(self.rows))) @ self.gram)[0]

    def expansions(self, rows: Floats, weights: Floats) -> Floats:
        """The same for new rows, and a column of weights (over all training rows) for each sum."""
        used = weights.any(axis=1)
        support, weights = self.rows[used], weights[used]
        blocks = row_blocks(rows, len(support))
        return np.concatenate([self._between(b - self.centre, support) @ weights for b in blocks])
