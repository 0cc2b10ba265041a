"""TF-VAEGAN: f-VAEGAN with a decoder from rows back to class vectors, which has three uses.

1. Its error on real and on fake rows joins the loss: β Σᵢ|eᵢ|³ / ‖e‖, with e = Dec(x) - a.
2. Its hidden layer h, read from a first fake row, is fed back to the generator for a second one.
3. The final softmax reads [x, Dec(x), h].
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, cast

import numpy as np

from gzsl_bench.api import Citation, Floats, NonNegative, TrainingSet
from gzsl_methods.common.geometry import squared_norms, unit_rows
from gzsl_methods.common.scaling import Scaler, fitted_scaler
from gzsl_methods.embedders.fvaegan import FVaeGan
from gzsl_methods.neural.generative import View

if TYPE_CHECKING:
    from torch import Tensor

    from gzsl_methods.neural.feedback import FeedbackGenerator
    from gzsl_methods.neural.game import Game, Minibatch
    from gzsl_methods.neural.gan import Generator

_LAYER_LENGTH = 0.5
"""The length of each of the decoder's layers beside a row's, so that none drowns the row."""


@dataclass(frozen=True)
class WithDecoding:
    """Rows as `plain` views them, followed by the decoder's two layers."""

    plain: View
    to_unit_range: Scaler
    generator: FeedbackGenerator

    def __call__(self, features: Floats) -> Floats:
        from gzsl_methods.neural.training import as_array, tensor

        rows = self.plain(features)
        scaled = tensor(self.to_unit_range(features), self.generator.centre.device)
        length = _LAYER_LENGTH * np.sqrt(squared_norms(rows))[:, None]
        layers = [length * unit_rows(as_array(layer)) for layer in self.generator.decoded(scaled)]
        return np.hstack([rows, *layers])


@dataclass
class TfVaeGan(FVaeGan):
    """TF-VAEGAN: f-VAEGAN with feedback from a decoder of class vectors."""

    decoder_loss: NonNegative = 1.0
    """β."""
    feedback: NonNegative = 1.0
    """The weight of the feedback in the generator's hidden layer."""

    name = "tf-vaegan"
    version = 1
    display_name = "TF-VAEGAN"
    citation = Citation(
        title="Latent Embedding Feedback and Discriminative Features for Zero-Shot Classification",
        authors=(
            "Sanath Narayan",
            "Akshita Gupta",
            "Fahad Shahbaz Khan",
            "Cees G. M. Snoek",
            "Ling Shao",
        ),
        venue="ECCV",
        year=2020,
        url="https://arxiv.org/abs/2003.07833",
        code="https://github.com/akshitac8/tfvaegan",
    )
    checked = "Against its authors' code, as read."

    def build_generator(self, width: int, semantic: int) -> Generator:
        from gzsl_methods.neural.feedback import FeedbackGenerator

        noise = self.noise or semantic
        return FeedbackGenerator(width, semantic, noise, self.hidden, self.feedback)

    def generator_loss(self, game: Game, batch: Minibatch) -> Tensor:
        import torch
        from torch.nn.functional import normalize

        loss, fake = self.loss_and_fakes(game, batch)
        _, read = cast("FeedbackGenerator", game.generator).decoded(torch.cat([batch.rows, fake]))
        errors = read - normalize(batch.vectors).repeat(2, 1)
        decoding = (errors.abs().pow(3).sum(dim=1) / (errors.norm(dim=1) + 1e-12)).sum() / len(fake)
        return loss + self.decoder_loss * decoding

    def classifier_view(self, train: TrainingSet, generator: Generator) -> View:
        plain = super().classifier_view(train, generator)
        return WithDecoding(
            plain, fitted_scaler(train, "minmax"), cast("FeedbackGenerator", generator)
        )
