"""CADA-VAE: one VAE for rows and one for class vectors, aligned in a shared latent space.

Each decodes the other's codes too, and the two posteriors are drawn together. A softmax is then
trained on codes of seen rows and of unseen classes' vectors. The three loss weights ramp up as in
the authors' schedule, compressed to `epochs`.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from gzsl_bench.api import Count, Floats, GenerativeEmbedder, Ints, Positive, TrainingSet
from gzsl_methods.common.classifier import log_softmax
from gzsl_methods.common.scaling import class_vector_scaler, scaled_features

if TYPE_CHECKING:
    from torch import Tensor

# The start and end of each ramp, as shares of training, and its final weight.
_RAMPS = ((0.0, 0.93, 0.25), (0.21, 0.75, 2.37), (0.06, 0.22, 8.13))


@dataclass
class CadaVae(GenerativeEmbedder):
    """CADA-VAE: cross- and distribution-aligned variational autoencoders."""

    semantic_gain: Positive = 4.0
    hidden: Count = 512
    latent: Count = 64
    batch: Count = 64
    rate: Positive = 1e-3
    epochs: Count = 20
    rows_per_class: Count = 200
    unseen_weight: Positive = 2.0

    name = "cada-vae"
    citation = "Schönfeld et al., CVPR 2019"
    uses_device = True
    search = {"unseen_weight": (2.0, 8.0)}

    def fit(self, train: TrainingSet) -> Self:
        from gzsl_methods.neural.softmax import fit_balanced_softmax
        from gzsl_methods.neural.training import apply, seeded

        self.scaler_, rows = scaled_features(train, "minmax")
        scaler = class_vector_scaler(train, "centred-l2")
        seen_vectors, unseen_vectors = (
            self.semantic_gain * scaler(v) for v in (train.semantics, train.unseen_semantics)
        )
        with seeded(train.seed):
            self._train(train, rows, seen_vectors)

        n_unseen = len(train.unseen_semantics)
        unseen = np.arange(n_unseen).repeat(self.rows_per_class)
        self.labels_ = train.n_classes + unseen
        of_vectors = apply(self.parts_["vector_encoder"], unseen_vectors)
        encoded = np.concatenate([apply(self.parts_["row_encoder"], rows), of_vectors[unseen]])
        mean, log_variance = np.split(encoded, 2, axis=1)
        noise = np.random.default_rng(train.seed).standard_normal(mean.shape, np.float32)
        codes = mean + np.exp(log_variance / 2) * noise
        self.codes_ = codes[len(rows) :]
        self.softmax_ = fit_balanced_softmax(
            codes,
            np.concatenate([train.labels, self.labels_]),
            np.append(np.ones(train.n_classes), np.full(n_unseen, self.unseen_weight)),
            epochs=20,
            decay=1e-5,
            seed=train.seed,
            device=train.device,
        )
        return self

    def _train(self, train: TrainingSet, scaled: Floats, vectors: Floats) -> None:
        from torch import nn

        from gzsl_methods.neural import training

        self.parts_ = nn.ModuleDict()
        for side, width in (("row", scaled.shape[1]), ("vector", vectors.shape[1])):
            self.parts_[f"{side}_encoder"] = training.mlp(width, self.hidden, 2 * self.latent)
            self.parts_[f"{side}_decoder"] = training.mlp(self.latent, self.hidden, width)
        optimiser = training.adam(self.parts_.to(train.device).parameters(), self.rate)
        rows, labels, semantics = (
            training.tensor(array, train.device) for array in (scaled, train.labels, vectors)
        )

        def run_epoch(epoch: int) -> None:
            done = (epoch + 0.5) / self.epochs
            weights = [float(np.interp(done, ramp[:2], (0, ramp[2]))) for ramp in _RAMPS]
            for chosen in training.batches(rows, self.batch):
                loss = self._loss(rows[chosen], semantics[labels[chosen]], *weights)
                training.descend(optimiser, loss)

        settings = training.settings_of(self, but=("rows_per_class", "unseen_weight"))
        state: training.State = {"parts": self.parts_, "optimiser": optimiser}
        training.run_epochs(train, settings | {"ramp": self.epochs}, self.epochs, state, run_epoch)

    def _loss(
        self, rows: "Tensor", vectors: "Tensor", beta: float, cross: float, alignment: float
    ) -> "Tensor":
        import torch

        from gzsl_methods.neural.vae import Gaussian

        of_row = Gaussian.of(self.parts_["row_encoder"](rows))
        of_vector = Gaussian.of(self.parts_["vector_encoder"](vectors))
        codes = torch.stack([of_row.sample(), of_vector.sample()])
        row_errors = (self.parts_["row_decoder"](codes) - rows).abs().sum(dim=2).mean(dim=1)
        vector_errors = (
            (self.parts_["vector_decoder"](codes) - vectors).abs().sum(dim=2).mean(dim=1)
        )
        own, crossed = row_errors + vector_errors.flip(0)
        divergence = of_row.divergence() + of_vector.divergence()
        return own + cross * crossed + beta * divergence + alignment * of_row.distance(of_vector)

    def synthesize(self) -> tuple[Floats, Ints]:
        from gzsl_methods.neural.training import apply

        return self.scaler_.undo(apply(self.parts_["row_decoder"], self.codes_)), self.labels_

    def score(self, features: Floats, semantics: Floats) -> Floats:
        from gzsl_methods.neural.training import apply

        means = apply(self.parts_["row_encoder"], self.scaler_(features))[:, : self.latent]
        return log_softmax(self.softmax_.logits(means))
