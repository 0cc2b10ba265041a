"""The Mahalanobis distance to the nearest class mean, under one within-class covariance."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from gzsl_bench.api import Citation, Floats, Positive, Scorer, SeenScores, TrainingSet
from gzsl_methods.common.geometry import second_moment, squared_distances
from gzsl_methods.common.ranking import by_best_class
from gzsl_methods.common.scaling import Scaling, class_residuals, scaled_means


@dataclass(frozen=True)
class Gaussians:
    """Gaussians that share one covariance."""

    whitening: Floats
    whitened_means: Floats

    def distances(self, rows: Floats) -> Floats:
        """Rows × Gaussians: squared Mahalanobis distances."""
        return squared_distances(rows @ self.whitening, self.whitened_means)


@dataclass
class Mahalanobis(Scorer):
    """The Mahalanobis distance to the nearest class mean."""

    scaling: Scaling = "centred-l2"
    shrinkage: Positive = 0.1
    """What is added to the covariance's diagonal, relative to its mean."""

    name = "mahalanobis"
    display_name = "Mahalanobis"
    citation = Citation(
        title="A Simple Unified Framework for Detecting Out-of-Distribution Samples "
        "and Adversarial Attacks",
        authors=("Kimin Lee", "Kibok Lee", "Honglak Lee", "Jinwoo Shin"),
        venue="NeurIPS",
        year=2018,
        url="https://arxiv.org/abs/1807.03888",
        code="https://github.com/pokaxpoka/deep_Mahalanobis_detector",
    )
    version = 2
    checked = "From a description alone. Its distances equal scikit-learn's."
    search = {"shrinkage": (0.01, 0.1, 1.0, 10.0)}

    def fit(self, train: TrainingSet) -> Self:
        self.scaler_, means = scaled_means(train, self.scaling)
        self.classes_ = self.gaussians(train, "classes", means)
        return self

    def gaussians(self, train: TrainingSet, name: str, means: Floats) -> Gaussians:
        """Around `means`, which has a row for each class."""

        def decompose() -> tuple[Floats, Floats]:
            residuals = class_residuals(train, self.scaler_, means)
            variances, axes = np.linalg.eigh(sum(map(second_moment, residuals)) / len(train.labels))
            return np.maximum(variances, 0), axes.astype(np.float32)

        variances, axes = train.shared(("covariance", name, self.scaling), decompose)
        shrunk = variances + self.shrinkage * (variances.mean() or 1.0)
        whitening = axes / np.sqrt(shrunk, dtype=np.float32)
        return Gaussians(whitening, means.astype(np.float32) @ whitening)

    def score(self, features: Floats) -> SeenScores:
        return by_best_class(-self.classes_.distances(self.scaler_(features)))
