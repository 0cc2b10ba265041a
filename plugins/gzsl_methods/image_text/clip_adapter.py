"""CLIP-Adapter: a small network moves each row before its cosines are taken.

x′ = r·relu(B·relu(Ax)) + (1 - r)·x, with a hidden layer a quarter as wide as x and no biases.
A and B minimise the cross-entropy of s·cos(x′, t) over the seen classes. The same x′ then meets
every class's vector.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from gzsl_bench.api import Citation, Count, Embedder, Floats, Positive, Share, Size, TrainingSet
from gzsl_methods.common.geometry import unit_rows
from gzsl_methods.image_text.cosines import cosine_spread, cosines, unit_features

_BATCH = 128
_REDUCTION = 4


@dataclass
class ClipAdapter(Embedder):
    """The cosine, after a small residual network that is trained on the seen classes."""

    sharpness: Positive = 3.0
    """s, times the cosines' spread."""
    ratio: Share = 0.6
    """r. The authors' code has 0.2; validation prefers more, on images and on texts."""
    rate: Positive = 1e-3
    epochs: Count = 4

    name = "clip-adapter"
    display_name = "CLIP-Adapter"
    citation = Citation(
        title="CLIP-Adapter: Better Vision-Language Models with Feature Adapters",
        authors=(
            "Peng Gao",
            "Shijie Geng",
            "Renrui Zhang",
            "Teli Ma",
            "Rongyao Fang",
            "Yongfeng Zhang",
            "Hongsheng Li",
            "Yu Qiao",
        ),
        venue="arXiv:2110.04544",
        year=2021,
        url="https://arxiv.org/abs/2110.04544",
        code="https://github.com/gaopengcuhk/CLIP-Adapter",
    )
    checked = "Against the authors' code, as read; it gives no optimiser, so Adam is used."
    needs_shared_space = True
    search = {"sharpness": (1.0, 2.2, 5.0, 11.0), "epochs": (1, 2, 4, 8, 16, 32)}

    def memory(self, size: Size) -> int:
        return 2 * size.transformed_bytes + 8 * size.features**2

    def fit(self, train: TrainingSet) -> Self:
        key = (self.sharpness, self.ratio, self.rate)
        training = train.shared(key, lambda: _Training(self, train))
        if training.epochs > self.epochs:
            training = _Training(self, train)
        self.layers_ = training.layers_after(self.epochs)
        return self

    def score(self, features: Floats, semantics: Floats) -> Floats:
        return cosines(_adapted(unit_rows(features), self.layers_, self.ratio), semantics)


def _adapted(rows: Any, layers: list[Any], ratio: float) -> Any:
    """For arrays and for tensors."""
    moved = rows
    for layer in layers:
        moved = (moved @ layer).clip(min=0)
    return ratio * moved + (1 - ratio) * rows


class _Training:
    """Can be continued, so candidates that differ in their epochs share one run."""

    def __init__(self, method: ClipAdapter, train: TrainingSet) -> None:
        import torch

        from gzsl_methods.neural.optimisers import Adam

        self.rows, self.labels, self.ratio = unit_features(train), train.labels, method.ratio
        vectors = method.sharpness / cosine_spread(train) * unit_rows(train.semantics)
        self.vectors = torch.tensor(vectors.T, dtype=torch.float32)
        self.rng, self.epochs = np.random.default_rng(train.seed), 0
        shape = self.rows.shape[1], max(self.rows.shape[1] // _REDUCTION, 1)
        # As torch starts a linear layer.
        starts = [self.rng.uniform(-1, 1, s) / np.sqrt(s[0]) for s in (shape, shape[::-1])]
        self.layers = [torch.tensor(s, dtype=torch.float32, requires_grad=True) for s in starts]
        self.optimiser = Adam(self.layers, method.rate)

    def layers_after(self, epochs: int) -> list[Floats]:
        import torch
        from torch.nn.functional import cross_entropy, normalize

        orders = (self.rng.permutation(len(self.rows)) for _ in range(epochs - self.epochs))
        n_batches = -(-len(self.rows) // _BATCH)
        for batch in (part for order in orders for part in np.array_split(order, n_batches)):
            adapted = _adapted(torch.from_numpy(self.rows[batch]), self.layers, self.ratio)
            logits = normalize(adapted) @ self.vectors
            self.optimiser.descend(cross_entropy(logits, torch.from_numpy(self.labels[batch])))
        self.epochs = epochs
        return [layer.detach().numpy().copy() for layer in self.layers]
