"""SSE: rows and classes are both mixtures of the seen classes, and are compared as such.

A class's mixture is ψ(c) = argmin over the simplex of γ‖α‖² + ‖c - Σ α_y c_y‖². A row's is
π_y(x) = wᵀ max(0, x - v_y), the paper's ReLU form. The score is π(x)ᵀψ(c), trained with a margin
of 1 - cᵀc′ between classes.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from gzsl_bench.api import Citation, Count, Floats, Positive, TrainingSet
from gzsl_methods.common.scaling import scaled_means
from gzsl_methods.neural.network import OnNetwork

if TYPE_CHECKING:
    from torch import Tensor, nn


@dataclass
class Sse(OnNetwork):
    """Semantic similarity embedding: mixtures of seen-class proportions."""

    smoothing: Positive = 1.0
    """γ."""
    batch: Count = 32
    epochs: Count = 1

    name = "sse"
    display_name = "SSE"
    citation = Citation(
        title="Zero-Shot Learning via Semantic Similarity Embedding",
        authors=("Ziming Zhang", "Venkatesh Saligrama"),
        venue="ICCV",
        year=2015,
        url="https://arxiv.org/abs/1509.04767",
        code="https://zimingzhang.wordpress.com/source-code/",
    )
    checked = "From a description alone."
    search = {"smoothing": (1.0, 3.0), "epochs": (1, 3)}

    def build(self, train: TrainingSet, semantics: Tensor) -> nn.Module:
        import torch
        from torch import nn

        from gzsl_methods.neural.training import as_array, tensor

        self.seen_ = as_array(semantics).astype(np.float64)
        self.known_: tuple[Tensor, Tensor] | None = None
        means = tensor(scaled_means(train, self.scaling)[1], "cpu")
        # With equal negative weights, π starts as the L1 similarity to each class's mean.
        return nn.ParameterDict({"v": means, "w": -torch.ones(means.shape[1])})

    def _mixtures(self, vectors: Tensor) -> Tensor:
        from gzsl_methods.neural.training import as_array, tensor

        if self.known_ is None or self.known_[0] is not vectors:
            mixtures = simplex_mixtures(as_array(vectors), self.seen_, self.smoothing)
            self.known_ = vectors, tensor(mixtures, vectors.device)
        return self.known_[1]

    def numbers_per_row(self, n_classes: int) -> int:
        # Far more than it needs, so that a block of rows stays in cache.
        return 64 * self.network_.get_parameter("w").numel()

    def compatibility(self, rows: Tensor, vectors: Tensor) -> Tensor:
        from gzsl_methods.neural.excess import weighted_excess

        v, w = self.network_.get_parameter("v"), self.network_.get_parameter("w")
        return weighted_excess(rows, v, w) @ self._mixtures(vectors).T

    def loss(self, rows: Tensor, labels: Tensor, semantics: Tensor) -> Tensor:
        scores = self.compatibility(rows, semantics)
        margins = 1 - semantics[labels] @ semantics.T
        return (margins + scores - scores.gather(1, labels[:, None])).relu().mean()


def simplex_mixtures(vectors: Floats, seen: Floats, smoothing: float) -> Floats:
    """ψ for each vector, as non-negative least squares with a heavy row that fixes the sum."""
    from scipy.optimize import nnls

    gram = seen @ seen.T + smoothing * np.eye(len(seen))
    factor = np.linalg.cholesky(gram)
    targets = np.linalg.solve(factor, seen @ vectors.T).T
    heavy = 1e3 * np.sqrt(gram.diagonal().max())
    system = np.vstack([factor.T, np.full(len(seen), heavy)])
    return np.array([nnls(system, np.append(target, heavy))[0] for target in targets])
