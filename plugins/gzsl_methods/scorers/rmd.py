"""The relative Mahalanobis distance: min_c d²(x; μ_c, Σ) - d²(x; μ₀, Σ₀).

The first term is `mahalanobis`. The second is the distance under one Gaussian over all training
rows, and cancels the directions in which no class differs from another.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from gzsl_bench.api import Citation, Floats, SeenScores, TrainingSet
from gzsl_methods.common.ranking import by_best_class
from gzsl_methods.common.scaling import scaled_means
from gzsl_methods.scorers.mahalanobis import Mahalanobis


@dataclass
class RelativeMahalanobis(Mahalanobis):
    """The Mahalanobis distance to the nearest class, less that to all training rows."""

    name = "rmd"
    display_name = "RMD"
    citation = Citation(
        title="A Simple Fix to Mahalanobis Distance for Improving Near-OOD Detection",
        authors=(
            "Jie Ren",
            "Stanislav Fort",
            "Jeremiah Liu",
            "Abhijit Guha Roy",
            "Shreyas Padhy",
            "Balaji Lakshminarayanan",
        ),
        venue="arXiv",
        year=2021,
        url="https://arxiv.org/abs/2106.09022",
    )
    version = 1
    checked = "From a description alone. Both of its distances equal scikit-learn's."

    def fit(self, train: TrainingSet) -> Self:
        super().fit(train)
        means = scaled_means(train, self.scaling)[1]
        centre = np.average(means, axis=0, weights=np.bincount(train.labels))
        self.background_ = self.gaussians(train, "background", np.broadcast_to(centre, means.shape))
        return self

    def score(self, features: Floats) -> SeenScores:
        rows = self.scaler_(features)
        return by_best_class(self.background_.distances(rows) - self.classes_.distances(rows))
