"""Feature scalings, fitted on training rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from gzsl_bench.api import Floats, TrainingSet
from gzsl_methods.common.geometry import class_means, row_blocks, squared_norms

Scaling = Literal["none", "l2", "centred", "centred-l2", "standard", "minmax"]

_OUTSIZED = 3.0
"""No column of the boards' features spreads even half as much again as the next widest."""


@dataclass(frozen=True)
class Scaler:
    """`centred` and `standard` also bring the mean squared norm of a row to 1."""

    shift: Floats
    divisor: Floats
    unit_norm: bool

    @classmethod
    def fit(cls, kind: Scaling, rows: Floats, units: Floats | float = 1.0) -> Self:
        """The columns are first divided by `units`, unless `kind` is "none" or "minmax"."""
        shift, divisor = np.zeros_like(rows[0]), np.ones_like(rows[0])
        if kind == "minmax":
            shift, divisor = rows.min(axis=0), np.ptp(rows, axis=0)
        elif kind != "none":
            divisor *= units
        if kind in ("centred", "centred-l2", "standard"):
            shift = rows.mean(axis=0, dtype=np.float64).astype(rows.dtype)
        if kind in ("centred", "standard"):
            blocks = ((block - shift) / divisor for block in row_blocks(rows, rows.shape[1]))
            variance = np.sum([squared_norms(block.T) for block in blocks], axis=0) / len(rows)
            # The floor keeps a nearly constant column from being blown up.
            floored = np.maximum(variance, 1e-4 * variance.mean())
            divisor *= np.sqrt(variance.sum() if kind == "centred" else floored * len(variance))
        return cls(shift, np.where(divisor > 0, divisor, 1), kind.endswith("l2"))

    def __call__(self, rows: Floats) -> Floats:
        scaled = rows - self.shift
        scaled /= self.divisor
        if self.unit_norm:
            scaled /= np.maximum(np.sqrt(squared_norms(scaled)), 1e-12)[:, None]
        return scaled

    def undo(self, scaled: Floats) -> Floats:
        """For the scalings that keep a row's norm."""
        return scaled * self.divisor + self.shift


def column_units(train: TrainingSet) -> Floats:
    """What to divide each column by, so that none drowns the others. It is 1 for ordinary data.

    A column in other units (grams among kilograms) spreads far more than the next widest does.
    Such columns are brought down to the widest of the rest. The spread is taken within classes,
    so a column that is wide because it separates the classes is left alone.
    """
    width, means = train.features.shape[1], class_means(train.features, train.labels)
    blocks = zip(row_blocks(train.features, width), row_blocks(train.labels, width), strict=True)
    squares = [squared_norms((rows - means[labels]).T) for rows, labels in blocks]
    spread = np.sqrt(np.sum(squares, axis=0))
    ranked = np.sort(spread[spread > 0])[::-1]
    widest = ranked[: len(ranked) // 4 + 1]
    ordinary = widest[1:][widest[:-1] > _OUTSIZED * widest[1:]]
    return np.maximum(spread / ordinary[-1], 1) if len(ordinary) else np.ones(width)


def fitted_scaler(train: TrainingSet, kind: Scaling) -> Scaler:
    def fit() -> Scaler:
        units = train.shared("column units", lambda: column_units(train))
        return Scaler.fit(kind, train.features, units)

    return train.shared(("scaler", kind), fit)


def scaled_features(train: TrainingSet, kind: Scaling) -> tuple[Scaler, Floats]:
    scaler = fitted_scaler(train, kind)
    return scaler, train.transformed(scaler)


def scaled_means(train: TrainingSet, kind: Scaling) -> tuple[Scaler, Floats]:
    """Each class's mean row after scaling."""
    scaler = fitted_scaler(train, kind)

    def compute() -> Floats:
        return class_means(train.transformed(scaler), train.labels).astype(np.float64)

    return scaler, train.shared(("means", kind), compute)


def class_residuals(train: TrainingSet, scaler: Scaler, means: Floats) -> Iterator[Floats]:
    """Blocks of the scaled rows, each less its class's mean."""
    width, means = train.features.shape[1], means.astype(np.float32)
    for rows, labels in zip(
        *(row_blocks(a, width) for a in (train.features, train.labels)), strict=True
    ):
        yield scaler(rows) - means[labels]


def class_vector_scaler(train: TrainingSet, kind: Scaling) -> Scaler:
    """Fitted on the training classes alone."""
    return Scaler.fit(kind, train.semantics.astype(np.float32))
