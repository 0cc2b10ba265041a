"""An MLP from class vectors to points in feature space, where the nearest point wins."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from gzsl_bench.api import (
    Count,
    Embedder,
    Floats,
    NonNegative,
    Positive,
    SearchSpace,
    Size,
    TrainingSet,
)
from gzsl_methods.common.geometry import distance_scores, unit_rows
from gzsl_methods.common.scaling import Scaling, class_vector_scaler, fitted_scaler


@dataclass
class VisualMlp(Embedder):
    """Minimises Σ weight · ‖W₂ ReLU(W₁s) - target‖² + λ(‖W₁‖² + ‖W₂‖²) over the classes."""

    scaling: Scaling = "standard"
    semantic_scaling: Scaling = "centred-l2"
    hidden: Count = 512
    decay: NonNegative = 1e-3
    rate: Positive = 3e-3
    steps: Count = 200
    cosine: bool = True
    """Compare directions, which undoes the penalty's shrinkage."""
    biases: bool = True
    """Give both layers a bias, which Wang's Eq. 13 lacks."""
    restricted: bool = True
    """Keep the output in the targets' span. It is faster, and the penalty leads there anyway."""

    uses_device = True
    search: ClassVar[SearchSpace] = {
        "scaling": ("standard", "centred-l2"),
        "decay": (1e-3, 4e-3),
        "steps": (60, 200),
    }

    def memory(self, size: Size) -> int:
        return 3 * size.transformed_bytes

    @abstractmethod
    def targets(self, train: TrainingSet) -> tuple[list[Floats], Floats]:
        """The classes' points in scaled feature space, and each class's weight in the loss.

        There is one set of points for each round, and the rounds share the steps equally.
        """

    def rectifies(self, targets: Floats) -> bool:
        """Whether the network ends in a ReLU."""
        return False

    def fit(self, train: TrainingSet) -> Self:
        from torch import nn

        from gzsl_methods.neural.optimisers import Adam
        from gzsl_methods.neural.training import mlp, seeded, tensor

        self.scaler_ = fitted_scaler(train, self.scaling)
        self.vector_scaler_ = class_vector_scaler(train, self.semantic_scaling)
        rounds, weights = self.targets(train)
        rectified, self.basis_ = self.rectifies(rounds[-1]), None
        if self.restricted and not rectified:
            self.basis_ = np.linalg.qr(np.concatenate(rounds).T).Q
            rounds = [points @ self.basis_ for points in rounds]
        vectors, goals, shares = (
            tensor(array, train.device)
            for array in (
                self.vector_scaler_(train.semantics),
                np.stack(rounds),
                weights / weights.sum(),
            )
        )
        with seeded(train.seed):
            network = mlp(vectors.shape[1], self.hidden, goals.shape[2], bias=self.biases)
        if rectified:
            # Starting at the mean keeps every output alive.
            network.get_parameter("2.weight").data.zero_()
            if self.biases:
                network.get_parameter("2.bias").data.copy_(goals[0].mean(dim=0))
            network.append(nn.ReLU())
        self.network_ = network.to(train.device)
        optimiser = Adam(self.network_.parameters(), self.rate, self.decay)
        for step in range(self.steps):
            optimiser.rate = self.rate * (1 - step / self.steps)
            errors = self.network_(vectors) - goals[step * len(goals) // self.steps]
            optimiser.descend(errors.square().sum(dim=1) @ shares)
        return self

    def score(self, features: Floats, semantics: Floats) -> Floats:
        from gzsl_methods.neural.training import apply

        points = apply(self.network_, self.vector_scaler_(semantics))
        if self.basis_ is not None:
            points = points @ self.basis_.T
        return distance_scores(self.scaler_(features), unit_rows(points) if self.cosine else points)
