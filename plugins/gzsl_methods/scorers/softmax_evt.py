"""A softmax confidence, with a Weibull outlier probability of the distance to each centroid.

The classifier is trained on logits divided by a temperature and read without it (Wang et al.,
Eq. 2-4). With the weight penalty on the divided logits, that is one classifier whose logits are
multiplied by the temperature, so all temperatures share a fit. The Weibull is Eq. 5-6.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from gzsl_bench.api import Count, Floats, Ints, Positive, Scorer, SeenScores, TrainingSet
from gzsl_methods.common.citations import WANG
from gzsl_methods.common.classifier import OnSoftmax, log_softmax
from gzsl_methods.common.geometry import (
    class_means,
    pick,
    squared_distances,
    squared_norms,
    top_classes,
)
from gzsl_methods.common.scaling import scaled_means
from gzsl_methods.common.weibull import WeibullTails, by_class


@dataclass
class SoftmaxEvt(OnSoftmax, Scorer):
    """A temperature-trained softmax, with extreme-value outlier probabilities."""

    temperature: Positive = 1.0
    tail: Count = 20
    leave_out: bool = True
    """A row's group pulls its centroid closer, so measure from the centroid of the other groups."""

    name = "softmax-evt"
    display_name = "Softmax + EVT"
    citation = WANG
    version = 2
    checked = "From a description alone: the paper's equations. No code is public."
    search = {**OnSoftmax.search, "temperature": (0.25, 0.5, 1.0, 2.0)}
    presets = {"paper": {**search, "scaling": ("none",), "leave_out": (False,)}}

    def fit(self, train: TrainingSet) -> Self:
        super().fit(train)
        self.centroids_ = scaled_means(train, self.scaling)[1].astype(np.float32)
        key = ("distances", self.scaling, self.leave_out)
        distances = train.shared(key, lambda: self._own_distances(train))
        self.tails_ = WeibullTails.fit(distances, self.tail)
        return self

    def _own_distances(self, train: TrainingSet) -> list[Floats]:
        distances = []
        classes = by_class(np.arange(len(train.labels)), train.labels, train.n_classes)
        for members, centroid in zip(classes, self.centroids_, strict=True):
            residuals = self.scaler_(train.features[members]) - centroid
            if self.leave_out:
                residuals = _from_other_groups(residuals, train.groups[members])
            distances.append(np.sqrt(squared_norms(residuals)))
        return distances

    def score(self, features: Floats) -> SeenScores:
        log_probability = log_softmax(self.temperature * self.logits(features))
        classes = top_classes(log_probability)
        best = pick(log_probability, classes)
        distances = np.sqrt(
            pick(squared_distances(self.scaler_(features), self.centroids_), classes)
        )
        return SeenScores(-best[:, 0], classes, np.exp(best), self.tails_.cdf(distances, classes))


def _from_other_groups(residuals: Floats, groups: Ints) -> Floats:
    """One class's rows less the mean of its other groups. Empty if it has one group."""
    _, groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    if len(sizes) == 1:
        return residuals[:0]
    # The residuals sum to zero, so the others' sum is minus the group's.
    pulls = class_means(residuals, groups) * (sizes / (len(groups) - sizes))[:, None]
    return residuals + pulls[groups]
