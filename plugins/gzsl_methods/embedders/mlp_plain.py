"""Wang et al.'s plain embedding (Eq. 17): an MLP that regresses every row on its class's vector.

Σᵢ‖ψ(sᵢ) - xᵢ‖² differs by a constant from Σ_c n_c‖ψ(s_c) - mean_c‖², so class means are enough.
"""

from dataclasses import dataclass

import numpy as np

from gzsl_bench.api import Floats, TrainingSet
from gzsl_methods.common.citations import WANG
from gzsl_methods.common.scaling import scaled_means
from gzsl_methods.neural.visual_mlp import VisualMlp


@dataclass
class MlpPlain(VisualMlp):
    """An MLP from class vectors to the rows themselves."""

    name = "mlp-plain"
    display_name = "Visual MLP"
    citation = WANG
    checked = "From the paper's equations alone; its code is not public."

    def targets(self, train: TrainingSet) -> tuple[list[Floats], Floats]:
        return [scaled_means(train, self.scaling)[1]], np.bincount(train.labels).astype(np.float64)
