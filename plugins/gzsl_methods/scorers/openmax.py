"""OpenMax (OSDN): moves logit mass from the top classes to an unknown class.

Each class has the mean logits of its correctly classified rows, and a Weibull on their largest
distances (Euclidean / 200 + cosine) to it. The i-th of the top α logits loses the share
(α - i + 1)/α of its outlier probability. Novelty is the unknown class's log odds against the best
revised class.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from gzsl_bench.api import Citation, Count, Floats, Scorer, SeenScores, Size, TrainingSet
from gzsl_methods.common import geometry
from gzsl_methods.common.classifier import OnSoftmax, log_softmax
from gzsl_methods.common.weibull import WeibullTails, by_class


@dataclass
class OpenMax(OnSoftmax, Scorer):
    """OpenMax: softmax logits revised by Weibull models of each class."""

    tail: Count = 20
    revised: Count = 10
    """α."""

    name = "openmax"
    display_name = "OpenMax"
    citation = Citation(
        title="Towards Open Set Deep Networks",
        authors=("Abhijit Bendale", "Terrance E. Boult"),
        venue="CVPR",
        year=2016,
        url="https://arxiv.org/abs/1511.06233",
        code="https://github.com/abhijitbendale/OSDN",
    )
    version = 2
    checked = "From a description alone. On CUB it reaches the AUROC of pytorch-ood's."
    search = {"decay": OnSoftmax.search["decay"], "revised": (1, 3, 10)}

    def memory(self, size: Size) -> int:
        return size.feature_bytes + 40 * size.rows * size.classes

    def fit(self, train: TrainingSet) -> Self:
        super().fit(train)
        logits = self.logits(train.features)
        correct = logits.argmax(axis=1) == train.labels
        # A class with no correct row keeps all of them.
        kept = correct | (np.bincount(train.labels, correct) == 0)[train.labels]
        logits, labels = logits[kept], train.labels[kept]
        self.means_ = geometry.class_means(logits, labels)
        own = geometry.pick(self._distances(logits), labels[:, None])[:, 0]
        self.tails_ = WeibullTails.fit(by_class(own, labels, train.n_classes), self.tail)
        return self

    def _distances(self, logits: Floats) -> Floats:
        cosine = geometry.unit_rows(logits) @ geometry.unit_rows(self.means_).T
        return np.sqrt(geometry.squared_distances(logits, self.means_)) / 200 + 1 - cosine

    def score(self, features: Floats) -> SeenScores:
        logits = self.logits(features)
        outlier = self.tails_.cdf(self._distances(logits))
        rank = np.argsort(np.argsort(-logits, axis=1), axis=1)
        removed = logits * outlier * np.maximum(1 - rank / self.revised, 0)
        log_probability = log_softmax(np.column_stack([logits - removed, removed.sum(axis=1)]))
        classes = geometry.top_classes(log_probability[:, :-1])
        best = geometry.pick(log_probability, classes)
        novelty = log_probability[:, -1] - best[:, 0]
        return SeenScores(novelty, classes, np.exp(best), geometry.pick(outlier, classes))
