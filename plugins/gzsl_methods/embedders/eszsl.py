"""ESZSL: a bilinear map in closed form.

V = (XᵀX + γI)⁻¹ XᵀYS (SᵀS + λI)⁻¹, and the score is xᵀVs. Targets Y are 0 or 1.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from gzsl_bench.api import Embedder, Floats, Positive, TrainingSet
from gzsl_methods.common.geometry import class_means, second_moment


@dataclass
class Eszsl(Embedder):
    """Embarrassingly simple zero-shot learning: a regularised bilinear map."""

    feature_ridge: Positive = 1000.0
    semantic_ridge: Positive = 1.0

    name = "eszsl"
    citation = "Romera-Paredes and Torr, ICML 2015"
    search = {
        "feature_ridge": (1.0, 10.0, 100.0, 1e3, 1e4, 1e5),
        "semantic_ridge": (0.01, 0.1, 1.0, 10.0, 100.0),
    }

    def fit(self, train: TrainingSet) -> Self:
        def regress_targets() -> Floats:
            moment = train.shared("moment", lambda: second_moment(train.features))
            sums = class_means(train.features, train.labels).T * np.bincount(train.labels)
            return np.linalg.solve(moment + self.feature_ridge * np.eye(len(moment)), sums)

        to_classes = train.shared(self.feature_ridge, regress_targets)
        # S(SᵀS + λI)⁻¹ = (SSᵀ + λI)⁻¹S, whose inverse is only as large as the number of classes.
        gram = train.semantics @ train.semantics.T + self.semantic_ridge * np.eye(train.n_classes)
        self.map_ = to_classes @ np.linalg.solve(gram, train.semantics)
        return self

    def score(self, features: Floats, semantics: Floats) -> Floats:
        return features @ (self.map_ @ semantics.T)
