"""What the feature-generating embedders share: synthesis, and the final classifier."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, Self

import numpy as np

from gzsl_bench.api import Count, Floats, GenerativeEmbedder, Ints, Positive, TrainingSet
from gzsl_methods.common.classifier import log_softmax
from gzsl_methods.common.scaling import Scaling, class_vector_scaler, fitted_scaler, scaled_features

if TYPE_CHECKING:
    from torch import Tensor, nn

CLASSIFIER_SETTINGS = ("rows_per_class", "classifier", "unseen_weight")


@dataclass
class FeatureGenerator(GenerativeEmbedder):
    """Trains a generator of min-max-scaled rows, then a softmax on real and synthetic ones."""

    semantic_scaling: Scaling = "centred-l2"
    semantic_gain: Positive = 3.0
    """Multiplies the scaled class vectors, which the noise would otherwise drown."""
    rows_per_class: Count = 100
    classifier: Literal["balanced", "published"] = "balanced"
    """`published` trains on the min-max-scaled rows as they come, which underfits."""
    unseen_weight: Positive = 1.0
    """An unseen class's weight in the balanced classifier, where a seen class has 1."""

    uses_device = True

    @abstractmethod
    def train_generator(
        self, train: TrainingSet, rows: "Tensor", labels: "Tensor", semantics: "Tensor"
    ) -> "nn.Module":
        """A module that turns class vectors into random rows."""

    def fit(self, train: TrainingSet) -> Self:
        from gzsl_methods.neural.training import apply, seeded, tensor

        scaler, rows = scaled_features(train, "minmax")
        scale_vectors = class_vector_scaler(train, self.semantic_scaling)
        arrays = rows, train.labels, self.semantic_gain * scale_vectors(train.semantics)
        with seeded(train.seed):
            generator = self.train_generator(train, *(tensor(a, train.device) for a in arrays))
        with seeded(train.seed):
            blocks = [
                apply(generator, np.tile(vector, (self.rows_per_class, 1)))
                for vector in self.semantic_gain * scale_vectors(train.unseen_semantics)
            ]
        self.synthetic_ = scaler.undo(np.concatenate([rows[:0], *blocks]))
        self.labels_ = train.n_classes + np.arange(len(blocks)).repeat(self.rows_per_class)
        self._fit_classifier(train)
        return self

    def _fit_classifier(self, train: TrainingSet) -> None:
        from gzsl_methods.neural.softmax import fit_balanced_softmax, fit_softmax

        published = self.classifier == "published"
        self.scaler_ = fitted_scaler(train, "minmax" if published else "centred-l2")
        rows = self.scaler_(np.concatenate([train.features, self.synthetic_]))
        labels = np.concatenate([train.labels, self.labels_])
        if published:
            self.softmax_ = fit_softmax(
                rows,
                labels,
                epochs=25,
                rate=1e-3,
                batch=self.rows_per_class,
                momentum=0.5,
                seed=train.seed,
                device=train.device,
            )
        else:
            weights = np.where(np.arange(labels.max() + 1) < train.n_classes, 1, self.unseen_weight)
            self.softmax_ = fit_balanced_softmax(
                rows, labels, weights, epochs=10, decay=1e-5, seed=train.seed, device=train.device
            )

    def synthesize(self) -> tuple[Floats, Ints]:
        return self.synthetic_, self.labels_

    def score(self, features: Floats, semantics: Floats) -> Floats:
        return log_softmax(self.softmax_.logits(self.scaler_(features)))
