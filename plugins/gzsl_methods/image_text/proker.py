"""ProKeR: kernel ridge regression of what the untrained cosine gets wrong.

With training rows X, their one-hot labels Y, the seen classes' vectors T and the kernel
k(a, b) = exp(-β(1 - a·b)), a row scores  Tx + w·k(x, X)(K + λI)⁻¹(Y - XTᵀ).  The authors tie w
to λ; here validation chooses each. A class without training rows keeps its cosine.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from gzsl_bench.api import Citation, Embedder, Floats, Positive, Size, TrainingSet
from gzsl_methods.common.geometry import unit_rows
from gzsl_methods.image_text.cosines import (
    cosine_spread,
    cosines,
    kernel,
    kernel_sums,
    unit_features,
)
from gzsl_methods.image_text.last_batch import LastBatch


@dataclass
class Proker(Embedder):
    """The untrained cosine, corrected by kernel ridge regression on the training rows."""

    beta: Positive = 3.0
    ridge: Positive = 0.1
    weight: Positive = 4.0
    """w, in units of the cosines' spread."""

    name = "proker"
    display_name = "ProKeR"
    citation = Citation(
        title="ProKeR: A Kernel Perspective on Few-Shot Adaptation of Large Vision-Language Models",
        authors=("Yassir Bendou", "Amine Ouasfi", "Vincent Gripon", "Adnane Boukhayma"),
        venue="CVPR",
        year=2025,
        url="https://arxiv.org/abs/2501.11175",
        code="https://github.com/ybendou/ProKeR",
    )
    checked = "Against a copy of the authors' code, run on the same features."
    needs_shared_space = True
    search = {"beta": (0.3, 1.0, 3.0, 9.0, 20.0), "weight": (0.5, 1.0, 2.0, 4.0, 8.0, 16.0)}

    def memory(self, size: Size) -> int:
        return 4 * size.rows**2 + 3 * size.feature_bytes

    def fit(self, train: TrainingSet) -> Self:
        self.rows_, self.spread_ = unit_features(train), cosine_spread(train)
        self.duals_, self.last_batch_ = train.shared(
            (self.beta, self.ridge), lambda: (self._duals(train), LastBatch())
        )
        return self

    def _duals(self, train: TrainingSet) -> Floats:
        from scipy.linalg import cho_factor, cho_solve

        errors = -cosines(self.rows_, train.semantics).astype(np.float32)
        errors[np.arange(len(errors)), train.labels] += 1
        gram = kernel(self.rows_, self.rows_, self.beta)
        np.fill_diagonal(gram, 1 + self.ridge)
        # The transpose is in LAPACK's order, so the matrix is factored in place.
        factor = cho_factor(gram.T, lower=True, overwrite_a=True, check_finite=False)
        return np.asarray(cho_solve(factor, errors, check_finite=False))

    def score(self, features: Floats, semantics: Floats) -> Floats:
        correction = self.last_batch_.result(
            features, lambda: kernel_sums(unit_rows(features), self.rows_, self.beta, self.duals_)
        )
        scores = cosines(features, semantics) / self.spread_
        scores[:, : correction.shape[1]] += self.weight * correction
        return scores
