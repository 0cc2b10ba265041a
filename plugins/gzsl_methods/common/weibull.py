"""Weibull fits to the high tails of many samples at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from gzsl_bench.api import Floats, Ints

_BISECTIONS = 40
_SHAPES = (0.05, 1e4)


@dataclass(frozen=True)
class WeibullTails:
    """One distribution for each sample, by maximum likelihood.

    As in libMR, a tail is first shifted to start at some T > 0. Here T is a multiple of the
    tail's range, so the fit does not depend on the data's units.
    """

    location: Floats
    scale: Floats
    shape: Floats

    @classmethod
    def fit(cls, samples: Sequence[Floats], sizes: int | Ints, translation: float = 1.0) -> Self:
        """Fit the `sizes` largest values of each sample, or all that it has.

        A sample without two distinct values in its tail borrows the tail of all samples pooled.
        """
        limits = np.broadcast_to(np.maximum(sizes, 2), len(samples))
        tails = [np.sort(sample)[-limit:] for sample, limit in zip(samples, limits, strict=True)]
        pooled = np.concatenate([*tails, np.empty(0)])
        if not _has_spread(pooled):
            pooled = pooled.sum() / max(len(pooled), 1) + np.array([-1e-3, 1e-3])
        pooled = np.quantile(pooled, np.linspace(0, 1, limits.max()))
        tails = [tail if _has_spread(tail) else pooled for tail in tails]

        counts = np.array([len(tail) for tail in tails])
        starts = np.cumsum(counts) - counts
        values = np.concatenate(tails, dtype=np.float64)
        lowest, highest = values[starts], values[starts + counts - 1]
        location = lowest - translation * (highest - lowest)
        # Relative to each tail's largest value, powers cannot overflow.
        logs = np.log((values - location.repeat(counts)) / (highest - location).repeat(counts))
        mean_log = np.add.reduceat(logs, starts) / counts

        low, high = (np.full(len(tails), bound) for bound in _SHAPES)
        for _ in range(_BISECTIONS):
            shape = np.sqrt(low * high)
            powers = np.exp(shape.repeat(counts) * logs)
            total = np.add.reduceat(powers, starts)
            # The likelihood equation for the shape, which rises with the shape.
            too_high = np.add.reduceat(powers * logs, starts) / total - 1 / shape > mean_log
            low, high = np.where(too_high, low, shape), np.where(too_high, shape, high)
        return cls(location, (highest - location) * (total / counts) ** (1 / shape), shape)

    def hazard(self, values: Floats, which: Ints | slice = slice(None)) -> Floats:
        """-log(1 - cdf). `which` gives each value's sample; by default its column does."""
        ratio = np.maximum(values - self.location[which], 1e-300) / self.scale[which]
        return np.exp(np.clip(self.shape[which] * np.log(ratio), -600, 600))

    def cdf(self, values: Floats, which: Ints | slice = slice(None)) -> Floats:
        return -np.expm1(-self.hazard(values, which))


def _has_spread(values: Floats) -> bool:
    return len(values) > 1 and bool(np.ptp(values) > 1e-6 * np.abs(values).max())


def by_class(values: np.ndarray, labels: Ints, n_classes: int) -> list[np.ndarray]:
    ends = np.cumsum(np.bincount(labels, minlength=n_classes))
    return np.split(values[np.argsort(labels, kind="stable")], ends[:-1])
