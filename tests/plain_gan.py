"""f-CLSWGAN as it is usually written, with autograd throughout: the oracle for ours."""

from dataclasses import replace

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from gzsl_bench.api import TrainingSet
from gzsl_methods.embedders.fclswgan import FClsWgan
from gzsl_methods.neural.adversarial import BETAS
from gzsl_methods.neural.optimisers import Adam


class FastGan:
    """Ours, with the published loss and steps, on random rows."""

    def __init__(self, width, semantic, hidden, classes, batch):
        self.method = FClsWgan(
            hidden=hidden, noise=0, critic_steps=5, batch=batch, class_loss=0.01, stabilised=False
        )
        labels = np.arange(2000) % classes
        train = TrainingSet(features=torch.rand(2000, width).numpy(), labels=labels)
        self.game = self.method.new_game(train, torch.rand(classes, semantic))
        self.frozen = 0.1 * torch.randn(classes, width), torch.randn(classes)
        train.shared(("frozen softmax", self.method.frozen_epochs), lambda: self.frozen)
        self.critic_optimiser, self.generator_optimiser = (
            Adam(network.parameters(), 1e-4, betas=BETAS)
            for network in (self.game.critic, self.game.generator)
        )

    def iterate(self, rows, labels, semantics):
        game = replace(self.game, rows=rows, labels=labels, semantics=semantics)
        batch = self.method.train_critic(game, self.critic_optimiser)
        self.generator_optimiser.descend(self.method.generator_loss(game, batch))


def fast_gan(width, semantic, hidden, classes, batch=64):
    return FastGan(width, semantic, hidden, classes, batch)


class PlainGan:
    """Starts from a copy of a fast model's weights."""

    def __init__(self, fast):
        self.fast = fast
        ours = fast.game.critic
        first = torch.cat([ours.on_rows, ours.on_vectors], dim=1)
        hidden, width = ours.on_rows.shape
        semantic = first.shape[1] - width
        self.critic = nn.Sequential(
            nn.Linear(width + semantic, hidden), nn.LeakyReLU(0.2), nn.Linear(hidden, 1)
        )
        self.generator = nn.Sequential(
            nn.Linear(2 * semantic, hidden), nn.LeakyReLU(0.2), nn.Linear(hidden, width), nn.ReLU()
        )
        self.generator.load_state_dict(fast.game.generator.layers.state_dict())
        with torch.no_grad():
            self.critic[0].weight.copy_(first)
            self.critic[0].bias.copy_(ours.bias[:, 0])
            self.critic[2].weight.copy_(ours.output.T)
        self.critic_optimiser, self.generator_optimiser = (
            torch.optim.Adam(network.parameters(), 1e-4, betas=(0.5, 0.999))
            for network in (self.critic, self.generator)
        )

    def judge(self, rows, vectors):
        return self.critic(torch.cat([rows, vectors], dim=1))

    def critic_loss(self, real, fake, vectors, mix):
        between = (mix[:, None] * real + (1 - mix[:, None]) * fake).requires_grad_()
        judged = self.judge(between, vectors).sum()
        (slope,) = torch.autograd.grad(judged, between, create_graph=True)
        penalty = 10 * ((slope.norm(dim=1) - 1) ** 2).mean()
        return self.judge(fake, vectors).mean() - self.judge(real, vectors).mean() + penalty

    def generator_loss(self, vectors, labels, noise):
        fake = self.generator(torch.cat([noise, vectors], dim=1))
        logits = functional.linear(fake, *self.fast.frozen)
        class_loss = functional.cross_entropy(logits, labels)
        return -self.judge(fake, vectors).mean() + self.fast.method.class_loss * class_loss

    def iterate(self, rows, labels, semantics):
        self.critic.requires_grad_(True)
        for _ in range(5):
            chosen = torch.randint(len(rows), (self.fast.method.batch,))
            vectors = semantics[labels[chosen]]
            with torch.no_grad():
                fake = self.generator(torch.cat([torch.randn_like(vectors), vectors], dim=1))
            self.critic_optimiser.zero_grad()
            self.critic_loss(rows[chosen], fake, vectors, torch.rand(len(chosen))).backward()
            self.critic_optimiser.step()
        self.critic.requires_grad_(False)
        self.generator_optimiser.zero_grad()
        self.generator_loss(vectors, labels[chosen], torch.randn_like(vectors)).backward()
        self.generator_optimiser.step()
