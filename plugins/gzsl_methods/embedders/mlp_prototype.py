"""Wang et al.'s embedding (Eq. 10-13): an MLP from class vectors to learned visual prototypes.

Prototypes start at the centroids, and descend the cross-entropy of their inner products with the
rows. That loss does not involve the MLP, so by default they are trained first. The preset `paper`
alternates the two, and switches off every other departure from the equations.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from annotated_types import Ge

from gzsl_bench.api import Floats, Positive, Size, TrainingSet
from gzsl_methods.common.citations import WANG
from gzsl_methods.common.geometry import LARGE_CELLS, squared_norms, unit_rows
from gzsl_methods.common.scaling import scaled_means
from gzsl_methods.neural.visual_mlp import VisualMlp

_LOGIT_SCALE = 10.0
_MAX_BATCH = 16_384


@dataclass
class MlpPrototype(VisualMlp):
    """An MLP from class vectors to discriminatively trained prototypes."""

    prototype_epochs: Annotated[int, Ge(0)] = 4
    prototype_rate: Positive = 0.1
    """About how far one step moves a prototype, in lengths of a row."""
    unit_prototypes: bool = True
    """Keep only the prototypes' directions, and multiply their inner products by 10."""
    alternate: bool = False
    """Train the MLP after every epoch of the prototypes, not only after the last."""

    name = "mlp-prototype"
    display_name = "Prototype MLP"
    citation = WANG
    checked = "From the paper's equations alone; its code is not public."
    search = {"prototype_epochs": (1, 4, 12), **VisualMlp.search}
    presets = {
        "paper": {
            "biases": (False,),
            "restricted": (False,),
            "cosine": (False,),
            "unit_prototypes": (False,),
            "alternate": (True,),
            # The paper leaves the rest open.
            "scaling": ("l2", "standard"),
            "prototype_rate": (0.001, 0.01),
            "decay": (1e-4, 1e-3),
        }
    }

    def adapt(self, size: Size) -> Mapping[str, Any]:
        fixed = {"scaling": self.scaling, "prototype_epochs": self.prototype_epochs}
        return fixed if size.rows * size.classes > LARGE_CELLS else {}

    def targets(self, train: TrainingSet) -> tuple[list[Floats], Floats]:
        settings = "scaling", "prototype_epochs", "prototype_rate", "unit_prototypes", "alternate"
        key = tuple(getattr(self, name) for name in settings)
        return train.shared(key, lambda: self._prototypes(train)), np.ones(train.n_classes)

    def _prototypes(self, train: TrainingSet) -> list[Floats]:
        from gzsl_methods.neural.softmax import fit_softmax

        scaler, prototypes = scaled_means(train, self.scaling)
        norms = train.transformed(lambda block: squared_norms(scaler(block))[:, None])
        length, gain = norms.mean() ** 0.5 or 1.0, 1.0
        if self.unit_prototypes:
            prototypes, length, gain = unit_rows(prototypes), 1.0, _LOGIT_SCALE / length
        rows = train.transformed(lambda block: gain * scaler(block))
        n_rounds = max(self.prototype_epochs, 1) if self.alternate else 1
        rounds = []
        for number in range(n_rounds):
            prototypes = fit_softmax(
                rows,
                train.labels,
                start=prototypes,
                epochs=self.prototype_epochs // n_rounds,
                rate=self.prototype_rate * length / np.sqrt(rows.shape[1]),
                batch=int(np.clip(len(rows) // 16, 1, _MAX_BATCH)),
                seed=train.seed + number,
                device=train.device,
            ).weights
            rounds.append(unit_rows(prototypes) if self.unit_prototypes else prototypes)
        return rounds
