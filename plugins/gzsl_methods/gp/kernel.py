"""Kernel ridge regression from rows to classes, which the scorer uses as a second opinion."""

from dataclasses import dataclass

import numpy as np

from gzsl_bench.api import Floats, Ints
from gzsl_methods.gp.cholesky import Cholesky
from gzsl_methods.gp.episodes import Sample, spread_over_classes

MAX_ROWS = 10_000
_SHARPNESS = 2.0
_NOISE = 0.1
_NEAR_SQUARINGS = 3


def _kernel(rows: Floats, others: Floats) -> Floats:
    """An RBF kernel, for rows of unit length."""
    kernel = rows @ others.T
    kernel -= 1
    kernel *= _SHARPNESS
    return np.exp(kernel, out=kernel)


@dataclass(frozen=True)
class KernelModel:
    rows: Floats
    labels: Ints
    """Sorted."""
    weights: Floats

    def cues(self, rows: Floats) -> tuple[Floats, Floats]:
        """Rows × classes: the regression's output, and a soft cosine to the class's nearest row."""
        kernel = _kernel(rows, self.rows)
        outputs = kernel @ self.weights
        for _ in range(_NEAR_SQUARINGS):
            kernel *= kernel
        classes, firsts, counts = np.unique(self.labels, return_index=True, return_counts=True)
        density = np.zeros_like(outputs)
        density[:, classes] = np.add.reduceat(kernel, firsts, axis=1) / counts.astype(np.float32)
        return outputs, np.log(density + np.float32(1e-14)) / (_SHARPNESS * 2**_NEAR_SQUARINGS)


class KernelRidge:
    """One inverse gives the exact fit on any part of the rows."""

    def __init__(self, whole: Sample, seed: int) -> None:
        from scipy.linalg import get_lapack_funcs

        chosen = spread_over_classes(whole.labels, seed)[0][:MAX_ROWS]
        self._chosen = chosen[np.argsort(whole.labels[chosen], kind="stable")]
        self._rows, labels = whole.rows[self._chosen], whole.labels[self._chosen]
        gram = _kernel(self._rows, self._rows)
        gram.flat[:: len(gram) + 1] += _NOISE
        # LAPACK works in place on one triangle. The other is cleared, and then mirrored.
        factor, invert = get_lapack_funcs(("potrf", "potri"), (gram,))
        self._inverse = invert(factor(gram.T, overwrite_a=True)[0], overwrite_c=True)[0].T
        self._inverse += self._inverse.T
        self._inverse.flat[:: len(gram) + 1] /= 2
        classes, firsts = np.unique(labels, return_index=True)
        self._weights = np.zeros((len(labels), len(whole.means)), np.float32)
        self._weights[:, classes] = np.add.reduceat(self._inverse, firsts, axis=1)

    def on(self, sample: Sample, classes: Ints) -> KernelModel:
        """As if fitted on the chosen rows in `sample`, whose classes are the first `classes`."""
        is_kept = np.isin(self._chosen, sample.members)
        weights = self._weights[:, classes[: len(sample.means)]]
        if not is_kept.all():
            gone = self._inverse[~is_kept]
            weights -= gone.T @ Cholesky(gone[:, ~is_kept], 0).solve(weights[~is_kept].T).T
        labels = sample.labels[np.searchsorted(sample.members, self._chosen[is_kept])]
        return KernelModel(self._rows[is_kept], labels, weights[is_kept])
