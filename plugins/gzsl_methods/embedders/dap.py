"""DAP: a probabilistic classifier for each attribute, and a naive Bayes rule over them.

score(x, z) = Σₘ log p(aₘ = aₘᶻ | x) - log p(aₘ = aₘᶻ)

An attribute is present in a class if it exceeds its mean over the training classes.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from gzsl_bench.api import Citation, Count, Positive, TrainingSet
from gzsl_methods.neural.network import OnNetwork

if TYPE_CHECKING:
    from torch import Tensor, nn


@dataclass
class Dap(OnNetwork):
    """Direct attribute prediction, with logistic attribute classifiers."""

    rate: Positive = 0.03
    epochs: Count = 10

    name = "dap"
    display_name = "DAP"
    citation = Citation(
        title="Attribute-Based Classification for Zero-Shot Visual Object Categorization",
        authors=("Christoph H. Lampert", "Hannes Nickisch", "Stefan Harmeling"),
        venue="TPAMI",
        year=2014,
        url="https://cvml.ist.ac.at/papers/lampert-pami2013.pdf",
    )
    checked = "From a description alone."
    search = {"epochs": (8, 20, 40)}

    def build(self, train: TrainingSet, semantics: Tensor) -> nn.Module:

        from gzsl_methods.neural.products import Linear

        self.thresholds_ = semantics.mean(dim=0)
        self.prior_odds_ = (
            (self._present(semantics).sum(dim=0) + 1) / (len(semantics) + 2)
        ).logit()
        layer = Linear(train.features.shape[1], semantics.shape[1])
        layer.bias.data.copy_(self.prior_odds_)
        return layer

    def _present(self, vectors: Tensor) -> Tensor:
        return (vectors > self.thresholds_).float()

    def compatibility(self, rows: Tensor, vectors: Tensor) -> Tensor:
        # The terms left out are the same for every class.
        return (self.network_(rows) - self.prior_odds_) @ self._present(vectors).T

    def loss(self, rows: Tensor, labels: Tensor, semantics: Tensor) -> Tensor:
        from torch.nn.functional import binary_cross_entropy_with_logits

        targets = self._present(semantics)[labels]
        return binary_cross_entropy_with_logits(self.network_(rows), targets)
