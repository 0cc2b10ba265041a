"""The part of the model that needs no class vectors."""

import numpy as np

from gzsl_bench.api import Floats, Size
from gzsl_methods.common.geometry import row_blocks
from gzsl_methods.gp import exemplars
from gzsl_methods.gp.combiner import shortlist
from gzsl_methods.gp.rows import Sample
from gzsl_methods.gp.view import SHARP, SOFT, View

SEEN_LISTED = 12


class SeenModel:
    def __init__(self, sample: Sample, seed: int) -> None:
        covariance = sample.within_class_covariance()
        self.sharp, self.soft = (View(covariance, sample.means, s) for s in (SHARP, SOFT))
        chosen = exemplars.choose(sample.labels, seed)
        self.means, self.labels = sample.means, sample.labels[chosen]
        self._chosen = sample.members[chosen]
        self._exemplars = exemplars.Exemplars(self._chosen_points(sample, self.soft), self.labels)

    def _chosen_points(self, sample: Sample, view: View) -> Floats:
        blocks = row_blocks(self._chosen, sample.rows.shape[1])
        return np.concatenate([view(sample.rows[block]) for block in blocks])

    def log_variances(self, soft_points: Floats, cosines: Floats) -> Floats:
        """Exact for each row's nearest classes by `cosines`."""
        return self._exemplars.log_variance(soft_points, shortlist(cosines, SEEN_LISTED))


def memory_needed(size: Size) -> int:
    chosen = min(size.rows, exemplars.MAX_ROWS * size.classes)
    of_exemplars = 28 * chosen * min(size.classes, size.features)
    return 2 * size.transformed_bytes + of_exemplars + 40 * size.features**2
