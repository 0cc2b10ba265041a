"""TF-VAEGAN's generator, which corrects a first attempt by what a decoder reads from it."""

import torch
from torch import Tensor, nn

from gzsl_methods.neural.gan import SLOPE, Generator, two_layers


class FeedbackGenerator(Generator):
    """`feedback` weighs the correction, which is added to the generator's hidden layer."""

    def __init__(self, width: int, semantic: int, noise: int, hidden: int, feedback: float) -> None:
        super().__init__(width, semantic, noise, hidden, bounded=True)
        self.feedback = feedback
        self.decoder = two_layers(width, hidden, semantic)
        self.corrector = two_layers(hidden, hidden, hidden).append(nn.LeakyReLU(SLOPE))
        self.centre = nn.Parameter(torch.zeros(width), requires_grad=False)

    def start_at(self, row: Tensor) -> None:
        super().start_at(row)
        self.centre.data.copy_(row)

    def decoded(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """The decoder's hidden layer, and the unit-length class vector that it reads."""
        first, activation, last = self.decoder
        hidden = activation(first(rows - self.centre))
        return hidden, nn.functional.normalize(last(hidden))

    def logits(self, vectors: Tensor, noise: Tensor | None = None) -> Tensor:
        first, activation, last = self.layers
        hidden = activation(first(self.inputs(vectors, noise)))
        # Half of the training goes without feedback, so that the first attempt stays a good row.
        if self.training and torch.rand(()) < 0.5:
            return last(hidden)
        with torch.no_grad():
            read, _ = self.decoded(last(hidden).sigmoid())
        return last(hidden + self.feedback * self.corrector(read))
