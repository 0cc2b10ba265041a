"""The trainer that every GAN shares. A method supplies its generator's loss."""

from abc import abstractmethod
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

import numpy as np
from annotated_types import Ge

from gzsl_bench.api import Count, Floats, Ints, Positive, SearchSpace, Size, TrainingSet
from gzsl_methods.common.scaling import fitted_scaler, scaled_features
from gzsl_methods.neural.generative import (
    UNSEEN_WEIGHTS,
    Classifier,
    Synthesis,
    Synthesizing,
    View,
    ViewedSoftmax,
)

if TYPE_CHECKING:
    from torch import Tensor, nn

    from gzsl_methods.neural.game import Game, Minibatch
    from gzsl_methods.neural.gan import Generator
    from gzsl_methods.neural.optimisers import Optimiser

BETAS = (0.5, 0.999)
_GENERATOR_SLOWING = 0.2
_AVERAGING = 0.02
_NARROW = 256
_MIN_STEPS_PER_EPOCH = 30
"""So that a small dataset gets enough steps too."""


@dataclass
class OnGan(Synthesizing):
    """By default a Wasserstein GAN with gradient penalty, on rows scaled to [0, 1]."""

    hidden: Count = 256
    noise: Annotated[int, Ge(0)] = 64
    """The noise's width. 0 makes it as wide as a class vector."""
    critic_steps: Count = 3
    batch: Count = 64
    rate: Positive = 1e-3
    epochs: Count = 7
    max_epoch_steps: Count = 100
    """An epoch is one pass over the rows, but at most this many steps of the generator."""
    stabilised: bool = True
    """Start at the mean row, slow the generator, and average its weights: high rates then work."""

    def adapt(self, size: Size) -> Mapping[str, Any]:
        """Adam moves each weight at one pace, so narrow rows are learnt slowly at the same rate."""
        if size.features >= _NARROW:
            return {}
        return {"rate": min(self.rate * 2 * _NARROW / size.features, 0.01)}

    @abstractmethod
    def generator_loss(self, game: Game, batch: Minibatch) -> Tensor: ...

    @abstractmethod
    def fit_classifier(self, train: TrainingSet, made: Floats, generator: Generator) -> Classifier:
        """On the real rows and the `made` ones, whose labels are `unseen_labels`."""

    def build_generator(self, width: int, semantic: int) -> Generator:
        from gzsl_methods.neural.gan import Generator

        return Generator(width, semantic, self.noise or semantic, self.hidden, bounded=False)

    def build_partners(self, width: int, semantic: int) -> dict[str, nn.Module]:
        return {}

    def build_critic(self, centre: Tensor, semantic: int) -> nn.Module:
        """A critic that subtracts `centre` from the rows."""
        from gzsl_methods.neural.gan import Critic

        critic = Critic(len(centre), semantic, self.hidden)
        critic.centre.data.copy_(centre)
        return critic

    def train_critic(self, game: Game, optimiser: Optimiser) -> Minibatch:
        """Returns the last batch, which the generator's step reuses."""
        import torch

        batches = [game.draw(self.batch) for _ in range(self.critic_steps)]
        with torch.no_grad():
            # The generator is fixed meanwhile, so one pass serves every step.
            fakes = game.generator(torch.cat([batch.vectors for batch in batches]))
            for batch, fake in zip(batches, fakes.split(self.batch), strict=True):
                mix = torch.rand(self.batch, device=fake.device)
                game.critic.set_gradients(batch.rows, fake, batch.vectors, mix)
                optimiser.step()
        return batches[-1]

    def new_game(self, train: TrainingSet, semantics: Tensor) -> Game:
        from torch import nn

        from gzsl_methods.neural.game import Game
        from gzsl_methods.neural.training import tensor

        rows = tensor(scaled_features(train, "minmax")[1], train.device)
        width, semantic, mean = rows.shape[1], semantics.shape[1], rows.mean(dim=0)
        generator = self.build_generator(width, semantic).to(train.device)
        critic = self.build_critic(mean if self.stabilised else 0 * mean, semantic).to(train.device)
        partners = nn.ModuleDict(self.build_partners(width, semantic)).to(train.device)
        if self.stabilised:
            generator.start_at(mean)
        labels = tensor(train.labels, train.device)
        return Game(train, rows, labels, semantics, generator, critic, partners)

    def train_generator(self, game: Game) -> Generator:
        from gzsl_methods.neural.optimisers import Adam
        from gzsl_methods.neural.training import State, run_epochs, settings_of

        generator, average = game.generator, deepcopy(game.generator)
        pairs = list(zip(average.parameters(), generator.parameters(), strict=True))
        rate = _GENERATOR_SLOWING * self.rate if self.stabilised else self.rate
        optimiser = Adam([*generator.parameters(), *game.partners.parameters()], rate, betas=BETAS)
        critic_optimiser = Adam(game.critic.parameters(), self.rate, betas=BETAS)
        steps = max(-(-len(game.rows) // self.batch), _MIN_STEPS_PER_EPOCH)

        def run_epoch(_: int) -> None:
            for _ in range(min(steps, self.max_epoch_steps)):
                batch = self.train_critic(game, critic_optimiser)
                optimiser.descend(self.generator_loss(game, batch))
                if self.stabilised:
                    for mean, now in pairs:
                        mean.data.lerp_(now.data, _AVERAGING)

        state: State = {
            "generator": generator,
            "average": average,
            "critic": game.critic,
            "partners": game.partners,
            "optimiser": optimiser,
            "critic_optimiser": critic_optimiser,
        }
        settings = settings_of(self, but=("epochs", *self.classifier_settings))
        run_epochs(game.train, {"method": self.name, **settings}, self.epochs, state, run_epoch)
        return (average if self.stabilised else generator).eval().requires_grad_(False)

    def synthesis(self, train: TrainingSet) -> Synthesis:
        from gzsl_methods.neural.training import as_array

        vectors = self.class_vectors(train)
        generator = self.train_generator(self.new_game(train, vectors[: train.n_classes]))
        conditions = vectors[train.n_classes :].repeat_interleave(self.rows_per_class, dim=0)
        scaled = np.concatenate([as_array(generator(block)) for block in conditions.split(1024)])
        made = fitted_scaler(train, "minmax").undo(scaled)
        return Synthesis(made, self.fit_classifier(train, made, generator))

    def with_real_rows(self, train: TrainingSet, made: Floats) -> tuple[Floats, Ints]:
        labels = np.concatenate([train.labels, self.unseen_labels(train)])
        return np.concatenate([train.features, made]), labels


@dataclass
class SoftmaxGan(OnGan):
    """A GAN whose final classifier is a linear softmax."""

    classifier: Literal["balanced", "published"] = "balanced"
    """`published` trains on the min-max-scaled rows as they come, which underfits."""

    classifier_settings: ClassVar[tuple[str, ...]] = (*OnGan.classifier_settings, "classifier")
    search: ClassVar[SearchSpace] = {"epochs": (4, 7, 12), "unseen_weight": UNSEEN_WEIGHTS}

    def classifier_view(self, train: TrainingSet, generator: Generator) -> View:
        """What the softmax reads of a row."""
        return fitted_scaler(train, "minmax" if self.classifier == "published" else "centred-l2")

    def fit_classifier(self, train: TrainingSet, made: Floats, generator: Generator) -> Classifier:
        from gzsl_methods.neural.softmax import fit_balanced_softmax, fit_softmax

        view = self.classifier_view(train, generator)
        rows, labels = self.with_real_rows(train, made)
        if self.classifier == "published":
            softmax = fit_softmax(
                view(rows),
                labels,
                epochs=25,
                rate=1e-3,
                batch=self.rows_per_class,
                momentum=0.5,
                seed=train.seed,
                device=train.device,
            )
        else:
            softmax = fit_balanced_softmax(
                view(rows),
                labels,
                np.ones(labels.max() + 1),
                epochs=6,
                decay=1e-5,
                seed=train.seed,
                device=train.device,
            )
        return ViewedSoftmax(view, softmax)
