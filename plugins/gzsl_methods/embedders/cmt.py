"""CMT: a two-layer tanh network that regresses each row onto its class's vector.

The paper's novelty detection is the `lof` scorer, which can gate this embedder.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from gzsl_bench.api import Citation, Count, Positive, TrainingSet
from gzsl_methods.neural.network import OnNetwork

if TYPE_CHECKING:
    from torch import Tensor, nn


@dataclass
class Cmt(OnNetwork):
    """Cross-modal transfer: a network from features to class vectors."""

    hidden: Count = 200
    rate: Positive = 3e-3

    name = "cmt"
    display_name = "CMT"
    citation = Citation(
        title="Zero-Shot Learning Through Cross-Modal Transfer",
        authors=("Richard Socher", "Milind Ganjoo", "Christopher D. Manning", "Andrew Y. Ng"),
        venue="NeurIPS",
        year=2013,
        url="https://papers.nips.cc/paper/5027-zero-shot-learning-through-cross-modal-transfer.pdf",
        code="https://github.com/mganjoo/zslearning",
    )
    checked = "From a description alone."
    search = {"epochs": (3, 8, 20)}

    def build(self, train: TrainingSet, semantics: Tensor) -> nn.Module:
        from torch import nn

        from gzsl_methods.neural.products import Linear

        first = Linear(train.features.shape[1], self.hidden)
        return nn.Sequential(first, nn.Tanh(), Linear(self.hidden, semantics.shape[1]))

    def compatibility(self, rows: Tensor, vectors: Tensor) -> Tensor:
        import torch

        return -(torch.cdist(self.network_(rows), vectors).square() + 1e-12).log()

    def loss(self, rows: Tensor, labels: Tensor, semantics: Tensor) -> Tensor:
        return (self.network_(rows) - semantics[labels]).square().sum(dim=1).mean()
