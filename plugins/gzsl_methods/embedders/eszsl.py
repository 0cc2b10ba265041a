"""ESZSL: a bilinear map in closed form.

V = (XᵀX + γI)⁻¹ XᵀYS (SᵀS + λI)⁻¹, and the score is xᵀVs. Targets Y are 0 or 1.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from gzsl_bench.api import Citation, Embedder, Floats, Positive, TrainingSet
from gzsl_methods.common.geometry import class_means, second_moment


@dataclass
class Eszsl(Embedder):
    """Embarrassingly simple zero-shot learning: a regularised bilinear map."""

    feature_ridge: Positive = 1000.0
    semantic_ridge: Positive = 1.0

    name = "eszsl"
    display_name = "ESZSL"
    citation = Citation(
        title="An Embarrassingly Simple Approach to Zero-shot Learning",
        authors=("Bernardino Romera-Paredes", "Philip H. S. Torr"),
        venue="ICML",
        year=2015,
        url="https://proceedings.mlr.press/v37/romera-paredes15.html",
        code="https://github.com/bernard24/Embarrassingly-simple-ZSL",
    )
    checked = "From a description alone; its map equals the paper's formula, computed directly."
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
        vectors = train.semantics.astype(np.float64)
        gram = vectors @ vectors.T + self.semantic_ridge * np.eye(train.n_classes)
        self.map_ = to_classes @ np.linalg.solve(gram, vectors)
        return self

    def score(self, features: Floats, semantics: Floats) -> Floats:
        return features @ (self.map_ @ semantics.T)
