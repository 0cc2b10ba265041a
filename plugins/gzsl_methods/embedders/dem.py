"""DEM: a deep embedding of class vectors in the rows' own space, where the nearest class wins.

With f(a) = ReLU(W₂ ReLU(W₁a + b₁) + b₂), it minimises E ‖f(a) - x‖² + λ‖weights and biases‖², and
compares by cosine. Up to a constant, that loss is one over the class means, each weighted by its
number of rows. So a step costs the same however many rows there are.
"""

from dataclasses import dataclass

from gzsl_bench.api import Citation, Floats
from gzsl_methods.common.scaling import Scaling
from gzsl_methods.embedders.mlp_plain import MlpPlain


@dataclass
class Dem(MlpPlain):
    """DEM: a rectified MLP from class vectors to rows."""

    scaling: Scaling = "l2"
    semantic_scaling: Scaling = "l2"

    name = "dem"
    display_name = "DEM"
    citation = Citation(
        title="Learning a Deep Embedding Model for Zero-Shot Learning",
        authors=("Li Zhang", "Tao Xiang", "Shaogang Gong"),
        venue="CVPR",
        year=2017,
        url="https://arxiv.org/abs/1611.05088",
        code="https://github.com/lzrobots/DeepEmbeddingModel_ZSL",
    )
    checked = "Against its authors' code, as read."
    search = {"scaling": ("l2", "standard"), "decay": (3e-5, 3e-4, 3e-3)}

    def rectifies(self, targets: Floats) -> bool:
        """The last ReLU is dropped for signed features, which it could not reach."""
        return bool(targets.min() >= 0)
