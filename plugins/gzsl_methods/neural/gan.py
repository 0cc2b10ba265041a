"""A conditional Wasserstein GAN with gradient penalty, whose critic needs no autograd.

With one hidden layer, D(x, c) = w₂·(m ⊙ (Wₓx + W_c c + b)), where m holds the LeakyReLU's slopes.
So ∂D/∂x = Wₓᵀ(m ⊙ w₂), and an interpolate's pre-activation is the same mix of the real and the fake
ones. Every term's gradient has the form w₂ ⊙ (m·inputsᵀ), so one product gives all of them.
"""

import torch
from torch import Tensor, nn

from gzsl_methods.neural.products import Linear, product
from gzsl_methods.neural.training import State, adam

SLOPE = 0.2
PENALTY = 10.0
BETAS = (0.5, 0.999)


def initialised(network: nn.Sequential) -> nn.Sequential:
    for layer in network:
        if isinstance(layer, nn.Linear):
            nn.init.normal_(layer.weight, std=0.02)
            nn.init.zeros_(layer.bias)
    return network


def two_layers(inputs: int, hidden: int, outputs: int, *end: nn.Module) -> nn.Sequential:
    layers = Linear(inputs, hidden), nn.LeakyReLU(SLOPE), Linear(hidden, outputs)
    return initialised(nn.Sequential(*layers, *end))


class Generator(nn.Module):
    def __init__(self, width: int, semantic: int, noise: int, hidden: int, end: nn.Module) -> None:
        super().__init__()
        self.noise = noise
        self.layers = two_layers(noise + semantic, hidden, width, end)

    def forward(self, vectors: Tensor, noise: Tensor | None = None) -> Tensor:
        if noise is None:
            noise = torch.randn(len(vectors), self.noise, device=vectors.device)
        return self.layers(torch.cat([noise, vectors], dim=1))


class Critic(nn.Module):
    """Activations are hidden × batch, the layout in which BLAS is fastest for small batches."""

    def __init__(self, width: int, semantic: int, hidden: int) -> None:
        super().__init__()
        self.on_rows = nn.Parameter(0.02 * torch.randn(hidden, width), requires_grad=False)
        self.on_vectors = nn.Parameter(0.02 * torch.randn(hidden, semantic), requires_grad=False)
        self.bias = nn.Parameter(torch.zeros(hidden, 1), requires_grad=False)
        # An output bias would cancel in the loss.
        self.output = nn.Parameter(0.02 * torch.randn(hidden, 1), requires_grad=False)
        self.centre = nn.Parameter(torch.zeros(width), requires_grad=False)

    def _activations(self, rows: Tensor, vectors: Tensor) -> Tensor:
        """`rows` may hold several batches, each with the same `vectors`."""
        shared = product(self.on_vectors, vectors.T).add_(self.bias)
        own = product(self.on_rows, rows.T).view(len(shared), -1, len(vectors))
        return own.add_(shared[:, None])

    def _input_gradient(self, slopes: Tensor) -> Tensor:
        return product((slopes * self.output).T, self.on_rows)

    def fooling_gradient(self, fake: Tensor, vectors: Tensor) -> Tensor:
        """The gradient of -mean D(fake) with respect to `fake`."""
        slopes = _slopes(self._activations(fake.detach() - self.centre, vectors)[:, 0])
        return self._input_gradient(slopes).div_(-len(fake))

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


class Adversaries:
    """A generator and its critic, on min-max-scaled rows."""

    def __init__(
        self, generator: Generator, critic: Critic, rate: float, critic_steps: int, batch: int
    ) -> None:
        self.generator, self.critic = generator, critic
        self.critic_steps, self.batch = critic_steps, batch
        self.generator_optimiser = adam(generator.parameters(), rate, betas=BETAS)
        self.critic_optimiser = adam(critic.parameters(), rate, betas=BETAS)

    @property
    def state(self) -> State:
        names = ("generator", "critic", "generator_optimiser", "critic_optimiser")
        return {name: getattr(self, name) for name in names}

    @torch.no_grad()
    def train_critic(self, rows: Tensor, labels: Tensor, semantics: Tensor) -> Tensor:
        """Returns the last batch's indices, which the generator's step reuses."""
        chosen = torch.randint(len(rows), (self.critic_steps, self.batch), device=rows.device)
        vectors = semantics[labels[chosen]]
        # The generator is fixed meanwhile, so one pass serves every step.
        fakes = self.generator(vectors.flatten(0, 1)).split(self.batch)
        for indices, fake, conditions in zip(chosen, fakes, vectors, strict=True):
            mix = torch.rand(self.batch, device=rows.device)
            self.critic.set_gradients(rows[indices], fake, conditions, mix)
            self.critic_optimiser.step()
        return chosen[-1]
