"""What TransCLIP and StatA share: soft labels for a batch, smoothed over each row's neighbours."""

from typing import Any

import numpy as np

from gzsl_bench.api import Floats, Ints
from gzsl_methods.common.geometry import pick, row_blocks

ROUNDS = 10
"""How often the Gaussians are refitted."""
LEAST_VARIANCE = 1e-8
"""For a column that never varies."""
_SWEEPS = 5
_NEIGHBOURS = 3
_LOWEST_LOG = -50.0

Links = tuple[Ints, Floats]
"""For each row, its nearest rows of the batch and its cosines to them."""


def nearest_links(rows: Floats, batch: Floats) -> Links:
    """A row of the batch is not its own neighbour."""
    is_batch = rows is batch
    count = min(_NEIGHBOURS, len(batch) - 1 if is_batch else len(batch))
    nearest = np.empty((len(rows), count), np.int64)
    weights = np.empty(nearest.shape, np.float32)
    for block in row_blocks(np.arange(len(rows)), len(batch)):
        similarity = rows[block] @ batch.T
        if is_batch:
            similarity[np.arange(len(block)), block] = -np.inf
        # For so few neighbours, repeated maxima are several times as fast as a partition.
        for rank in range(count):
            best = similarity.argmax(axis=1, keepdims=True)
            nearest[block, rank], weights[block, rank] = best[:, 0], pick(similarity, best)[:, 0]
            np.put_along_axis(similarity, best, -np.inf, axis=1)
    return nearest, weights


def link_matrix(links: Links, batch_size: int) -> Any:
    """W/6: a sparse matrix of rows × the batch."""
    from scipy.sparse import csr_array

    nearest, weights = links
    starts = np.arange(len(nearest) + 1) * nearest.shape[1]
    values = weights.ravel() / (2 * _NEIGHBOURS)
    return csr_array((values, nearest.ravel(), starts), shape=(len(nearest), batch_size))


def softmax(logits: Floats) -> Floats:
    # The floor keeps every class some weight, and keeps out subnormal numbers, which are slow.
    shares = logits - logits.max(axis=1, keepdims=True)
    np.exp(np.maximum(shares, _LOWEST_LOG, out=shares), out=shares)
    shares /= shares.sum(axis=1, keepdims=True)
    return shares


def smoothed(own: Floats, graph: Any, shares: Floats) -> tuple[Floats, Floats]:
    """The logits and soft labels after five sweeps of q ← softmax(own + graph·q)."""
    for _ in range(_SWEEPS):
        logits = graph @ shares
        logits += own
        shares = softmax(logits)
    return logits, shares
