"""Cosines in a shared space: their scale, and a kernel on them."""

import numpy as np

from gzsl_bench.api import Floats, TrainingSet
from gzsl_methods.common.geometry import row_blocks, unit_rows


def cosines(features: Floats, semantics: Floats) -> Floats:
    return unit_rows(features) @ unit_rows(semantics).T


def unit_features(train: TrainingSet) -> Floats:
    return train.shared("unit rows", lambda: train.transformed(unit_rows))


def cosine_spread(train: TrainingSet) -> float:
    """σ: the mean standard deviation of a training row's cosines to the training classes.

    It is about 0.03 for SigLIP and 0.1 for MiniLM. Settings in units of σ suit both.
    """

    def compute() -> float:
        blocks = row_blocks(train.features, max(train.semantics.shape))
        spreads = [cosines(block, train.semantics).std(axis=1) for block in blocks]
        return float(np.concatenate(spreads).mean()) or 1.0

    return train.shared("cosine spread", compute)


def kernel(rows: Floats, others: Floats, beta: float) -> Floats:
    """exp(-β(1 - a·b)), for rows of unit length."""
    # Scaled afterwards, since BLAS does half the work if the rows are the others.
    values = rows @ others.T
    values -= 1
    values *= beta
    return np.exp(values, out=values)


def kernel_sums(rows: Floats, others: Floats, beta: float, weights: Floats) -> Floats:
    """`kernel(rows, others, beta) @ weights`, without holding the whole kernel."""
    blocks = row_blocks(rows, len(others))
    return np.concatenate([kernel(block, others, beta) @ weights for block in blocks])
