"""The seen-class softmax classifier that several methods build on."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from gzsl_bench.api import Count, Floats, Method, NonNegative, Size, TrainingSet
from gzsl_methods.common.geometry import LARGE_CELLS
from gzsl_methods.common.scaling import Scaling, fitted_scaler


@dataclass
class OnSoftmax(Method):
    """The settings and logits of a linear softmax over the training classes."""

    scaling: Scaling = "centred-l2"
    decay: NonNegative = 1e-5
    epochs: Count = 20

    uses_device = True
    search = {"scaling": ("centred-l2", "standard"), "decay": (1e-6, 1e-5, 1e-4)}

    def adapt(self, size: Size) -> Mapping[str, Any]:
        if size.rows * size.classes <= LARGE_CELLS:
            return {}
        return {"scaling": self.scaling, "decay": self.decay, "epochs": 6}

    def memory(self, size: Size) -> int:
        return 4 * size.transformed_bytes

    def fit(self, train: TrainingSet) -> Self:
        from gzsl_methods.neural.softmax import Softmax, fit_balanced_softmax

        self.scaler_ = fitted_scaler(train, self.scaling)

        def train_classifier() -> Softmax:
            return fit_balanced_softmax(
                train.transformed(self.scaler_),
                train.labels,
                np.ones(train.n_classes),
                epochs=self.epochs,
                decay=self.decay,
                seed=train.seed,
                device=train.device,
            )

        key = ("softmax", self.scaling, self.decay, self.epochs)
        self.softmax_ = train.shared(key, train_classifier)
        return self

    def logits(self, features: Floats) -> Floats:
        """With a mean of 0 in each row, as at the optimum: the loss leaves that mean to drift."""
        logits = self.softmax_.logits(self.scaler_(features)).astype(np.float64)
        return logits - logits.mean(axis=1, keepdims=True)


def log_sum_exp(logits: Floats) -> Floats:
    top = logits.max(axis=1)
    return top + np.log(np.exp(logits - top[:, None]).sum(axis=1))


def log_softmax(logits: Floats) -> Floats:
    return logits - log_sum_exp(logits)[:, None]
