"""The part of the model that needs no class vectors."""

import numpy as np

from gzsl_bench.api import Floats, Size
from gzsl_methods.common.geometry import row_blocks
from gzsl_methods.gp import exemplars
from gzsl_methods.gp.episodes import Sample, spread_over_classes
from gzsl_methods.gp.view import SHARP, SOFT, View

SEEN_LISTED = 12
"""Costly cues are computed for so many of a row's nearest seen classes."""
_FEWEST_AXES = 32


class SeenModel:
    def __init__(self, sample: Sample, seed: int) -> None:
        order, turns = spread_over_classes(sample.labels, seed)
        # In the span of two or three means, every row would point straight at one of them.
        padding = sample.rows[sample.members[order[: max(_FEWEST_AXES - len(sample.means), 0)]]]
        # All the rows were centred, so the sum of an episode's means points at what it left out.
        basis = np.vstack([sample.means, padding]) - sample.means.mean(axis=0)
        covariance = sample.within_class_covariance()
        self.sharp, self.soft = (View(covariance, basis, s) for s in (SHARP, SOFT))
        self.means = sample.means
        chosen = order[turns < exemplars.MAX_ROWS]
        chosen = chosen[np.argsort(sample.labels[chosen], kind="stable")]
        blocks = row_blocks(sample.members[chosen], sample.rows.shape[1])
        points = np.concatenate([self.soft(sample.rows[block]) for block in blocks])
        self.exemplars = exemplars.Exemplars(points, sample.labels[chosen])


def usual_low(own_cosines: list[Floats]) -> float:
    """The cosine to their own class that two in three held-out rows reach."""
    return float(np.quantile(np.concatenate(own_cosines), 1 / 3)) if own_cosines else 0.5


def memory_needed(size: Size) -> int:
    chosen = min(size.rows, exemplars.MAX_ROWS * size.classes)
    of_exemplars = 16 * chosen * (min(size.classes, size.features) + exemplars.MAX_ROWS)
    return 2 * size.transformed_bytes + of_exemplars + 40 * size.features**2
