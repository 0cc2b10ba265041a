"""The RBF kernel: over one set of training rows for the solver, and over new rows afterwards."""

from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from gzsl_bench.api import Floats, Ints
from gzsl_methods.common.geometry import row_blocks, squared_distances, squared_norms

_BLOCK = 1000
"""Not a power of two, whose stride would make a transposed copy slow."""
_CACHED_CELLS = 2**16


@dataclass(frozen=True)
class KernelSums:
    """Σ weight · k(support row, row), with a column of weights for each sum."""

    gamma: float
    centre: Floats
    support: Floats
    weights: Floats

    def __call__(self, rows: Floats) -> Floats:
        blocks = (block - self.centre for block in row_blocks(rows, len(self.support)))
        return np.concatenate([_rbf(self.gamma, b, self.support) @ self.weights for b in blocks])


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
            tile = _rbf(self.gamma, self.rows[left], self.rows[right])
            self.gram[right, left], self.gram[left, right] = tile.T, tile

    def among(self, members: Ints) -> Floats:
        """The square matrix of some training rows, in the double precision that libsvm takes."""
        matrix, step = np.empty((len(members), len(members))), _CACHED_CELLS // len(members) + 1
        # Scattered reads are the cost, so one triangle is read and mirrored.
        for start in range(0, len(members), step):
            band = slice(start, start + step)
            cells = members[band, None] * len(self.gram) + members[start:]
            tile = self.gram.take(cells, mode="wrap")
            matrix[start:, band], matrix[band, start:] = tile.T, tile
        return matrix

    def expansion(self, members: Ints, weights: Floats) -> Floats:
        """Σ weight · k(member, row), for every training row."""
        from scipy.sparse import csr_array

        layout = (weights.astype(self.rows.dtype), members, [0, len(members)])
        return (csr_array(layout, shape=(1, len(self.rows))) @ self.gram)[0]

    def sums(self, weights: Floats) -> KernelSums:
        """The same for new rows, from training rows × sums. It does not hold the matrix."""
        used = weights.any(axis=1)
        return KernelSums(self.gamma, self.centre, self.rows[used], weights[used])


def _rbf(gamma: float, left: Floats, right: Floats) -> Floats:
    values = squared_distances(left, right)
    values *= -gamma
    return np.exp(values, out=values)
