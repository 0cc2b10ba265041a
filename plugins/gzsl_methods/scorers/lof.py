"""The local outlier factor: how much denser a row's neighbours lie than the row itself does."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from gzsl_bench.api import Citation, Floats, Ints, Reference, SeenScores, TrainingSet
from gzsl_methods.common.neighbours import OnNeighbours


@dataclass
class LocalOutlierFactor(OnNeighbours):
    """The local outlier factor. It gives novelty alone; an embedder names the classes."""

    name = "lof"
    display_name = "LOF"
    citation = Citation(
        title="LOF: Identifying Density-Based Local Outliers",
        authors=("Markus M. Breunig", "Hans-Peter Kriegel", "Raymond T. Ng", "Jörg Sander"),
        venue="SIGMOD",
        year=2000,
        url="https://doi.org/10.1145/342009.335388",
    )
    version = 2
    checked = "From a description alone. Its factors equal scikit-learn's."
    names_classes = False
    search = {"k": (3, 10, 30)}

    def fit(self, train: TrainingSet) -> Self:
        self.left_out_ = self.index(train)
        self.radius_ = self.left_out_[0][:, -1]
        self.density_ = self._density(*self.left_out_)
        return self

    def _density(self, distances: Floats, indices: Ints) -> Floats:
        return 1 / (np.maximum(distances, self.radius_[indices]).mean(axis=1) + 1e-10)

    def _scores(self, distances: Floats, indices: Ints) -> SeenScores:
        return SeenScores(self.density_[indices].mean(axis=1) / self._density(distances, indices))

    def score(self, features: Floats) -> SeenScores:
        return self._scores(*self.neighbours(features))

    def reference(self, train: TrainingSet) -> Reference:
        return Reference(self._scores(*self.left_out_), train.labels)
