"""Bootstrap intervals for the harmonic mean of seen and unseen accuracy.

All methods are measured on the same resamples, so their differences are paired. A stratum of n
units is resampled with n - 1 draws, which makes the variance unbiased for small classes.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from gzsl_bench.api import Floats, Ints

Unit = Literal["rows", "classes"]
UNITS: tuple[Unit, ...] = get_args(Unit)
LEVEL = 0.95
RESAMPLES = 1000
_BLOCK_CELLS = 2**20
_EXACT = 2.0**50


@dataclass(frozen=True)
class Resampled:
    scores: Floats
    """Resamples × methods, in percent."""
    freedom: int

    def margins(self, against: int | None = None) -> Floats:
        """Half the width of each method's interval, or of its difference from method `against`."""
        from scipy.special import stdtrit

        scores = self.scores if against is None else self.scores - self.scores[:, [against]]
        return stdtrit(max(self.freedom, 1), (1 + LEVEL) / 2) * scores.std(axis=0, ddof=1)


def resample(correct: Floats, class_rows: Ints, n_seen: int, unit: Unit) -> Resampled:
    """`correct` is rows × methods, class by class, and the first `n_seen` classes are seen.

    With no seen rows, as in the conventional task, the score is the unseen accuracy.
    """
    correct = correct.astype(np.float64)
    n_seen = int(np.count_nonzero(class_rows[:n_seen]))
    sizes = class_rows[class_rows > 0]
    sides = np.array([n_seen, len(sizes) - n_seen])
    sides = sides[sides > 0]
    if unit == "rows":
        units, strata, boundary = correct, sizes, int(sizes[:n_seen].sum())
        freedom = int((sizes - 1).sum())
    else:
        units = np.add.reduceat(correct, np.cumsum(sizes) - sizes) / sizes[:, None]
        strata, boundary, freedom = sides, n_seen, int(sides.min()) - 1
    draws = np.maximum(strata - 1, 1)
    # What one draw of a unit adds to its side's accuracy. These are rounded to multiples of one
    # power of two, so their sums are exact, in whatever order a processor or its threads add them.
    in_side = np.repeat(sides, sides) if unit == "rows" else 1
    shares = np.round(units / np.repeat(draws * in_side, strata)[:, None] * _EXACT) / _EXACT
    blocks = []
    for times in _times_drawn(strata, draws):
        unseen = times[:, boundary:] @ shares[boundary:]
        if not n_seen:
            blocks.append(100 * unseen)
            continue
        seen = times[:, :boundary] @ shares[:boundary]
        blocks.append(200 * seen * unseen / np.maximum(seen + unseen, 1e-12))
    return Resampled(np.concatenate(blocks), freedom)


def _times_drawn(strata: Ints, draws: Ints) -> Iterator[Floats]:
    """Blocks of resamples × units."""
    rng, total = np.random.default_rng(0), int(strata.sum())
    starts, spans = (np.repeat(values, draws) for values in (np.cumsum(strata) - strata, strata))
    size = max(_BLOCK_CELLS // total, 1)
    for done in range(0, RESAMPLES, size):
        count = min(size, RESAMPLES - done)
        drawn = starts + (rng.random((count, len(spans))) * spans).astype(int)
        drawn += total * np.arange(count)[:, None]
        times = np.bincount(drawn.ravel(), minlength=count * total).reshape(count, total)
        yield times.astype(np.float64)
