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
        self.centre_, duals = self.regress(means @ means.T, train.semantics.astype(np.float64))
        self.factors_ = [means.T.astype(np.float32), duals.astype(np.float32)]
        """The weights are their product. For wide class vectors, two steps cost less than one."""
        return self

    def regress(self, gram: Floats, vectors: Floats) -> tuple[Floats, Floats]:
        """The intercept, and the weight of each class mean."""
        centre = vectors.mean(axis=0)
        ridge = self.ridge * (gram.diagonal().mean() or 1.0)
        return centre, np.linalg.solve(gram + ridge * np.eye(len(gram)), vectors - centre)

    def closeness(self, features: Floats, semantics: Floats) -> Floats:
        images: Floats = np.linalg.multi_dot([self.scaler_(features), *self.factors_])
        targets: Floats = semantics - self.centre_
        if self.cosine:
            images, targets = unit_rows(images), unit_rows(targets)
        return distance_scores(images, targets)
