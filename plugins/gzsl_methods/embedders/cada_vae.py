"""CADA-VAE: one VAE for rows and one for class vectors, aligned in a shared latent space.

Both encoders give a Gaussian code, and each decoder reads the codes of both. The loss is

    L1 error from the own code + γ · L1 error from the other's code + β · KL + δ · W₂

where W₂ is the Wasserstein distance between a row's Gaussian and its class's. β, γ and δ rise as
in the authors' schedule, compressed to `epochs`. A softmax is then trained on codes of the seen
rows and of the unseen classes' vectors.
"""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from gzsl_bench.api import Citation, Count, Floats, Ints, Positive, TrainingSet
from gzsl_methods.common.scaling import Scaler, fitted_scaler
from gzsl_methods.neural.generative import UNSEEN_WEIGHTS, Synthesis, Synthesizing, ViewedSoftmax

if TYPE_CHECKING:
    from torch import Tensor, nn

    from gzsl_methods.neural.vae import Gaussian

# The start and end of each ramp, as shares of training, and its final weight: β, γ and δ.
_RAMPS = ((0.0, 0.93, 0.25), (0.21, 0.75, 2.37), (0.06, 0.22, 8.13))
_MIN_WIDTH = 384
"""A narrower row's error is scaled up to this many features, or the alignment would drown it."""
_STEPS_PER_EPOCH = (20, 120)
"""Batches shrink or grow so that an epoch has a number of steps in this range."""


@dataclass(frozen=True)
class CodeMeans:
    """The mean of each row's code."""

    scaler: Scaler
    encoder: nn.Module

    def __call__(self, features: Floats) -> Floats:
        from gzsl_methods.neural.training import apply

        return np.split(apply(self.encoder, self.scaler(features)), 2, axis=1)[0]


def _sample(code: Gaussian) -> Tensor:
    """As the authors do: one number a row moves the whole code, scaled by the variance."""
    import torch

    return code.mean + code.deviation.square() * torch.randn_like(code.mean[:, :1])


