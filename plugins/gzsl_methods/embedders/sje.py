"""SJE: a bilinear compatibility, with the structured SVM's loss: the worst violation alone."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from gzsl_bench.api import Citation
from gzsl_methods.neural.bilinear import Bilinear

if TYPE_CHECKING:
    from torch import Tensor


@dataclass
class Sje(Bilinear):
    """Structured joint embedding: a bilinear map with a multiclass hinge loss."""

    name = "sje"
    display_name = "SJE"
    citation = Citation(
        title="Evaluation of Output Embeddings for Fine-Grained Image Classification",
        authors=("Zeynep Akata", "Scott Reed", "Daniel Walter", "Honglak Lee", "Bernt Schiele"),
        venue="CVPR",
        year=2015,
        url="https://arxiv.org/abs/1409.8403",
        code="https://www.mpi-inf.mpg.de/index.php?id=2325",
    )
    checked = "From a description alone."

    def row_losses(self, violations: Tensor) -> Tensor:
        return violations.amax(dim=1)
