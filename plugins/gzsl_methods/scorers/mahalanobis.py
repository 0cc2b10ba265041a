"""The Mahalanobis distance to the nearest class mean, under one within-class covariance."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from gzsl_bench.api import Floats, Positive, Scorer, SeenScores, TrainingSet
from gzsl_methods.common.geometry import second_moment, squared_distances
from gzsl_methods.common.ranking import by_best_class
from gzsl_methods.common.scaling import Scaling, class_residuals, scaled_means


@dataclass
class Mahalanobis(Scorer):
    """The Mahalanobis distance to the nearest class mean."""

    scaling: Scaling = "centred-l2"
    shrinkage: Positive = 0.1
    """What is added to the covariance's diagonal, relative to its mean."""

    name = "mahalanobis"
    citation = "Lee et al., NeurIPS 2018"
    search = {"shrinkage": (0.01, 0.1, 1.0, 10.0)}

    def fit(self, train: TrainingSet) -> Self:
        self.scaler_, means = scaled_means(train, self.scaling)

        def decompose() -> tuple[Floats, Floats]:
            residuals = class_residuals(train, self.scaler_, means)
            variances, axes = np.linalg.eigh(sum(map(second_moment, residuals)) / len(train.labels))
            return np.maximum(variances, 0), axes.astype(np.float32)

        variances, axes = train.shared(("covariance", self.scaling), decompose)
        shrunk = variances + self.shrinkage * (variances.mean() or 1.0)
        self.whitening_ = axes / np.sqrt(shrunk, dtype=np.float32)
        self.means_ = means.astype(np.float32) @ self.whitening_
        return self

    def score(self, features: Floats) -> SeenScores:
        whitened = self.scaler_(features) @ self.whitening_
        return by_best_class(-squared_distances(whitened, self.means_))
