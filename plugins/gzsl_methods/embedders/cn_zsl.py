"""CN-ZSL: an MLP from class vectors to prototypes, standardised across classes, and cosine logits.

Standardising across classes is batch normalisation whose batch is the training classes.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from gzsl_bench.api import Citation, Count, NonNegative, Positive, Size, TrainingSet
from gzsl_methods.common.scaling import Scaling
from gzsl_methods.neural.network import OnNetwork

if TYPE_CHECKING:
    from torch import Tensor, nn

_LOGIT_SCALE = 25.0
_STEPS_PER_EPOCH = 28
"""As many as the authors take on CUB."""
_MANY_CLASSES, _STEPS_WITH_MANY = 256, 14
_MAX_GROWTH = 8


@dataclass
class CnZsl(OnNetwork):
    """Class normalisation: cosine logits against prototypes from a normalised MLP."""

    scaling: Scaling = "l2"
    semantic_scaling: Scaling = "l2"
    hidden: Count = 1024
    rate: Positive = 5e-4
    decay: NonNegative = 1e-4
    epochs: Count = 50
    rate_cut_at: Count = 25

    name = "cn-zsl"
    version = 2
    display_name = "CN-ZSL"
    citation = Citation(
        title="Class Normalization for (Continual)? Generalized Zero-Shot Learning",
        authors=("Ivan Skorokhodov", "Mohamed Elhoseiny"),
        venue="ICLR",
        year=2021,
        url="https://openreview.net/forum?id=7pgFL2Dkyyy",
        code="https://github.com/universome/class-norm",
    )
    checked = "Against its authors' code, as read."
    search = {"scaling": ("l2", "centred-l2"), "epochs": (10, 30, 50)}

    def adapt(self, size: Size) -> Mapping[str, Any]:
        """Every step passes all classes through the network, so large data takes larger batches."""
        steps = _STEPS_PER_EPOCH if size.classes <= _MANY_CLASSES else _STEPS_WITH_MANY
        growth = min(size.rows // steps / self.batch, _MAX_GROWTH)
        if growth < 1.5:
            return {}
        return {"batch": round(growth * self.batch), "rate": round(self.rate * growth**0.5, 6)}

    def build(self, train: TrainingSet, semantics: Tensor) -> nn.Module:
        from torch import nn

        from gzsl_methods.neural.products import Linear

        width = train.features.shape[1]
        output = Linear(self.hidden, width)
        bound = (3 / (self.hidden * width)) ** 0.5
        nn.init.uniform_(output.weight, -bound, bound)
        return nn.Sequential(
            Linear(semantics.shape[1], self.hidden),
            nn.ReLU(),
            Linear(self.hidden, self.hidden),
            nn.BatchNorm1d(self.hidden, affine=False),
            nn.ReLU(),
            nn.BatchNorm1d(self.hidden, affine=False),
            output,
            # Prototypes are non-negative only where features are.
            nn.ReLU() if self.scaler_(train.features[:1024]).min() >= 0 else nn.Identity(),
        )

    def rate_at(self, epoch: int) -> float:
        return self.rate * 0.1 ** (epoch // self.rate_cut_at)

    def compatibility(self, rows: Tensor, vectors: Tensor) -> Tensor:
        from torch.nn.functional import normalize

        from gzsl_methods.neural.products import linear

        prototypes = self.network_(vectors * vectors.shape[1] ** 0.5)
        return linear(_LOGIT_SCALE * normalize(rows), normalize(prototypes))

    def loss(self, rows: Tensor, labels: Tensor, semantics: Tensor) -> Tensor:
        from torch.nn.functional import cross_entropy

        return cross_entropy(self.compatibility(rows, semantics), labels)
