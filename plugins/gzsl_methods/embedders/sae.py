"""SAE: a linear autoencoder with tied weights, whose code is the class vector.

min ‖X - SW‖² + λ‖XWᵀ - S‖²  gives the Sylvester equation  SᵀS·W + λW·XᵀX = (1 + λ)SᵀX,
which is elementwise in the two matrices' eigenbases. So all values of λ share one decomposition.
"""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from gzsl_bench.api import Citation, Embedder, Floats, Positive, TrainingSet
from gzsl_methods.common.geometry import second_moment, unit_rows
from gzsl_methods.common.scaling import Scaling, class_vector_scaler, scaled_means


@dataclass
class Sae(Embedder):
    """Semantic autoencoder, in closed form."""

    scaling: Scaling = "centred-l2"
    weight: Positive = 1.0
    """λ: the encoder's loss against the decoder's."""
    space: Literal["semantic", "feature"] = "semantic"
    """Where rows meet classes: after the encoder, or after the decoder."""

    name = "sae"
    display_name = "SAE"
    citation = Citation(
        title="Semantic Autoencoder for Zero-Shot Learning",
        authors=("Elyor Kodirov", "Tao Xiang", "Shaogang Gong"),
        venue="CVPR",
        year=2017,
        url="https://openaccess.thecvf.com/content_cvpr_2017/papers/"
        "Kodirov_Semantic_Autoencoder_for_CVPR_2017_paper.pdf",
        code="https://github.com/Elyorcv/SAE",
    )
    checked = "From a description alone; its encoder equals SciPy's solution of the equation."
    search = {"weight": (0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 100.0), "space": ("semantic", "feature")}

    def fit(self, train: TrainingSet) -> Self:
        self.scaler_, means = scaled_means(train, self.scaling)
        self.vector_scaler_ = class_vector_scaler(train, "centred-l2")

        def decompose() -> tuple[Floats, ...]:
            roots = np.sqrt(np.bincount(train.labels))[:, None]
            weighted = roots * self.vector_scaler_(train.semantics)
            _, singular, left = np.linalg.svd(weighted, full_matrices=False)
            variances, right = np.linalg.eigh(second_moment(train.transformed(self.scaler_)))
            rotated = (left @ weighted.T) @ (roots * means @ right)
            return singular[:, None] ** 2, left, np.maximum(variances, 0), right, rotated

        semantic, left, visual, right, rotated = train.shared(self.scaling, decompose)
        solved = (1 + self.weight) * rotated / (semantic + self.weight * visual + 1e-9)
        self.encoder_ = (left.T @ (solved @ right.T)).astype(np.float32)
        return self

    def score(self, features: Floats, semantics: Floats) -> Floats:
        rows, vectors = self.scaler_(features), self.vector_scaler_(semantics).astype(np.float32)
        if self.space == "semantic":
            return unit_rows(rows @ self.encoder_.T) @ vectors.T
        return unit_rows(rows) @ unit_rows(vectors @ self.encoder_).T
