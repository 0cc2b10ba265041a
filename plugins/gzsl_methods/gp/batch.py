"""Clusters an unlabelled batch around the inductive model's labels."""

from typing import Any

import numpy as np

from gzsl_bench.api import Floats
from gzsl_methods.common.geometry import row_blocks, squared_norms

_STEPS = 6
_SWEEPS = 2
_NEIGHBOURS = 5
_GRAPH_WEIGHT = 2.0
_CANDIDATE_NEIGHBOURS = 8192
_TRUSTED_ROWS = 3.0
_COUNTED = 0.4
"""The share of the old prototypes' cosines that the inductive logits already hold."""
_SOFTENING = 0.7
"""The inverse temperature of the soft labels."""
_LOW_ODDS = 0.25


def _neighbour_graph(points: Floats) -> Any:
    """Symmetric and sparse, with rows that sum to about 1. A large batch is searched in part."""
    from scipy.sparse import csr_array

    rows, stride = np.arange(len(points)), -(-len(points) // _CANDIDATE_NEIGHBOURS)
    candidates = np.ascontiguousarray(points[::stride])
    nearest = np.empty((len(points), min(_NEIGHBOURS, len(candidates) - 1)), np.int64)
    for block in row_blocks(rows, len(candidates)):
        cosines, own = points[block] @ candidates.T, block[block % stride == 0]
        cosines[own - block[0], own // stride] = -np.inf
        for rank in range(nearest.shape[1]):
            best = cosines.argmax(axis=1)
            nearest[block, rank], cosines[block - block[0], best] = stride * best, -np.inf
    weights = np.full(nearest.size, 0.5 / _NEIGHBOURS, np.float32)
    links = csr_array((weights, (rows.repeat(nearest.shape[1]), nearest.ravel())), (len(rows),) * 2)
    return links + links.T


def adapted(
    inductive: Floats, points: Floats, prototypes: Floats, n_seen: int, strength: float
) -> Floats:
    """New logits. `points` and `prototypes` have unit length, and only unseen prototypes move."""
    before = points @ prototypes.T
    counted, of_seen = _COUNTED * before[:, n_seen:], (1 - _COUNTED) * before[:, :n_seen]
    nearest_seen = of_seen.max(axis=1, keepdims=True)
    own = inductive.copy()
    own[:, :n_seen] += strength * (of_seen - nearest_seen)
    # With few rows a class, a row's neighbours are of other classes.
    weight = _GRAPH_WEIGHT * min(len(points) / len(prototypes) / _NEIGHBOURS, 1)
    graph = np.float32(weight) * _neighbour_graph(points)
    shares = _softmax(inductive)
    for _ in range(_STEPS):
        unseen = shares[:, n_seen:]
        gain = _cosines_to_others(points, unseen, prototypes[n_seen:]) - counted - nearest_seen
        # A class that attracts no other rows keeps its odds against the nearest seen one.
        sizes = unseen.sum(axis=0)
        gain *= (sizes - unseen) / (sizes - unseen + _TRUSTED_ROWS)
        own[:, n_seen:] = inductive[:, n_seen:] + strength * gain + _caution(sizes, len(points))
        for _ in range(_SWEEPS):
            logits = own + graph @ shares
            shares = _softmax(_SOFTENING * logits)
    return logits


def _caution(sizes: Floats, rows: int) -> Floats:
    """What each unseen class loses, given how many rows they all attract."""
    # A class with more rows gets a better prototype, which would attract yet more.
    greed = np.log((sizes + 1) / (sizes.mean() + 1))
    # In a mostly seen batch, more of the rows that look unseen are false alarms.
    odds = (sizes.sum() + 1) / (rows - sizes.sum() + 1)
    return (np.minimum(np.log(odds / _LOW_ODDS), 0) - greed) / _SOFTENING


def _softmax(logits: Floats) -> Floats:
    # The floor keeps out subnormal numbers, which are slow.
    shares = np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), -30))
    return shares / shares.sum(axis=1, keepdims=True)


def _cosines_to_others(points: Floats, shares: Floats, prior: Floats) -> Floats:
    """To each re-estimated prototype, less the row's own pull. The prior counts as one row."""
    sums = shares.T @ points + prior
    dots = points @ sums.T
    lengths = np.sqrt(np.maximum(squared_norms(sums) - 2 * shares * dots + shares**2, 1e-12))
    return (dots - shares) / lengths
