"""f-VAEGAN-D2, inductive: f-CLSWGAN's generator is also the decoder of a conditional VAE.

loss = KL + reconstruction cross-entropy + γ · WGAN-GP. The second, unconditional critic (D2) needs
unlabelled test rows, so the inductive form has none.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from gzsl_bench.api import Count, Positive, TrainingSet
from gzsl_methods.neural.generative import CLASSIFIER_SETTINGS, FeatureGenerator

if TYPE_CHECKING:
    from torch import Tensor, nn


@dataclass
class FVaeGan(FeatureGenerator):
    """f-VAEGAN: a softmax trained on rows made by a VAE and a GAN that share a generator."""

    semantic_gain: Positive = 10.0
    hidden: Count = 512
    latent: Count = 64
    critic_steps: Count = 1
    batch: Count = 64
    rate: Positive = 1e-3
    gan_weight: Positive = 10.0
    epochs: Count = 20

    name = "fvaegan"
    citation = "Xian, Sharma, Schiele and Akata, CVPR 2019"
    search = {"epochs": (10, 20), "unseen_weight": (1.0, 10.0)}

    def train_generator(
        self, train: TrainingSet, rows: "Tensor", labels: "Tensor", semantics: "Tensor"
    ) -> "nn.Module":
        import torch
        from torch.nn.functional import binary_cross_entropy

        from gzsl_methods.neural import gan, training, vae

        width, semantic = rows.shape[1], semantics.shape[1]
        generator = gan.Generator(width, semantic, self.latent, self.hidden, torch.nn.Sigmoid())
        encoder = gan.two_layers(width + semantic, self.hidden, 2 * self.latent).to(train.device)
        critic = gan.Critic(width, semantic, self.hidden).to(train.device)
        adversaries = gan.Adversaries(
            generator.to(train.device), critic, self.rate, self.critic_steps, self.batch
        )
        optimiser = adversaries.generator_optimiser
        optimiser.add_param_group({"params": list(encoder.parameters())})

        def run_epoch(_: int) -> None:
            for _ in range(0, len(rows), self.batch):
                chosen = adversaries.train_critic(rows, labels, semantics)
                real, vectors = rows[chosen], semantics[labels[chosen]]
                code = vae.Gaussian.of(encoder(torch.cat([real, vectors], dim=1)))
                noise = torch.cat([code.sample(), torch.randn_like(code.mean)])
                rebuilt, fake = generator(vectors.repeat(2, 1), noise).chunk(2)
                error = binary_cross_entropy(rebuilt, real, reduction="sum") / len(real)
                fooling = (fake * critic.fooling_gradient(fake, vectors)).sum()
                training.descend(optimiser, code.divergence() + error + self.gan_weight * fooling)

        state = {**adversaries.state, "encoder": encoder}
        settings = training.settings_of(self, but=CLASSIFIER_SETTINGS)
        training.run_epochs(train, settings, self.epochs, state, run_epoch)
        return generator
