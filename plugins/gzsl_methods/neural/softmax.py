"""A linear softmax classifier, trained by Adam."""

from dataclasses import dataclass

import numpy as np
import torch

from gzsl_bench.api import Floats, Ints
from gzsl_methods.common.geometry import squared_norms
from gzsl_methods.neural.optimisers import Adam
from gzsl_methods.neural.products import product
from gzsl_methods.neural.training import as_array, batches, seeded, tensor


@dataclass(frozen=True)
class Softmax:
    weights: Floats
    """Classes × features."""
    bias: Floats

    def logits(self, rows: Floats) -> Floats:
        return rows @ self.weights.T + self.bias


def fit_softmax(
    features: Floats,
    labels: Ints,
    *,
    epochs: int,
    rate: float,
    batch: int,
    seed: int,
    device: str,
    decay: float = 0.0,
    momentum: float = 0.9,
    class_weights: Floats | None = None,
    anneal: bool = False,
    start: Floats | None = None,
) -> Softmax:
    """`class_weights` is each class's total weight in the loss; `anneal` lowers the rate to zero.

    From given `start` weights, the classifier stays a plain inner product, without a bias.
    """
    rows, targets = tensor(features, device), tensor(labels, device)
    counts = torch.bincount(targets)
    importance = None
    if class_weights is not None:
        shares = tensor(class_weights / class_weights.sum(), device)
        importance = (len(rows) * shares / counts)[targets, None]
    weights = rows.new_zeros(len(counts), rows.shape[1])
    bias = rows.new_zeros(len(counts))
    if start is not None:
        weights += tensor(start, device)
    optimisers = [Adam([weights], rate, decay, (momentum, 0.999))]
    if start is None:
        optimisers.append(Adam([bias], rate, 0.0, (momentum, 0.999)))
    with seeded(seed):
        for epoch in range(epochs):
            for chosen in batches(rows, batch):
                inputs, own = rows.index_select(0, chosen), targets.index_select(0, chosen)
                error = _logit_gradient(product(inputs, weights.T, bias), own)
                if importance is not None:
                    error *= importance.index_select(0, chosen)
                weights.grad, bias.grad = product(error.T, inputs), error.sum(0)
                for optimiser in optimisers:
                    optimiser.rate = rate * (1 - anneal * epoch / epochs)
                    optimiser.step()
    return Softmax(as_array(weights), as_array(bias))


def _logit_gradient(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """The gradient of the mean cross-entropy with respect to the logits."""
    # The floor keeps probabilities out of the denormal range, where arithmetic is very slow.
    error = logits.softmax(1).clamp_min_(1e-12)
    error.scatter_(1, targets.unsqueeze(1), -1.0, reduce="add")
    return error.div_(targets.numel())


def fit_balanced_softmax(
    rows: Floats,
    labels: Ints,
    class_weights: Floats,
    *,
    epochs: int,
    decay: float,
    seed: int,
    device: str,
) -> Softmax:
    """With a rate and a penalty that suit rows of any norm."""
    norm = float(np.sqrt(squared_norms(rows).mean())) or 1.0
    return fit_softmax(
        rows,
        labels,
        epochs=epochs,
        rate=3 / (norm * np.sqrt(rows.shape[1])),
        batch=int(np.clip(len(rows) // 16, 8, max(256, len(rows) // 128))),
        decay=decay * norm**2,
        class_weights=class_weights,
        anneal=True,
        seed=seed,
        device=device,
    )
