"""A conditional generator, and a Wasserstein critic with gradient penalty that needs no autograd.

With one hidden layer, D(x, c) = w₂·(m ⊙ (Wₓx + W_c c + b)), where m holds the LeakyReLU's slopes.
So ∂D/∂x = Wₓᵀ(m ⊙ w₂), and an interpolate's pre-activation is the same mix of the real and the fake
ones. Every term's gradient has the form w₂ ⊙ (m·inputsᵀ), so one product gives all of them.
"""

import torch
from torch import Tensor, nn

from gzsl_methods.neural.products import Linear, product

SLOPE = 0.2
PENALTY = 10.0


def initialised(network: nn.Sequential) -> nn.Sequential:
    for layer in network:
        if isinstance(layer, nn.Linear):
            nn.init.normal_(layer.weight, std=0.02)
            nn.init.zeros_(layer.bias)
    return network


def two_layers(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    layers = Linear(inputs, hidden), nn.LeakyReLU(SLOPE), Linear(hidden, outputs)
    return initialised(nn.Sequential(*layers))


class Generator(nn.Module):
    """Makes a row from a class vector and noise. A `bounded` one ends in a sigmoid, not a ReLU."""

    def __init__(self, width: int, semantic: int, noise: int, hidden: int, bounded: bool) -> None:
        super().__init__()
        self.noise, self.bounded = noise, bounded
        self.layers = two_layers(noise + semantic, hidden, width)

    def start_at(self, row: Tensor) -> None:
        """Make the untrained generator's rows scatter around `row`."""
        self.get_parameter("layers.2.bias").data.copy_(row.logit(1e-4) if self.bounded else row)

    def inputs(self, vectors: Tensor, noise: Tensor | None) -> Tensor:
        if noise is None:
            noise = torch.randn(len(vectors), self.noise, device=vectors.device)
        return torch.cat([noise, vectors], dim=1)

    def logits(self, vectors: Tensor, noise: Tensor | None = None) -> Tensor:
        """The rows before their last activation."""
        return self.layers(self.inputs(vectors, noise))

    def forward(self, vectors: Tensor, noise: Tensor | None = None) -> Tensor:
        logits = self.logits(vectors, noise)
        return logits.sigmoid() if self.bounded else logits.relu()


class Critic(nn.Module):
    """Activations are hidden × batch, the layout in which BLAS is fastest for small batches."""

    def __init__(self, width: int, semantic: int, hidden: int) -> None:
        super().__init__()
        self.on_rows = nn.Parameter(0.02 * torch.randn(hidden, width), requires_grad=False)
        self.on_vectors = nn.Parameter(0.02 * torch.randn(hidden, semantic), requires_grad=False)
        self.bias = nn.Parameter(torch.zeros(hidden, 1), requires_grad=False)
        # An output bias would cancel in the loss. At the authors' 4,096 units the deviation is
        # their 0.02, and a narrower critic starts with as large an output.
        deviation = 0.02 * (4096 / hidden) ** 0.5
        self.output = nn.Parameter(deviation * torch.randn(hidden, 1), requires_grad=False)
        self.centre = nn.Parameter(torch.zeros(width), requires_grad=False)

    def _activations(self, rows: Tensor, vectors: Tensor) -> Tensor:
        """`rows` may hold several batches, each with the same `vectors`."""
        shared = product(self.on_vectors, vectors.T).add_(self.bias)
        own = product(self.on_rows, rows.T).view(len(shared), -1, len(vectors))
        return own.add_(shared[:, None])

    def _input_gradient(self, slopes: Tensor) -> Tensor:
        return product((slopes * self.output).T, self.on_rows)

    def fooling_loss(self, fake: Tensor, vectors: Tensor) -> Tensor:
        """A number whose gradient with respect to `fake` is that of -mean D(fake)."""
        slopes = _slopes(self._activations(fake.detach() - self.centre, vectors)[:, 0])
        return (fake * self._input_gradient(slopes)).sum() / -len(fake)

    def set_gradients(self, real: Tensor, fake: Tensor, vectors: Tensor, mix: Tensor) -> None:
        """Of mean D(fake) - mean D(real) + the penalty at mix·real + (1 - mix)·fake."""
        size, real, fake = len(real), real - self.centre, fake - self.centre
        pair = torch.cat([real, fake])
        on_real, on_fake = self._activations(pair, vectors).unbind(1)
        slopes = _slopes(torch.cat([on_real, on_fake, torch.lerp(on_fake, on_real, mix)], dim=1))
        of_real, of_fake, of_mix = slopes.split(size, dim=1)
        gradient = self._input_gradient(of_mix)
        norm = gradient.norm(dim=1, keepdim=True).clamp_min_(1e-12)
        inputs = torch.cat([-real, fake, gradient * (2 * PENALTY * (1 - 1 / norm))]).div_(size)
        change = (of_fake - of_real).div_(size)

        total = torch.zeros_like(self.output)
        for weights, left, right in (
            (self.on_rows, slopes, inputs),
            (self.on_vectors, change, vectors),
            (self.bias, change, change.new_ones(size, 1)),
        ):
            weights.grad = product(left, right)
            total += torch.bmm(weights.grad[:, None], weights[:, None].mT)[:, 0]
            weights.grad *= self.output
        self.output.grad = total


def _slopes(activations: Tensor) -> Tensor:
    return activations.sign().clamp_min_(SLOPE)


class Discriminator(nn.Module):
    """A plain network D(x, c), for losses other than Wasserstein's."""

    centre: Tensor

    def __init__(self, centre: Tensor, semantic: int, hidden: int) -> None:
        super().__init__()
        self.register_buffer("centre", centre)
        self.on_rows = Linear(len(centre), hidden)
        self.on_vectors = Linear(semantic, hidden, bias=False)
        self.output = Linear(hidden, 1)

    def forward(self, rows: Tensor, vectors: Tensor) -> Tensor:
        """`vectors` may stack several sets, each of which is paired with the same `rows`."""
        hidden = self.on_rows(rows - self.centre) + self.on_vectors(vectors)
        return self.output(hidden.relu())[..., 0]
