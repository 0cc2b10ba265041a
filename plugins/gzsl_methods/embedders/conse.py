"""ConSE: a row's image is the mean of its likeliest seen classes' vectors, by probability."""

from dataclasses import dataclass

import numpy as np

from gzsl_bench.api import Citation, Count, Embedder, Floats
from gzsl_methods.common.classifier import OnSoftmax, log_softmax
from gzsl_methods.common.geometry import unit_rows


@dataclass
class Conse(OnSoftmax, Embedder):
    """Convex combination of semantic embeddings, by a softmax's probabilities."""

    top: Count = 10

    name = "conse"
    display_name = "ConSE"
    citation = Citation(
        title="Zero-Shot Learning by Convex Combination of Semantic Embeddings",
        authors=(
            "Mohammad Norouzi",
            "Tomas Mikolov",
            "Samy Bengio",
            "Yoram Singer",
            "Jonathon Shlens",
            "Andrea Frome",
            "Greg S. Corrado",
            "Jeffrey Dean",
        ),
        venue="ICLR",
        year=2014,
        url="https://arxiv.org/abs/1312.5650",
    )
    checked = "From a description alone."
    search = {"decay": (1e-5, 1e-4, 1e-3), "top": (3, 10, 1000)}

    def score(self, features: Floats, semantics: Floats) -> Floats:
        weights = np.exp(log_softmax(self.logits(features)))
        n_seen = weights.shape[1]
        if self.top < n_seen:
            weights[weights < np.partition(weights, -self.top, axis=1)[:, -self.top, None]] = 0
        vectors = unit_rows(semantics - semantics[:n_seen].mean(axis=0))
        return unit_rows(weights @ vectors[:n_seen]) @ vectors.T
