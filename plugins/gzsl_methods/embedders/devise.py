"""DeViSE: a bilinear compatibility, with the sum of all pairwise ranking violations as its loss."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from gzsl_methods.neural.bilinear import Bilinear

if TYPE_CHECKING:
    from torch import Tensor


@dataclass
class Devise(Bilinear):
    """DeViSE: a bilinear map with a pairwise ranking loss."""

    name = "devise"
    citation = "Frome et al., NeurIPS 2013"

    def row_losses(self, violations: "Tensor") -> "Tensor":
        # The constant lets one learning rate suit any number of classes.
        return violations.sum(dim=1) / violations.shape[1] ** 0.5
