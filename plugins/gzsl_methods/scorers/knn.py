"""The distance to the k-th nearest training row. The k neighbours vote for the class."""

from dataclasses import dataclass
from typing import Self

from gzsl_bench.api import Citation, Floats, Ints, Reference, SeenScores, TrainingSet
from gzsl_methods.common.neighbours import OnNeighbours, vote


@dataclass
class NearestNeighbours(OnNeighbours):
    """The distance to the k-th nearest training row."""

    name = "knn"
    display_name = "KNN"
    citation = Citation(
        title="Out-of-Distribution Detection with Deep Nearest Neighbors",
        authors=("Yiyou Sun", "Yifei Ming", "Xiaojin Zhu", "Yixuan Li"),
        venue="ICML",
        year=2022,
        url="https://arxiv.org/abs/2204.06507",
        code="https://github.com/deeplearning-wisc/knn-ood",
    )
    version = 2
    checked = "From a description alone. Its distances equal scikit-learn's."
    search = {"k": (1, 3, 10, 20)}

    def fit(self, train: TrainingSet) -> Self:
        self.labels_, self.left_out_ = train.labels, self.index(train)
        return self

    def _scores(self, distances: Floats, indices: Ints) -> SeenScores:
        return SeenScores(distances[:, -1], vote(self.labels_[indices], distances))

    def score(self, features: Floats) -> SeenScores:
        return self._scores(*self.neighbours(features))

    def reference(self, train: TrainingSet) -> Reference:
        return Reference(self._scores(*self.left_out_), train.labels)
