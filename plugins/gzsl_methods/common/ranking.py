"""A scorer's output from a rows × classes matrix."""

from gzsl_bench.api import Floats, SeenScores
from gzsl_methods.common.geometry import top_classes


def by_best_class(fit: Floats) -> SeenScores:
    """A row is as novel as its best class fits it badly."""
    return SeenScores(-fit.max(axis=1), top_classes(fit))
