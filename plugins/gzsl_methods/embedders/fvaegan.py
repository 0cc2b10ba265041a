"""f-VAEGAN-D2, inductive: a Wasserstein GAN whose generator is also a conditional VAE's decoder.

With an encoder E(x, a) of a Gaussian code, the generator and the encoder minimise

    KL(E(x, a) ‖ N(0, I)) + cross-entropy(G(code, a), x) - γ E D(G(z, a), a)

The second, unconditional critic (D2) needs unlabelled test rows, so the inductive form has none.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from gzsl_bench.api import Citation, Count, Positive
from gzsl_methods.neural.adversarial import SoftmaxGan

if TYPE_CHECKING:
    from torch import Tensor, nn

    from gzsl_methods.neural.game import Game, Minibatch
    from gzsl_methods.neural.gan import Generator


@dataclass
class FVaeGan(SoftmaxGan):
    """f-VAEGAN: a softmax trained on rows made by a VAE and a GAN that share a generator."""

    semantic_gain: Positive = 4.0
    critic_steps: Count = 1
    rate: Positive = 2e-3
    gan_weight: Positive = 1.0
    """γ."""

    name = "fvaegan"
    version = 2
    display_name = "f-VAEGAN"
    citation = Citation(
        title="f-VAEGAN-D2: A Feature Generating Framework for Any-Shot Learning",
        authors=("Yongqin Xian", "Saurabh Sharma", "Bernt Schiele", "Zeynep Akata"),
        venue="CVPR",
        year=2019,
        url="https://arxiv.org/abs/1903.10132",
    )
    checked = "Against TF-VAEGAN's code, which extends it, as read."
    search = {**SoftmaxGan.search, "epochs": (3, 7, 12)}

    def build_generator(self, width: int, semantic: int) -> Generator:
        from gzsl_methods.neural.gan import Generator

        return Generator(width, semantic, self.noise or semantic, self.hidden, bounded=True)

    def build_partners(self, width: int, semantic: int) -> dict[str, nn.Module]:
        from gzsl_methods.neural.gan import two_layers

        return {"encoder": two_layers(width + semantic, self.hidden, 2 * (self.noise or semantic))}

    def generator_loss(self, game: Game, batch: Minibatch) -> Tensor:
        return self.loss_and_fakes(game, batch)[0]

    def loss_and_fakes(self, game: Game, batch: Minibatch) -> tuple[Tensor, Tensor]:
        import torch
        from torch.nn.functional import binary_cross_entropy_with_logits

        from gzsl_methods.neural.vae import Gaussian

        rows, vectors = batch.rows, batch.vectors
        pairs = torch.cat([rows - game.critic.centre, vectors], dim=1)
        code = Gaussian.of(game.partners["encoder"](pairs))
        noise = torch.cat([code.sample(), torch.randn_like(code.mean)])
        rebuilt, made = game.generator.logits(vectors.repeat(2, 1), noise).chunk(2)
        error = binary_cross_entropy_with_logits(rebuilt, rows, reduction="sum") / len(rows)
        fake = made.sigmoid()
        fooling = game.critic.fooling_loss(fake, vectors)
        return code.divergence() + error + self.gan_weight * fooling, fake
