"""ALE: a bilinear compatibility, with the weighted approximate ranking loss.

With r violating classes, each violation weighs (1 + 1/2 + … + 1/r) / r, which favours the top of
the ranking. The rank is counted exactly here; the paper estimates it by sampling.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from gzsl_methods.neural.bilinear import Bilinear

if TYPE_CHECKING:
    from torch import Tensor


@dataclass
class Ale(Bilinear):
    """Attribute label embedding: a bilinear map with a rank-weighted loss."""

    name = "ale"
    citation = "Akata et al., TPAMI 2016"

    def row_losses(self, violations: "Tensor") -> "Tensor":
        rank = (violations > 0).sum(dim=1).clamp_min(1).float()
        harmonic = (rank + 1).digamma() + np.euler_gamma
        return violations.sum(dim=1) * harmonic / rank
