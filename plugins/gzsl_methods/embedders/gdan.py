"""GDAN: a conditional VAE, a regressor R from rows to class vectors, and one discriminator of both.

The discriminator D(x, a) learns by least squares to give 1 to real pairs. It gives 0 to a
reconstruction x̂ with its class vector, to a row with another class's vector, and, at weight θ, to
(x, R(x)). With mse the mean squared error, the VAE and the regressor minimise

    ρ ½‖x̂ - x‖² + KL + (D(x̂, a) - 1)²
    + θ [mse(R(x̂), a) + mse(G(code, R(x)), x) + mse(R(x), a) + (D(x, R(x)) - 1)²]

The paper labels a row by its nearest neighbour among the real and the made rows.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np

from gzsl_bench.api import Citation, Count, Floats, Ints, NonNegative, Positive, TrainingSet
from gzsl_methods.common.geometry import row_blocks, squared_distances
from gzsl_methods.common.scaling import Scaler, fitted_scaler
from gzsl_methods.neural.adversarial import SoftmaxGan
from gzsl_methods.neural.generative import Classifier

if TYPE_CHECKING:
    from torch import Tensor, nn

    from gzsl_methods.neural.game import Game, Minibatch
    from gzsl_methods.neural.gan import Generator
    from gzsl_methods.neural.optimisers import Optimiser

_SHARPNESS = 10.0
"""Gives the nearest neighbour's scores about the scale of a softmax's logits."""


@dataclass(frozen=True)
class NearestRow:
    """Scores each class by -log of the squared distance to its nearest row."""

    scaler: Scaler
    rows: Floats
    """Scaled, and sorted by class."""
    starts: Ints
    """Where each class's rows start."""

    def logits(self, features: Floats) -> Floats:
        nearest = [
            np.minimum.reduceat(squared_distances(block, self.rows), self.starts, axis=1)
            for block in row_blocks(self.scaler(features), len(self.rows))
        ]
        return -_SHARPNESS * np.log(np.concatenate(nearest) + 1e-12)


@dataclass
class Gdan(SoftmaxGan):
    """GDAN: rows made by a VAE that is trained against a discriminator, beside a regressor."""

    classifier: Literal["balanced", "published"] = "balanced"
    """`published` is the nearest neighbour."""
    semantic_gain: Positive = 4.0
    critic_steps: Count = 1
    rate: Positive = 2e-3
    dual_loss: NonNegative = 0.1
    """θ."""
    reconstruction: Positive = 20.0
    """ρ. It is 1 in the paper, whose rows are not scaled down to [0, 1]."""

    name = "gdan"
    display_name = "GDAN"
    citation = Citation(
        title="Generative Dual Adversarial Network for Generalized Zero-Shot Learning",
        authors=("He Huang", "Changhu Wang", "Philip S. Yu", "Chang-Dong Wang"),
        venue="CVPR",
        year=2019,
        url="https://arxiv.org/abs/1811.04857",
        code="https://github.com/stevehuanghe/GDAN",
    )
    checked = "Against its authors' code, as read."
    search = {**SoftmaxGan.search, "epochs": (3, 7, 12)}

    def build_partners(self, width: int, semantic: int) -> dict[str, nn.Module]:
        from gzsl_methods.neural.gan import two_layers

        return {
            "encoder": two_layers(width, self.hidden, 2 * (self.noise or semantic)),
            "regressor": two_layers(width, self.hidden, semantic),
        }

    def build_critic(self, centre: Tensor, semantic: int) -> nn.Module:
        from gzsl_methods.neural.gan import Discriminator

        return Discriminator(centre, semantic, self.hidden)

    def train_critic(self, game: Game, optimiser: Optimiser) -> Minibatch:
        import torch

        from gzsl_methods.neural.vae import Gaussian

        n_classes = len(game.semantics)
        for _ in range(self.critic_steps):
            batch = game.draw(self.batch)
            with torch.no_grad():
                centred = batch.rows - game.critic.centre
                code = Gaussian.of(game.partners["encoder"](centred)).sample()
                rebuilt = game.generator(batch.vectors, code)
                regressed = game.partners["regressor"](centred)
            others = (batch.labels + torch.randint_like(batch.labels, 1, n_classes)) % n_classes
            vectors = torch.stack([batch.vectors, game.semantics[others], regressed])
            real, mismatched, dual = game.critic(batch.rows, vectors)
            fake = game.critic(rebuilt, batch.vectors)
            errors = (real - 1) ** 2 + fake**2 + mismatched**2 + self.dual_loss * dual**2
            optimiser.descend(errors.mean())
        return batch

    def generator_loss(self, game: Game, batch: Minibatch) -> Tensor:
        import torch
        from torch.nn.functional import mse_loss

        from gzsl_methods.neural.vae import Gaussian

        rows, vectors, regressor = batch.rows, batch.vectors, game.partners["regressor"]
        centre = game.critic.centre
        code = Gaussian.of(game.partners["encoder"](rows - centre))
        regressed = regressor(rows - centre)
        noise = torch.cat([code.sample(), code.sample()])
        rebuilt, cycled = game.generator(torch.cat([vectors, regressed]), noise).chunk(2)
        game.critic.requires_grad_(False)
        fooling, dual_fooling = (
            (game.critic(*pair) - 1).square().mean()
            for pair in ((rebuilt, vectors), (rows, regressed))
        )
        game.critic.requires_grad_(True)
        error = (rebuilt - rows).square().sum(dim=1).mean() / 2
        cycle = mse_loss(regressor(rebuilt - centre), vectors) + mse_loss(cycled, rows)
        dual = cycle + mse_loss(regressed, vectors) + dual_fooling
        return self.reconstruction * error + code.divergence() + fooling + self.dual_loss * dual

    def fit_classifier(self, train: TrainingSet, made: Floats, generator: Generator) -> Classifier:
        if self.classifier == "balanced":
            return super().fit_classifier(train, made, generator)
        scaler, (rows, labels) = fitted_scaler(train, "centred"), self.with_real_rows(train, made)
        order = np.argsort(labels, kind="stable")
        starts = np.searchsorted(labels[order], np.arange(labels.max() + 1))
        return NearestRow(scaler, scaler(rows[order]), starts)
