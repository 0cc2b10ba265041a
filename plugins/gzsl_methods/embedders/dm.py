"""Direct mapping (Dong et al., Eq. 9): regression from class means to class vectors.

A row goes to the class whose vector is nearest to its image. Eq. 9 minimises
Σ_c ‖Wᵀx̄_c - y_c‖ + λ‖W‖ on the features as they are, and the preset `paper` does so. By default
the norms are squared and the features standardised, as in the authors' demo.
"""

from dataclasses import dataclass

import numpy as np

from gzsl_bench.api import Embedder, Floats
from gzsl_methods.common.citations import DONG
from gzsl_methods.common.mapping import OnMapping

_REWEIGHTINGS = 50
_TINY = 1e-9


@dataclass
class DirectMapping(OnMapping, Embedder):
    """Direct mapping: ridge regression from class-mean features to class vectors."""

    as_printed: bool = False
    """Eq. 9's own loss: no squares, and no intercept."""

    name = "dm"
    display_name = "D-M"
    citation = DONG
    checked = "From the paper and a description of its demo; it equals scikit-learn's ridge."
    presets = {
        "paper": {
            "as_printed": (True,),
            "scaling": ("none",),
            "cosine": (False,),
            "ridge": (0.1, 0.4, 0.7, 1.0, 1.4, 2.0, 2.8, 4.0, 6.0),
        }
    }

    def regress(self, gram: Floats, vectors: Floats) -> tuple[Floats, Floats]:
        if not self.as_printed:
            return super().regress(gram, vectors)
        # Each norm is replaced by its square over its last value, which gives a ridge regression.
        size = gram.diagonal().mean() or 1.0
        ridges = np.full(len(gram), self.ridge * size)
        for _ in range(_REWEIGHTINGS):
            duals = np.linalg.solve(gram + np.diag(ridges + _TINY * size), vectors)
            images = gram @ duals
            norm = np.sqrt(max((duals * images).sum(), _TINY**2))
            ridges = self.ridge * np.sqrt(size) * np.linalg.norm(images - vectors, axis=1) / norm
        return np.zeros(vectors.shape[1]), duals

    def score(self, features: Floats, semantics: Floats) -> Floats:
        return self.closeness(features, semantics)
