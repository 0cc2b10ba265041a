"""Exact nearest neighbours among the training rows."""

from dataclasses import dataclass

import numpy as np

from gzsl_bench.api import Count, Floats, Ints, Scorer, TrainingSet
from gzsl_methods.common.geometry import pick, row_blocks, squared_distances
from gzsl_methods.common.scaling import Scaling, scaled_features

_SHARED_NEIGHBOURS = 32


@dataclass
class OnNeighbours(Scorer):
    """A training row's own neighbours leave it out, so no refit is needed for the reference."""

    scaling: Scaling = "centred-l2"
    k: Count = 10

    def index(self, train: TrainingSet) -> tuple[Floats, Ints]:
        """Keep the rows. Returns each one's distances to its nearest others, and which they are."""
        self.scaler_, self.rows_ = scaled_features(train, self.scaling)
        self.k_ = min(self.k, len(self.rows_) - 1)
        # Small values of k share one search.
        count = min(max(self.k_, _SHARED_NEIGHBOURS), len(self.rows_) - 1) + 1
        key = ("neighbours", self.scaling, count)
        distances, others = train.shared(key, lambda: self._nearest(self.rows_, count))
        # Among identical rows, a row need not be its own first neighbour.
        order = np.argsort(others == np.arange(len(others))[:, None], axis=1, kind="stable")
        return pick(distances, order[:, : self.k_]), pick(others, order[:, : self.k_])

    def neighbours(self, features: Floats) -> tuple[Floats, Ints]:
        return self._nearest(self.scaler_(features), self.k_)

    def _nearest(self, rows: Floats, count: int) -> tuple[Floats, Ints]:
        distances, indices = [], []
        for block in row_blocks(rows, len(self.rows_)):
            squared = squared_distances(block, self.rows_)
            near = np.argpartition(squared, count - 1, axis=1)[:, :count]
            near = pick(near, np.argsort(pick(squared, near), axis=1, kind="stable"))
            distances.append(np.sqrt(pick(squared, near)))
            indices.append(near)
        return np.concatenate(distances), np.concatenate(indices)


def vote(labels: Ints, distances: Floats) -> Ints:
    """Each row's class, as one column, by its neighbours' `labels` weighted by 1/distance."""
    support = np.einsum("rij,rj->ri", labels[:, :, None] == labels[:, None], 1 / (distances + 1e-9))
    return pick(labels, support.argmax(axis=1)[:, None])
