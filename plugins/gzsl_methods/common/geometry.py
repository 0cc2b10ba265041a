"""Class means, distances and rankings."""

from collections.abc import Iterator

import numpy as np

from gzsl_bench.api import Floats, Ints

TOP_CLASSES = 5
LARGE_CELLS = 10**7
"""Past this many rows × classes, the costliest methods fix settings instead of tuning them."""
_BLOCK_CELLS = 2**23


def class_means(features: Floats, labels: Ints) -> Floats:
    from scipy.sparse import csr_array

    counts = np.bincount(labels)
    weights = (1 / counts[labels]).astype(features.dtype)
    return csr_array((weights, (labels, np.arange(len(labels))))) @ features


def squared_norms(rows: Floats) -> Floats:
    return np.einsum("ij,ij->i", rows, rows)


def unit_rows(rows: Floats) -> Floats:
    return rows / np.maximum(np.sqrt(squared_norms(rows)), 1e-12)[:, None]


def squared_distances(rows: Floats, others: Floats) -> Floats:
    distances = rows @ others.T
    distances *= -2
    distances += squared_norms(rows)[:, None]
    distances += squared_norms(others)
    return np.maximum(distances, 0, out=distances)


def distance_scores(rows: Floats, prototypes: Floats) -> Floats:
    """-log(d²), on which an additive offset is a multiplier of the squared distance."""
    return -np.log(squared_distances(rows, prototypes.astype(rows.dtype)) + 1e-12)


def row_blocks(rows: np.ndarray, width: int) -> Iterator[np.ndarray]:
    """Blocks of `rows` small enough to make `width` numbers for each."""
    size = max(_BLOCK_CELLS // width, 1)
    for start in range(0, len(rows), size):
        yield rows[start : start + size]


def top_classes(scores: Floats) -> Ints:
    """Each row's few best columns, best first."""
    count = min(TOP_CLASSES, scores.shape[1])
    top = np.argpartition(-scores, count - 1, axis=1)[:, :count]
    return pick(top, np.argsort(-pick(scores, top), axis=1, kind="stable"))


def pick(matrix: np.ndarray, columns: Ints) -> np.ndarray:
    return np.take_along_axis(matrix, columns, axis=1)


def second_moment(rows: Floats) -> Floats:
    """XᵀX in double precision, without a double-precision copy of X."""
    total = np.zeros((rows.shape[1], rows.shape[1]))
    for block in row_blocks(rows, rows.shape[1]):
        exact = block.astype(np.float64)
        total += exact.T @ exact
    return total
