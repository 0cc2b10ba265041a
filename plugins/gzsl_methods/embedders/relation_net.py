"""The relation network: a learned comparison of a row with a class's vector.

Its first layer acts on the concatenated pair, so it splits into a part for the row and a part for
the class, and no pair is ever built. As in the paper, an episode's classes are its batch's. The
class's part is linear here; the paper's two further layers lowered validation accuracy.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from gzsl_bench.api import Citation, Count, Positive, TrainingSet
from gzsl_methods.neural.network import OnNetwork

if TYPE_CHECKING:
    from torch import Tensor, nn

# Both inputs have unit length, which is too small for torch's initial weights.
_ROW_GAIN, _VECTOR_GAIN = 10.0, 4.0


@dataclass
class RelationNet(OnNetwork):
    """Relation network: an MLP that scores row-class pairs."""

    hidden: Count = 256
    rate: Positive = 1e-3
    batch: Count = 64

    name = "relation-net"
    version = 2
    display_name = "Relation Network"
    citation = Citation(
        title="Learning to Compare: Relation Network for Few-Shot Learning",
        authors=(
            "Flood Sung",
            "Yongxin Yang",
            "Li Zhang",
            "Tao Xiang",
            "Philip H. S. Torr",
            "Timothy M. Hospedales",
        ),
        venue="CVPR",
        year=2018,
        url="https://arxiv.org/abs/1711.06025",
        code="https://github.com/lzrobots/LearningToCompare_ZSL",
    )
    checked = "Against its authors' code, as read."
    search = {"epochs": (5, 10, 20, 40)}

    def build(self, train: TrainingSet, semantics: Tensor) -> nn.Module:
        from torch import nn

        from gzsl_methods.neural.products import Linear

        output = nn.Linear(self.hidden, 1)
        # Most pairs do not match; starting there keeps the sigmoid from saturating early.
        nn.init.constant_(output.bias, -3.0)
        parts = {
            "row": Linear(train.features.shape[1], self.hidden, bias=False),
            "vector": Linear(semantics.shape[1], self.hidden),
            "output": output,
        }
        return nn.ModuleDict(parts)

    def numbers_per_row(self, n_classes: int) -> int:
        return 4 * n_classes * self.hidden

    def compatibility(self, rows: Tensor, vectors: Tensor) -> Tensor:
        part = self.network_.get_submodule
        pairs = part("row")(_ROW_GAIN * rows)[:, None] + part("vector")(_VECTOR_GAIN * vectors)
        return part("output")(pairs.relu_())[..., 0]

    def loss(self, rows: Tensor, labels: Tensor, semantics: Tensor) -> Tensor:
        classes = labels.unique()
        relations = self.compatibility(rows, semantics[classes]).sigmoid()
        return (relations - (labels[:, None] == classes).float()).square().mean()
