"""Brings rows and class vectors to a form in which cosines mean something, whatever their units."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from gzsl_bench.api import Floats, Ints, TrainingSet
from gzsl_methods.common.geometry import class_means, row_blocks, squared_norms
from gzsl_methods.common.scaling import column_units
from gzsl_methods.gp.episodes import Sample, spread_over_classes

_LEAST_SEPARATION = 0.1
_WIDEST_RATIO = 8.0
_NEGATIVE_SHARE = 0.1
_PROBE_ROWS = 2048


@dataclass(frozen=True)
class Preparation:
    """Division by `units`, signed square roots, centring, division by `spread`, unit length."""

    units: Floats
    roots: bool
    centre: Floats
    spread: Floats | None = None

    @classmethod
    def fit(cls, values: Floats, units: Floats, roots: bool) -> Self:
        draft = cls(units.astype(np.float32), roots, np.zeros(len(units), np.float32))
        blocks = row_blocks(values, values.shape[1])
        sums = [draft._rooted(block).sum(axis=0, dtype=np.float64) for block in blocks]
        return replace(draft, centre=(np.sum(sums, axis=0) / len(values)).astype(np.float32))

    def _rooted(self, values: Floats) -> Floats:
        rows = np.divide(values, self.units, dtype=np.float32)
        if self.roots:
            np.copysign(np.sqrt(np.abs(rows, out=rows), out=rows), values, out=rows)
        return rows

    def centred(self, values: Floats) -> Floats:
        rows = self._rooted(values)
        rows -= self.centre
        if self.spread is not None:
            rows /= self.spread
        return rows

    def lengths(self, values: Floats) -> Floats:
        """What the last step takes away."""
        return np.sqrt(squared_norms(self.centred(values)))

    def __call__(self, values: Floats) -> Floats:
        rows = self.centred(values)
        rows /= np.maximum(np.sqrt(squared_norms(rows)), 1e-12)[:, None]
        return rows


def prepared(train: TrainingSet, roots: bool = True) -> tuple[Preparation, Sample]:
    """Roots are for non-negative features. Columns are standardised only if they need it."""
    count, units = max(_PROBE_ROWS, 4 * train.n_classes), column_units(train)
    probe = spread_over_classes(train.labels, train.seed)[0][:count]
    rows = train.features[probe]
    scaled = rows / units
    # Noise added to non-negative features, as in augmentation, does not make them signed.
    negative = squared_norms(np.minimum(scaled, 0)).sum()
    roots = roots and bool(negative <= _NEGATIVE_SHARE * squared_norms(scaled).sum())
    prepare = Preparation.fit(train.features, units, roots)
    if not train.shared_space:
        prepare = replace(
            prepare, spread=_needed_spread(prepare.centred(rows), train.labels[probe])
        )
    return prepare, Sample.of(train.transformed(prepare), train.labels)


def _needed_spread(rows: Floats, labels: Ints) -> Floats | None:
    """The columns' within-class deviations, if they differ widely or hide the classes.

    That is so for a table of mixed units, and not for an encoder's features.
    """
    means = class_means(rows, labels)
    within, between = (a.var(axis=0, dtype=np.float64) for a in (rows - means[labels], means))
    within += 0.01 * between
    if not within.any():
        return None
    narrow, wide = np.sqrt(np.quantile(within[within > 0], [0.25, 0.75]))
    within[within == 0] = within.max()
    between = np.maximum(between - within * np.mean(1 / np.bincount(labels)), 0)
    # Squared signal-to-noise ratios: (Σb)² / Σbw as the columns are, and Σ(b/w) standardised.
    needed = _LEAST_SEPARATION * (between @ within) * np.sum(between / within)
    is_mixed = between.sum() ** 2 < needed or wide > _WIDEST_RATIO * narrow
    return np.sqrt(within).astype(np.float32) if is_mixed else None


def vector_units(semantics: Floats) -> Floats:
    """`column_units` for class vectors, taken as the rows of one class."""
    return column_units(TrainingSet(features=semantics, labels=np.zeros(len(semantics), np.int64)))
