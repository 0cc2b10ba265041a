"""SJE: a bilinear compatibility, with the structured SVM's loss: the worst violation alone."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from gzsl_methods.neural.bilinear import Bilinear

if TYPE_CHECKING:
    from torch import Tensor


@dataclass
class Sje(Bilinear):
    """Structured joint embedding: a bilinear map with a multiclass hinge loss."""

    name = "sje"
    citation = "Akata et al., CVPR 2015"

    def row_losses(self, violations: "Tensor") -> "Tensor":
        return violations.amax(dim=1)
