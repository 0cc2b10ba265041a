"""What the feature-generating embedders share: synthesis, and a classifier that learns from it."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Protocol, Self

import numpy as np

from gzsl_bench.api import Count, Floats, GenerativeEmbedder, Ints, Positive, Size, TrainingSet
from gzsl_methods.common.classifier import log_softmax
from gzsl_methods.common.scaling import Scaling, class_vector_scaler

if TYPE_CHECKING:
    from torch import Tensor

    from gzsl_methods.neural.softmax import Softmax

UNSEEN_WEIGHTS = (16.0, 4.0, 64.0, 1.0, 256.0)
"""They share one fit. They tie under a segmenter with an offset of its own, and the first wins."""
View = Callable[[Floats], Floats]
"""Turns rows into a classifier's inputs. It is a plain object, so that it can be saved."""


class Classifier(Protocol):
    def logits(self, features: Floats, /) -> Floats:
        """Rows × classes, the seen ones first."""


@dataclass(frozen=True)
class ViewedSoftmax:
    view: View
    softmax: Softmax

    def logits(self, features: Floats) -> Floats:
        return self.softmax.logits(self.view(features))


@dataclass(frozen=True)
class Synthesis:
    """The rows made for the unseen classes, in the features' own units, and what learnt on them."""

    rows: Floats
    classifier: Classifier


@dataclass
class Synthesizing(GenerativeEmbedder):
    """Makes rows for the unseen classes, and then classifies among all classes."""

    semantic_scaling: Scaling = "centred-l2"
    semantic_gain: Positive = 3.0
    """Multiplies the scaled class vectors, which a generator's noise would otherwise drown."""
    rows_per_class: Count = 100
    unseen_weight: Positive = 1.0
    """Multiplies the odds of the unseen classes, which a classifier sets too low on real rows."""

    uses_device = True
    classifier_settings: ClassVar[tuple[str, ...]] = ("rows_per_class", "unseen_weight")
    """The settings that the generator's training does not depend on."""

    @abstractmethod
    def synthesis(self, train: TrainingSet) -> Synthesis: ...

    def memory(self, size: Size) -> int:
        return 3 * size.feature_bytes

    def class_vectors(self, train: TrainingSet) -> Tensor:
        """The scaled vectors of the seen classes, then of the unseen ones."""
        from gzsl_methods.neural.training import tensor

        scaler = class_vector_scaler(train, self.semantic_scaling)
        vectors = scaler(np.concatenate([train.semantics, train.unseen_semantics]))
        return tensor(self.semantic_gain * vectors, train.device)

    def unseen_labels(self, train: TrainingSet) -> Ints:
        """The labels of the rows that are made."""
        return train.n_classes + np.arange(len(train.unseen_semantics)).repeat(self.rows_per_class)

    def fit(self, train: TrainingSet) -> Self:
        from gzsl_methods.neural.training import seeded, settings_of

        def compute() -> Synthesis:
            with seeded(train.seed):
                return self.synthesis(train)

        key = type(self), *settings_of(self, but=["unseen_weight"]).items()
        self.synthesis_ = train.shared(key, compute)
        self.n_seen_, self.labels_ = train.n_classes, self.unseen_labels(train)
        return self

    def synthesize(self) -> tuple[Floats, Ints]:
        return self.synthesis_.rows, self.labels_

    def score(self, features: Floats, semantics: Floats) -> Floats:
        logits = self.synthesis_.classifier.logits(features)
        logits[:, self.n_seen_ :] += np.log(self.unseen_weight)
        return log_softmax(logits)
