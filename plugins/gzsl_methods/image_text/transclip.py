"""TransCLIP: a Gaussian mixture of the batch, held to the untrained cosine and to the neighbours.

With p = softmax(s·cosines), the log-likelihoods ℓ of Gaussians that share a diagonal variance, and
W linking each row to its three nearest, the soft labels are  q ∝ p^λ·exp(gℓ + (W + Wᵀ)q/6).  They
alternate with the Gaussians. The training rows join that fit, with weight 50γ against the batch's
1, and each gives its label to its three nearest rows of the batch.

The authors' code has training rows for every class or for none. Here a seen class starts as in the
first case, at its mean, and an unseen one as in the second, at its eight likeliest rows.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from gzsl_bench.api import Citation, Embedder, Floats, NonNegative, Positive, Size, TrainingSet
from gzsl_methods.common.geometry import class_means, pick, squared_norms, unit_rows
from gzsl_methods.image_text.assignments import (
    LEAST_VARIANCE,
    ROUNDS,
    Links,
    link_matrix,
    nearest_links,
    smoothed,
    softmax,
)
from gzsl_methods.image_text.cosines import cosine_spread, cosines, unit_features
from gzsl_methods.image_text.last_batch import LastBatch

_STARTING_ROWS = 8


@dataclass
class Transclip(Embedder):
    """Clusters the batch around the untrained cosine's labels and the training rows."""

    sharpness: Positive = 3.0
    """s, times the cosines' spread."""
    prior: NonNegative = 0.5
    """λ. With s, it sets the scale of the cosines. At 0 they only give the starting labels."""
    gaussian: Positive = 0.02
    """g."""
    supervision: NonNegative = 0.02
    """γ. At 0 the training rows take no part: the authors' zero-shot form."""

    name = "transclip"
    display_name = "TransCLIP"
    citation = Citation(
        title="Boosting Vision-Language Models with Transduction",
        authors=("Maxime Zanella", "Benoît Gérin", "Ismail Ben Ayed"),
        venue="NeurIPS",
        year=2024,
        url="https://arxiv.org/abs/2406.01837",
        code="https://github.com/MaxZanella/transduction-for-vlms",
    )
    checked = "Against the authors' code, run on the same features."
    needs_shared_space = True
    transductive = True
    search = {
        "prior": (0.0, 0.02, 0.15, 0.6, 2.0),
        "gaussian": (0.01, 0.025, 0.06),
        "supervision": (0.01, 1.0),
    }

    def memory(self, size: Size) -> int:
        return 2 * size.transformed_bytes

    def fit(self, train: TrainingSet) -> Self:
        rows = self.rows_ = unit_features(train)
        self.labels_, self.spread_ = train.labels, cosine_spread(train)
        self.means_, self.squares_, self.last_batch_ = train.shared(
            "moments",
            lambda: (class_means(rows, train.labels), squared_norms(rows.T), LastBatch()),
        )
        return self

    def _links(self, batch: Floats) -> tuple[Links, Floats]:
        """The batch's own links, and the labels that the training rows give its rows."""
        from scipy.sparse import eye_array

        one_hot = eye_array(len(self.means_), dtype=np.float32, format="csr")[self.labels_]
        given = link_matrix(nearest_links(self.rows_, batch), len(batch)).T @ one_hot
        return nearest_links(batch, batch), given.toarray()

    def score(self, features: Floats, semantics: Floats) -> Floats:
        batch, n_seen = unit_rows(features), len(self.means_)
        links, given = self.last_batch_.result(batch, lambda: self._links(batch))
        graph = link_matrix(links, len(batch))
        graph = graph + graph.T

        logits: Floats = (
            self.sharpness / self.spread_ * cosines(batch, semantics).astype(np.float32)
        )
        shares, fixed = softmax(logits), self.prior * logits
        means = _likeliest_means(batch, shares)
        variance: Floats = np.full(batch.shape[1], 1 / batch.shape[1], np.float32)
        if self.supervision:
            means[:n_seen] = unit_rows(self.means_)
            fixed[:, :n_seen] += given

        # What one training row weighs, against one row of the batch.
        weight = 50 * self.supervision * len(batch) / len(self.rows_)
        labelled = weight * np.bincount(self.labels_).astype(np.float32)
        squares = squared_norms(batch.T) + weight * self.squares_
        for _ in range(ROUNDS + 1):
            scaled = self.gaussian * means / variance
            own = batch @ scaled.T + fixed - np.einsum("ij,ij->i", scaled, means) / 2
            logits, shares = smoothed(own, graph, shares)
            sums, counts = shares.T @ batch, shares.sum(axis=0)
            sums[:n_seen] += labelled[:, None] * self.means_
            counts[:n_seen] += labelled
            means = unit_rows(sums / counts[:, None])
            scatter = squares - 2 * (sums * means).sum(axis=0) + counts @ np.square(means)
            variance = np.maximum(scatter / counts.sum(), LEAST_VARIANCE)
        return logits - logits.max(axis=1, keepdims=True)


def _likeliest_means(batch: Floats, shares: Floats) -> Floats:
    count = min(_STARTING_ROWS, len(batch))
    likeliest = np.argpartition(shares.T, -count, axis=1)[:, -count:]
    weights = pick(shares.T, likeliest)
    weights /= weights.sum(axis=1, keepdims=True)
    return unit_rows(np.einsum("cr,crf->cf", weights, batch[likeliest]))
