"""StatA: a Gaussian mixture of the batch, each Gaussian anchored to its class's vector.

With p = softmax(s·cosines), the log-likelihoods ℓ of diagonal Gaussians, and W linking each row to
its three nearest, the soft labels are  q ∝ p·exp(gℓ + h(W + Wᵀ)q/6).  They alternate with the
Gaussians. A class that holds n rows takes the share b = n/(n + α) of its mean and variance from
them, and the rest from its anchor: its vector t, and the batch's variance about the vectors.
So a class that the batch lacks stays where it began. The training rows only set the scale.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from gzsl_bench.api import Citation, Embedder, Floats, NonNegative, Positive, Size, TrainingSet
from gzsl_methods.common.geometry import unit_rows
from gzsl_methods.image_text.assignments import (
    LEAST_VARIANCE,
    ROUNDS,
    link_matrix,
    nearest_links,
    smoothed,
    softmax,
)
from gzsl_methods.image_text.cosines import cosine_spread
from gzsl_methods.image_text.last_batch import LastBatch


@dataclass
class Stata(Embedder):
    """Clusters the batch, with each cluster anchored to its class's vector."""

    sharpness: Positive = 3.0
    """s, times the cosines' spread."""
    gaussian: Positive = 0.02
    """g."""
    smoothing: NonNegative = 2.0
    """h."""
    anchor: Positive = 1.0
    """α: how many rows an anchor is worth."""

    name = "stata"
    display_name = "StatA"
    citation = Citation(
        title="Realistic Test-Time Adaptation of Vision-Language Models",
        authors=(
            "Maxime Zanella",
            "Clément Fuchs",
            "Christophe De Vleeschouwer",
            "Ismail Ben Ayed",
        ),
        venue="CVPR",
        year=2025,
        url="https://arxiv.org/abs/2501.03729",
        code="https://github.com/MaxZanella/StatA",
    )
    checked = "Against the authors' code, run on the same features."
    needs_shared_space = True
    transductive = True
    search = {
        "sharpness": (1.5, 4.0, 10.0),
        "gaussian": (0.001, 0.004, 0.015, 0.06, 0.2),
        "anchor": (0.05, 1.0),
    }

    def memory(self, size: Size) -> int:
        return 0

    def fit(self, train: TrainingSet) -> Self:
        self.spread_, self.last_batch_ = cosine_spread(train), train.shared("links", LastBatch)
        return self

    def score(self, features: Floats, semantics: Floats) -> Floats:
        batch, vectors = unit_rows(features), unit_rows(semantics).astype(np.float32)
        links = self.last_batch_.result(batch, lambda: nearest_links(batch, batch))
        graph = self.smoothing * link_matrix(links, len(batch))
        graph = graph + graph.T

        # Both the likelihoods and the moments are then one product with this matrix.
        powers = np.hstack([batch, np.square(batch)])
        prior = self.sharpness / self.spread_ * batch @ vectors.T
        shares = softmax(prior)
        first, second = _moments(powers, shares)
        anchor_variance = shares.mean(axis=0) @ _variances(first, second, vectors)
        means: Floats = vectors
        variances = np.broadcast_to(anchor_variance, vectors.shape)
        for _ in range(ROUNDS + 1):
            own = prior + self.gaussian * _log_likelihoods(powers, means, variances)
            logits, shares = smoothed(own, graph, shares)
            counts = np.bincount(shares.argmax(axis=1), minlength=len(vectors)).astype(np.float32)
            trust = (counts / (counts + self.anchor))[:, None]
            first, second = _moments(powers, shares)
            means = unit_rows(trust * unit_rows(first) + (1 - trust) * vectors)
            anchored = anchor_variance + np.square(vectors - means)
            variances = trust * _variances(first, second, means) + (1 - trust) * anchored
        return logits - logits.max(axis=1, keepdims=True)


def _moments(powers: Floats, shares: Floats) -> list[Floats]:
    """Each class's mean row and mean squared row."""
    return np.hsplit(shares.T @ powers / shares.sum(axis=0)[:, None], 2)


def _variances(first: Floats, second: Floats, means: Floats) -> Floats:
    return np.maximum(second - 2 * first * means + np.square(means), LEAST_VARIANCE)


def _log_likelihoods(powers: Floats, means: Floats, variances: Floats) -> Floats:
    weights = np.hstack([means / variances, -0.5 / variances])
    return powers @ weights.T - (np.square(means) / variances + np.log(variances)).sum(axis=1) / 2
