"""The bilinear ranking models, F(x, s) = xᵀWs, which differ only in their loss."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING

from gzsl_bench.api import Count, Positive, TrainingSet
from gzsl_methods.neural.network import OnNetwork

if TYPE_CHECKING:
    from torch import Tensor, nn

    from gzsl_methods.neural.optimisers import Optimiser


@dataclass
class Bilinear(OnNetwork):
    """Trained by SGD, with early stopping as the only regulariser, as in all four papers."""

    rate: Positive = 1.0
    epochs: Count = 10

    search = {"rate": (1.0, 3.0), "epochs": (3, 8, 20, 40)}

    @property
    def n_maps(self) -> int:
        return 1

    @abstractmethod
    def row_losses(self, violations: Tensor) -> Tensor:
        """From rows × classes of max(0, 1 + F(x, other) - F(x, own)); 0 at the own class."""

    def build(self, train: TrainingSet, semantics: Tensor) -> nn.Module:
        import torch
        from torch import nn

        from gzsl_methods.neural.products import Linear

        # Gradients lie in the span of the training classes' vectors, so W is kept in that basis.
        basis = torch.linalg.svd(semantics.cpu(), full_matrices=False).Vh.T
        self.basis_ = basis.to(semantics.device)
        layer = Linear(train.features.shape[1], self.n_maps * self.basis_.shape[1], bias=False)
        # Small enough to leave no trace, but it tells several maps apart.
        nn.init.normal_(layer.weight, std=1e-3)
        return layer

    def optimiser(self) -> Optimiser:
        from gzsl_methods.neural.optimisers import Sgd

        return Sgd(self.network_.parameters(), self.rate, self.decay)

    def compatibility(self, rows: Tensor, vectors: Tensor) -> Tensor:
        images = self.network_(rows).view(len(rows), self.n_maps, -1)
        return (images @ (vectors @ self.basis_).T).amax(dim=1)

    def loss(self, rows: Tensor, labels: Tensor, semantics: Tensor) -> Tensor:
        scores, own = self.compatibility(rows, semantics), labels[:, None]
        violations = (1 + scores - scores.gather(1, own)).relu().scatter(1, own, 0.0)
        return self.row_losses(violations).mean()
