"""ALE: a bilinear compatibility, with the weighted approximate ranking loss.

With r violating classes, each violation weighs (1 + 1/2 + … + 1/r) / r, which favours the top of
the ranking. The rank is counted exactly here; the paper estimates it by sampling.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from gzsl_bench.api import Citation
from gzsl_methods.neural.bilinear import Bilinear

if TYPE_CHECKING:
    from torch import Tensor


@dataclass
class Ale(Bilinear):
    """Attribute label embedding: a bilinear map with a rank-weighted loss."""

    name = "ale"
    display_name = "ALE"
    citation = Citation(
        title="Label-Embedding for Image Classification",
        authors=("Zeynep Akata", "Florent Perronnin", "Zaid Harchaoui", "Cordelia Schmid"),
        venue="TPAMI",
        year=2016,
        url="https://arxiv.org/abs/1503.08677",
    )
    checked = "From a description alone."

    def row_losses(self, violations: Tensor) -> Tensor:
        rank = (violations > 0).sum(dim=1).clamp_min(1).float()
        harmonic = (rank + 1).digamma() + np.euler_gamma
        return violations.sum(dim=1) * harmonic / rank
