"""The data and the networks of a GAN in training."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from gzsl_bench.api import TrainingSet
from gzsl_methods.neural.gan import Generator


@dataclass(frozen=True)
class Minibatch:
    rows: Tensor
    labels: Tensor
    vectors: Tensor
    """Each row's class vector."""


@dataclass(frozen=True)
class Game:
    """The training data, with rows scaled to [0, 1], and the networks that play on it."""

    train: TrainingSet
    rows: Tensor
    labels: Tensor
    semantics: Tensor
    generator: Generator
    critic: Any
    """A `Critic`, unless the method builds another kind."""
    partners: nn.ModuleDict
    """The other networks that descend the generator's loss, such as an encoder."""

    def draw(self, size: int) -> Minibatch:
        chosen = torch.randint(len(self.rows), (size,), device=self.rows.device)
        labels = self.labels[chosen]
        rows, vectors = self.rows.index_select(0, chosen), self.semantics.index_select(0, labels)
        return Minibatch(rows, labels, vectors)
