"""A softmax confidence, with a Weibull outlier probability of the distance to each centroid.

The classifier is trained on logits divided by a temperature and read without it (Wang et al.,
Eq. 2-4). With the weight penalty on the divided logits, that is one classifier whose logits are
multiplied by the temperature, so all temperatures share a fit. The Weibull is Eq. 5-6.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from gzsl_bench.api import Count, Floats, Positive, Scorer, SeenScores, TrainingSet
from gzsl_methods.common.citations import WANG
from gzsl_methods.common.classifier import OnSoftmax, log_softmax
from gzsl_methods.common.geometry import pick, squared_distances, squared_norms, top_classes
from gzsl_methods.common.scaling import class_residuals, scaled_means
from gzsl_methods.common.weibull import WeibullTails, by_class


@dataclass
class SoftmaxEvt(OnSoftmax, Scorer):
    """A temperature-trained softmax, with extreme-value outlier probabilities."""

    temperature: Positive = 1.0
    tail: Count = 20

    name = "softmax-evt"
    citation = WANG
    search = {**OnSoftmax.search, "temperature": (0.25, 0.5, 1.0, 2.0)}

    def fit(self, train: TrainingSet) -> Self:
        super().fit(train)
        self.centroids_ = scaled_means(train, self.scaling)[1].astype(np.float32)
        distances = train.shared(("distances", self.scaling), lambda: self._own_distances(train))
        self.tails_ = WeibullTails.fit(distances, self.tail)
        return self

    def _own_distances(self, train: TrainingSet) -> list[Floats]:
        residuals = class_residuals(train, self.scaler_, self.centroids_)
        distances = np.sqrt(np.concatenate([squared_norms(block) for block in residuals]))
        counts = np.bincount(train.labels)[train.labels]
        # A row pulls its own centroid closer; this is its distance to the centroid of the others.
        distances = distances * counts / np.maximum(counts - 1, 1)
        return by_class(distances[counts > 1], train.labels[counts > 1], train.n_classes)

    def score(self, features: Floats) -> SeenScores:
        log_probability = log_softmax(self.temperature * self.logits(features))
        classes = top_classes(log_probability)
        best = pick(log_probability, classes)
        distances = np.sqrt(
            pick(squared_distances(self.scaler_(features), self.centroids_), classes)
        )
        return SeenScores(-best[:, 0], classes, np.exp(best), self.tails_.cdf(distances, classes))
