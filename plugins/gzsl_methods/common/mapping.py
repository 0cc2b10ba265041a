"""Ridge regression from class-mean features to class vectors, in the dual."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from gzsl_bench.api import Floats, Method, Positive, Size, TrainingSet
from gzsl_methods.common.geometry import distance_scores, unit_rows
from gzsl_methods.common.scaling import Scaling, scaled_means


@dataclass
class OnMapping(Method):
    scaling: Scaling = "standard"
    cosine: bool = False
    """Compare directions, which undoes the regression's shrinkage."""
    ridge: Positive = 0.1
    """Relative to the mean squared norm of the class means."""

    search = {
        "scaling": ("standard", "centred-l2"),
        "cosine": (False, True),
        "ridge": (0.01, 0.03, 0.1, 0.3, 1.0, 3.0),
    }

    def memory(self, size: Size) -> int:
        return 2 * size.transformed_bytes

    def fit(self, train: TrainingSet) -> Self:
        self.scaler_, means = scaled_means(train, self.scaling)
        self.seen_vectors_ = train.semantics
        self.centre_ = train.semantics.mean(axis=0)
        gram = means @ means.T
        gram += self.ridge * (gram.diagonal().mean() or 1.0) * np.eye(len(gram))
        weights = means.T @ np.linalg.solve(gram, train.semantics - self.centre_)
        self.weights_ = weights.astype(np.float32)
        return self

    def closeness(self, features: Floats, semantics: Floats) -> Floats:
        images: Floats = self.scaler_(features) @ self.weights_
        targets: Floats = semantics - self.centre_
        if self.cosine:
            images, targets = unit_rows(images), unit_rows(targets)
        return distance_scores(images, targets)
