"""A linear softmax classifier, trained by Adam."""

from dataclasses import dataclass

import numpy as np
import torch

from gzsl_bench.api import Floats, Ints
from gzsl_methods.common.geometry import squared_norms
from gzsl_methods.neural.products import product
from gzsl_methods.neural.training import adam, as_array, batches, seeded, tensor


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
        importance = (len(rows) * shares / counts)[targets]
    weights = rows.new_zeros(len(counts), rows.shape[1])
    bias = rows.new_zeros(len(counts))
    if start is not None:
        weights += tensor(start, device)
    optimiser = adam([weights], rate, betas=(momentum, 0.999), weight_decay=decay)
    if start is None:
        optimiser.add_param_group({"params": [bias], "weight_decay": 0.0})
    with seeded(seed):
        for epoch in range(epochs):
            for group in optimiser.param_groups:
                group["lr"] = rate * (1 - anneal * epoch / epochs)
            for chosen in batches(rows, batch):
                inputs = rows.index_select(0, chosen)
                error = logit_gradient(product(inputs, weights.T, bias), targets[chosen])
                if importance is not None:
                    error *= importance[chosen, None]
                weights.grad = product(error.T, inputs)
                bias.grad = error.sum(0)
                optimiser.step()
    return Softmax(as_array(weights), as_array(bias))


def logit_gradient(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """The gradient of the mean cross-entropy with respect to the logits."""
    # The floor keeps probabilities out of the denormal range, where arithmetic is very slow.
    error = logits.softmax(1).clamp_min_(1e-12)
    error[torch.arange(len(targets), device=targets.device), targets] -= 1
    return error.div_(len(targets))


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
