"""Exact nearest neighbours among the training rows."""

from dataclasses import dataclass

import numpy as np

from gzsl_bench.api import Count, Floats, Ints, Scorer, TrainingSet
from gzsl_methods.common.geometry import pick, row_blocks, squared_distances
from gzsl_methods.common.scaling import Scaling, scaled_features

_SHARED_NEIGHBOURS = 32


@dataclass
class OnNeighbours(Scorer):
    """A training row's neighbours leave out its whole group, so the reference needs no refit."""

    scaling: Scaling = "centred-l2"
    k: Count = 10

    def index(self, train: TrainingSet) -> tuple[Floats, Ints]:
        """Keep the rows. Returns each one's distances to its nearest others, and which they are."""
        self.scaler_, self.rows_ = scaled_features(train, self.scaling)
        groups = np.unique(train.groups, return_inverse=True)[1]
        if not groups.any():
            groups = np.arange(len(groups))
        strangers = len(groups) - int(np.bincount(groups).max())
        self.k_ = min(self.k, strangers)
        # Small values of k share one search.
        count = min(max(self.k_, _SHARED_NEIGHBOURS), strangers)
        key = ("neighbours", self.scaling, count)
        distances, others = train.shared(key, lambda: self._nearest(self.rows_, count, groups))
        return distances[:, : self.k_], others[:, : self.k_]

    def neighbours(self, features: Floats) -> tuple[Floats, Ints]:
        return self._nearest(self.scaler_(features), self.k_)

    def _nearest(self, rows: Floats, count: int, groups: Ints | None = None) -> tuple[Floats, Ints]:
        """With `groups`, the rows are the training rows, and each skips its own group."""
        distances, indices = [], []
        for block in row_blocks(np.arange(len(rows)), len(self.rows_)):
            squared = squared_distances(rows[block], self.rows_)
            if groups is not None:
                squared[groups[block, None] == groups] = np.inf
            near = np.argpartition(squared, count - 1, axis=1)[:, :count]
            near = pick(near, np.argsort(pick(squared, near), axis=1, kind="stable"))
            distances.append(np.sqrt(pick(squared, near)))
            indices.append(near)
        return np.concatenate(distances), np.concatenate(indices)


def vote(labels: Ints, distances: Floats) -> Ints:
    """Each row's class, as one column, by its neighbours' `labels` weighted by 1/distance."""
    support = np.einsum("rij,rj->ri", labels[:, :, None] == labels[:, None], 1 / (distances + 1e-9))
    return pick(labels, support.argmax(axis=1)[:, None])
