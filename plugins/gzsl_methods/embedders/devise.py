"""DeViSE: a bilinear compatibility, with the sum of all pairwise ranking violations as its loss."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from gzsl_bench.api import Citation
from gzsl_methods.neural.bilinear import Bilinear

if TYPE_CHECKING:
    from torch import Tensor


@dataclass
class Devise(Bilinear):
    """DeViSE: a bilinear map with a pairwise ranking loss."""

    name = "devise"
    display_name = "DeViSE"
    citation = Citation(
        title="DeViSE: A Deep Visual-Semantic Embedding Model",
        authors=(
            "Andrea Frome",
            "Greg S. Corrado",
            "Jonathon Shlens",
            "Samy Bengio",
            "Jeffrey Dean",
            "Marc'Aurelio Ranzato",
            "Tomas Mikolov",
        ),
        venue="NeurIPS",
        year=2013,
        url="https://papers.nips.cc/paper/5204-devise-a-deep-visual-semantic-embedding-model.pdf",
    )
    checked = "From a description alone."

    def row_losses(self, violations: Tensor) -> Tensor:
        # The constant lets one learning rate suit any number of classes.
        return violations.sum(dim=1) / violations.shape[1] ** 0.5
