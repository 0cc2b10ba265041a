"""Finds the rows that share a source: those of one named group, and copies of one row.

Two rows of a class are copies if they are far closer than the class's rows usually are. Copies
under different labels cannot flatter a method, so each class is searched alone.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from gzsl_bench.data.checks import Floats, Ints

_NEAR = 0.5
"""Of the class's median distance."""
_CHANCE = 0.001
"""The share of rows that may have so near a neighbour by chance."""
_COLUMN_CAP = 4.0
_SAMPLE_ROWS, _SAMPLE_CLASSES = 24, 24
_LEAF_ROWS, _TREES = 1024, 3
_GLANCE_FROM_ROWS, _GLANCE_ROWS = 50_000, 128
"""In large data, a class is searched closely only if one pass over small leaves finds a copy."""


def source_groups(
    features: Floats, labels: Ints, named: Ints | None = None, rows: Ints | None = None
) -> Ints:
    """A group for each row, numbered by its first member. `named` groups are joined with copies.

    With `rows`, only those rows of the features are looked at; `labels` and `named` are theirs.
    """
    rows = np.arange(len(labels)) if rows is None else rows
    order = np.argsort(labels, kind="stable")
    classes = np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)
    classes = [members for members in classes if len(members) > 1]
    groups = np.arange(len(labels))
    if classes:
        ruler = _Ruler([features[rows[sample]] for sample in _samples(classes)])
        glance = len(labels) >= _GLANCE_FROM_ROWS
        for members in classes:
            groups[members] = members[ruler.groups(features, rows[members], glance)]
    if named is None:
        return groups
    everyone = np.arange(len(labels))
    return _joined(groups, everyone, numbered_by_first(named))


def numbered_by_first(groups: Ints) -> Ints:
    _, first, inverse = np.unique(groups, return_index=True, return_inverse=True)
    return first[inverse]


def _samples(classes: Sequence[Ints]) -> Iterator[Ints]:
    rng = np.random.default_rng(0)
    for number in rng.permutation(len(classes))[:_SAMPLE_CLASSES].tolist():
        yield rng.permutation(classes[number])[:_SAMPLE_ROWS]


class _Ruler:
    """What counts as near in this data, learnt from a few rows of a few classes."""

    def __init__(self, samples: list[Floats]) -> None:
        residuals = np.concatenate([s - s.mean(axis=0, dtype=np.float64) for s in samples])
        spread = residuals.std(axis=0)
        typical = np.quantile(spread[spread > 0], 0.5, method="lower") if spread.any() else 1.0
        # One column in other units would decide every distance, so it counts as the next widest.
        widest = spread[spread <= _COLUMN_CAP * typical].max(initial=typical)
        self.weights = (1 / np.maximum(spread, widest)).astype(np.float32)
        residuals *= self.weights
        gram = residuals @ residuals.T
        self.dimensions = max(np.trace(gram) ** 2 / max(np.square(gram).sum(), 1e-30), 1)
        self.usual = 2 * np.trace(gram) / len(gram)
        """The squared distance between two rows of a class."""

    def groups(self, features: Floats, rows: Ints, glance: bool) -> Ints:
        """For one class's rows, the position of the first of each one's copies."""
        # In few dimensions, distinct rows come close by chance. This bounds that for Gaussian rows.
        near = min(_NEAR, (_CHANCE / len(rows)) ** (1 / self.dimensions) / np.sqrt(np.e))
        points = features[rows] * self.weights
        points -= points.mean(axis=0)
        groups = numbered_by_first(_checksums(points))
        rng = np.random.default_rng(0)
        if glance and not any(
            np.count_nonzero(_squared_distances(points[leaf]) < near**2 * self.usual) > len(leaf)
            for leaf in _leaves(points, np.arange(len(rows)), rng, _GLANCE_ROWS)
        ):
            return groups
        for _ in range(1 if len(rows) <= _LEAF_ROWS else _TREES):
            for leaf in _leaves(points, np.arange(len(rows)), rng, _LEAF_ROWS):
                distances = _squared_distances(points[leaf])
                # The floor serves a class that consists of one row's copies.
                radius = near**2 * max(np.median(distances[:64]), self.usual / 4)
                left, right = np.nonzero(distances < radius)
                if len(left) > len(leaf):
                    groups = _joined(groups, leaf[left], leaf[right])
        return groups


def _checksums(points: Floats) -> Ints:
    """Equal for equal rows, and almost never for others."""
    factors = np.random.default_rng(0).integers(2**63, size=points.shape[1], dtype=np.uint64)
    return np.einsum("ij,j->i", points.view(np.uint32), factors)


def _leaves(points: Floats, members: Ints, rng: np.random.Generator, size: int) -> Iterator[Ints]:
    """Halves a large class along random directions, so that the search stays linear in its size."""
    if len(members) <= size:
        yield members
        return
    one, other = points[rng.choice(members, 2, replace=False)]
    for half in np.array_split(members[np.argsort(points[members] @ (one - other))], 2):
        yield from _leaves(points, half, rng, size)


def _squared_distances(points: Floats) -> Floats:
    gram = points @ points.T
    norms = np.diag(gram)
    return norms[:, None] + norms - 2 * gram


def _joined(groups: Ints, left: Ints, right: Ints) -> Ints:
    """`groups`, with those of each pair of rows merged."""
    groups = groups.copy()
    while (apart := groups[left] != groups[right]).any():
        left, right = left[apart], right[apart]
        ends = groups[left], groups[right]
        np.minimum.at(groups, np.maximum(*ends), np.minimum(*ends))
        while not np.array_equal(groups, roots := groups[groups]):
            groups = roots
    return groups
