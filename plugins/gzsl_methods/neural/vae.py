"""The diagonal Gaussian that a variational encoder outputs."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor


@dataclass(frozen=True)
class Gaussian:
    mean: Tensor
    deviation: Tensor

    @classmethod
    def of(cls, encoded: Tensor) -> Self:
        """From means followed by log variances."""
        mean, log_variance = encoded.chunk(2, dim=1)
        return cls(mean, (log_variance.clamp(-20, 20) / 2).exp())

    def sample(self) -> Tensor:
        return self.mean + self.deviation * torch.randn_like(self.mean)

    def divergence(self) -> Tensor:
        """The mean KL divergence from the standard normal."""
        terms = (self.mean.square() + self.deviation.square() - 1) / 2 - self.deviation.log()
        return terms.sum(dim=1).mean()

    def distance(self, other: Self) -> Tensor:
        """The mean 2-Wasserstein distance between paired rows."""
        gaps = torch.cat([self.mean - other.mean, self.deviation - other.deviation], dim=1)
        return gaps.norm(dim=1).mean()
