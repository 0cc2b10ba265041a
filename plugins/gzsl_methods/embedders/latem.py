"""LatEm: the best of several bilinear maps, F(x, s) = maxᵢ xᵀWᵢs, with DeViSE's ranking loss."""

from dataclasses import dataclass

from gzsl_bench.api import Citation, Count, Positive
from gzsl_methods.embedders.devise import Devise


@dataclass
class Latem(Devise):
    """Latent embeddings: a piecewise linear compatibility."""

    rate: Positive = 10.0
    maps: Count = 2

    name = "latem"
    display_name = "LatEm"
    citation = Citation(
        title="Latent Embeddings for Zero-Shot Classification",
        authors=(
            "Yongqin Xian",
            "Zeynep Akata",
            "Gaurav Sharma",
            "Quynh Nguyen",
            "Matthias Hein",
            "Bernt Schiele",
        ),
        venue="CVPR",
        year=2016,
        url="https://arxiv.org/abs/1603.08895",
        code="http://datasets.d2.mpi-inf.mpg.de/yxian16cvpr/latEm.zip",
    )
    checked = "From a description alone."
    search = {"maps": (2, 4), "epochs": Devise.search["epochs"]}

    @property
    def n_maps(self) -> int:
        return self.maps
