"""Direct mapping (Dong et al., Eq. 9): ridge regression from class means to class vectors.

A row goes to the class whose vector is nearest to its image. The norms are squared and the
features standardised, as in the authors' demo; Eq. 9 prints neither.
"""

from dataclasses import dataclass

from gzsl_bench.api import Embedder, Floats
from gzsl_methods.common.citations import DONG
from gzsl_methods.common.mapping import OnMapping


@dataclass
class DirectMapping(OnMapping, Embedder):
    """Direct mapping: ridge regression from class-mean features to class vectors."""

    name = "dm"
    citation = DONG

    def score(self, features: Floats, semantics: Floats) -> Floats:
        return self.closeness(features, semantics)
