"""ZLA, zero-shot logit adjustment: a final classifier that allows for how poor made rows are.

A Wasserstein GAN makes a few rows for each unseen class. An MLP P then turns each class vector
into a prototype, and the logits are l_c = cos(x, P(a_c)) / τ. Training minimises the cross-entropy
of l_c + log π_c on real and made rows, and prediction uses l_c alone. The prior π_c is the class's
number of rows, times ρ for a seen class.

The paper's setting is the ratio of the seen classes' total prior to the unseen ones', which is
ρ · real rows / made rows. We tune ρ, since it keeps its meaning when the final fit has more rows.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from gzsl_bench.api import Citation, Count, Floats, Ints, Positive, TrainingSet
from gzsl_methods.common.scaling import fitted_scaler
from gzsl_methods.neural.adversarial import BETAS, OnGan
from gzsl_methods.neural.generative import Classifier, ViewedSoftmax

if TYPE_CHECKING:
    from torch import Tensor

    from gzsl_methods.neural.game import Game, Minibatch
    from gzsl_methods.neural.gan import Generator

_HIDDEN, _RATE, _DECAY, _BATCH = 512, 3e-4, 1e-4, 256


@dataclass
class Zla(OnGan):
    """ZLA: prototypes trained on real and GAN-made rows, with logits adjusted by a prior."""

    rows_per_class: Count = 30
    seen_weight: Positive = 3.0
    """ρ."""
    temperature: Positive = 0.04
    """τ."""
    prototype_steps: Count = 200

    name = "zla"
    display_name = "ZLA"
    citation = Citation(
        title="Zero-Shot Logit Adjustment",
        authors=("Dubing Chen", "Yuming Shen", "Haofeng Zhang", "Philip H. S. Torr"),
        venue="IJCAI",
        year=2022,
        url="https://arxiv.org/abs/2204.11822",
        code="https://github.com/cdb342/IJCAI-2022-ZLA",
    )
    checked = "Against its authors' code, as read."
    classifier_settings = (
        *OnGan.classifier_settings,
        "seen_weight",
        "temperature",
        "prototype_steps",
    )
    search = {"epochs": (7, 12), "seen_weight": (1.0, 3.0, 10.0)}

    def generator_loss(self, game: Game, batch: Minibatch) -> Tensor:
        return game.critic.fooling_loss(game.generator(batch.vectors), batch.vectors)

    def fit_classifier(self, train: TrainingSet, made: Floats, generator: Generator) -> Classifier:
        import torch
        from torch.nn.functional import cross_entropy, normalize

        from gzsl_methods.neural.gan import two_layers
        from gzsl_methods.neural.optimisers import Adam
        from gzsl_methods.neural.products import linear
        from gzsl_methods.neural.softmax import Softmax
        from gzsl_methods.neural.training import as_array, tensor

        scaler = fitted_scaler(train, "l2")
        features, classes = self.with_real_rows(train, made)
        log_prior = np.log(prior(classes, train.n_classes, self.seen_weight))
        rows, labels, adjustment = (
            tensor(array, train.device) for array in (scaler(features), classes, log_prior)
        )
        vectors = self.class_vectors(train)
        network = two_layers(vectors.shape[1], _HIDDEN, rows.shape[1]).to(train.device)
        optimiser = Adam(network.parameters(), _RATE, _DECAY, BETAS)
        for step in range(self.prototype_steps):
            optimiser.rate = _RATE * (1 - step / self.prototype_steps)
            chosen = torch.randperm(len(rows), device=rows.device)[:_BATCH]
            prototypes = normalize(network(vectors)) / self.temperature
            logits = linear(rows.index_select(0, chosen), prototypes, adjustment)
            optimiser.descend(cross_entropy(logits, labels[chosen]))
        weights = as_array(normalize(network(vectors)) / self.temperature)
        return ViewedSoftmax(scaler, Softmax(weights, np.zeros(len(weights), np.float32)))


def prior(labels: Ints, n_seen: int, seen_weight: float) -> Floats:
    """π, up to a factor."""
    counts = np.bincount(labels).astype(np.float64)
    return counts * np.where(np.arange(len(counts)) < n_seen, seen_weight, 1.0)