@dataclass
class CadaVae(Synthesizing):
    """CADA-VAE: cross- and distribution-aligned variational autoencoders."""

    semantic_gain: Positive = 1.0
    rows_per_class: Count = 200
    """How many codes the softmax learns from, for every class."""
    hidden: Count = 512
    latent: Count = 64
    batch: Count = 64
    rate: Positive = 1e-3
    epochs: Count = 6

    name = "cada-vae"
    version = 2
    display_name = "CADA-VAE"
    citation = Citation(
        title="Generalized Zero- and Few-Shot Learning via Aligned Variational Autoencoders",
        authors=(
            "Edgar Schönfeld",
            "Sayna Ebrahimi",
            "Samarth Sinha",
            "Trevor Darrell",
            "Zeynep Akata",
        ),
        venue="CVPR",
        year=2019,
        url="https://arxiv.org/abs/1812.01784",
        code="https://github.com/edgarschnfld/CADA-VAE-PyTorch",
    )
    checked = "Against its authors' code, as read."
    search = {"epochs": (6, 16), "unseen_weight": UNSEEN_WEIGHTS}

    def synthesis(self, train: TrainingSet) -> Synthesis:
        import torch

        from gzsl_methods.neural.softmax import fit_balanced_softmax
        from gzsl_methods.neural.training import as_array, tensor
        from gzsl_methods.neural.vae import Gaussian

        # Centring the min-max-scaled rows makes training several times shorter.
        mean = train.features.mean(axis=0, dtype=np.float64).astype(np.float32)
        scaler = replace(fitted_scaler(train, "minmax"), shift=mean)
        rows = tensor(train.transformed(scaler), train.device)
        vectors = self.class_vectors(train)
        parts = self._trained(train, rows, vectors[: train.n_classes])

        seen = _balanced_rows(train, self.rows_per_class)
        made = self.unseen_labels(train)
        of_rows = torch.cat([parts["row_encoder"](block) for block in rows.split(4096)])
        of_vectors = parts["vector_encoder"](vectors)
        encoded = of_rows[tensor(seen, train.device)], of_vectors[tensor(made, train.device)]
        codes = _sample(Gaussian.of(torch.cat(encoded)))
        softmax = fit_balanced_softmax(
            as_array(codes),
            np.concatenate([train.labels[seen], made]),
            # The authors draw twice as many codes of an unseen class.
            np.where(np.arange(len(vectors)) < train.n_classes, 1.0, 2.0),
            epochs=10,
            decay=1e-6,
            seed=train.seed,
            device=train.device,
        )
        decoded = scaler.undo(as_array(parts["row_decoder"](codes[len(seen) :])))
        return Synthesis(decoded, ViewedSoftmax(CodeMeans(scaler, parts["row_encoder"]), softmax))

    def _trained(self, train: TrainingSet, rows: Tensor, semantics: Tensor) -> nn.ModuleDict:
        from torch import nn

        from gzsl_methods.neural import training
        from gzsl_methods.neural.optimisers import Adam

        parts = nn.ModuleDict()
        for side, width in (("row", rows.shape[1]), ("vector", semantics.shape[1])):
            parts[f"{side}_encoder"] = training.mlp(width, self.hidden, 2 * self.latent)
            parts[f"{side}_decoder"] = training.mlp(self.latent, self.hidden, width)
        for layer in parts.modules():
            if isinstance(layer, nn.Linear):
                nn.init.xavier_uniform_(layer.weight, gain=0.5)
                nn.init.zeros_(layer.bias)
        optimiser = Adam(parts.to(train.device).parameters(), self.rate)
        labels = training.tensor(train.labels, train.device)
        steps = int(np.clip(len(rows) / self.batch, *_STEPS_PER_EPOCH))

        def run_epoch(epoch: int) -> None:
            done = (epoch + 0.5) / self.epochs
            optimiser.rate = self.rate * min(2 * (1 - done), 1)
            weights = [float(np.interp(done, ramp[:2], (0, ramp[2]))) for ramp in _RAMPS]
            for chosen in training.batches(rows, -(-len(rows) // steps)):
                loss = _loss(parts, rows[chosen], semantics[labels[chosen]], *weights)
                optimiser.descend(loss)

        settings = training.settings_of(self, but=self.classifier_settings)
        state: training.State = {"parts": parts, "optimiser": optimiser}
        training.run_epochs(train, settings, self.epochs, state, run_epoch)
        return parts.requires_grad_(False)


def _balanced_rows(train: TrainingSet, count: int) -> Ints:
    """`count` rows of each class, which repeat if it has fewer."""
    order = np.random.default_rng(train.seed).permutation(len(train.labels))
    labels = train.labels[order]
    return np.concatenate([np.resize(order[labels == c], count) for c in range(train.n_classes)])


def _loss(
    parts: nn.ModuleDict,
    rows: Tensor,
    vectors: Tensor,
    beta: float,
    gamma: float,
    delta: float,
) -> Tensor:
    import torch

    from gzsl_methods.neural.vae import Gaussian

    of_row = Gaussian.of(parts["row_encoder"](rows))
    of_vector = Gaussian.of(parts["vector_encoder"](vectors))
    codes = torch.stack([_sample(of_row), _sample(of_vector)])
    row_errors = (parts["row_decoder"](codes) - rows).abs().sum(dim=2).mean(dim=1)
    vector_errors = (parts["vector_decoder"](codes) - vectors).abs().sum(dim=2).mean(dim=1)
    own, crossed = row_errors * max(_MIN_WIDTH / rows.shape[1], 1) + vector_errors.flip(0)
    divergence = of_row.divergence() + of_vector.divergence()
    return own + gamma * crossed + beta * divergence + delta * of_row.distance(of_vector)
