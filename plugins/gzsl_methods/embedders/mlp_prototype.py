"""Wang et al.'s embedding (Eq. 10-13): an MLP from class vectors to learned visual prototypes.

Prototypes start at the centroids, and descend the cross-entropy of their inner products with the
rows. That loss does not involve the MLP, so they are trained first instead of in alternation.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from annotated_types import Ge

from gzsl_bench.api import Floats, Size, TrainingSet
from gzsl_methods.common.citations import WANG
from gzsl_methods.common.geometry import LARGE_CELLS, squared_norms, unit_rows
from gzsl_methods.common.scaling import scaled_means
from gzsl_methods.neural.visual_mlp import VisualMlp

_LOGIT_SCALE = 10.0
_PROTOTYPE_RATE = 0.1
_MAX_BATCH = 16_384


@dataclass
class MlpPrototype(VisualMlp):
    """An MLP from class vectors to discriminatively trained prototypes."""

    prototype_epochs: Annotated[int, Ge(0)] = 4

    name = "mlp-prototype"
    citation = WANG
    search = {"prototype_epochs": (1, 4, 12), **VisualMlp.search}

    def adapt(self, size: Size) -> Mapping[str, Any]:
        fixed = {"scaling": self.scaling, "prototype_epochs": self.prototype_epochs}
        return fixed if size.rows * size.classes > LARGE_CELLS else {}

    def targets(self, train: TrainingSet) -> tuple[Floats, Floats]:
        from gzsl_methods.neural.softmax import fit_softmax

        def learn() -> Floats:
            scaler, means = scaled_means(train, self.scaling)
            norms = train.transformed(lambda block: squared_norms(scaler(block))[:, None])
            gain = _LOGIT_SCALE / (norms.mean() ** 0.5 or 1.0)
            rows = train.transformed(lambda block: gain * scaler(block))
            softmax = fit_softmax(
                rows,
                train.labels,
                start=unit_rows(means),
                epochs=self.prototype_epochs,
                rate=_PROTOTYPE_RATE / np.sqrt(rows.shape[1]),
                batch=int(np.clip(len(rows) // 16, 1, _MAX_BATCH)),
                seed=train.seed,
                device=train.device,
            )
            return unit_rows(softmax.weights)

        return train.shared((self.scaling, self.prototype_epochs), learn), np.ones(train.n_classes)
