"""f-CLSWGAN: a conditional Wasserstein GAN for rows, with a frozen softmax's loss on its fakes.

With a class vector a, noise z, a fake row x̃ = G(z, a), and x̂ a random mix of x and x̃:

    the critic minimises     E D(x̃, a) - E D(x, a) + 10 E (‖∇D(x̂, a)‖ - 1)²
    the generator minimises  -E D(x̃, a) - β E log softmax(x̃)[its class]
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from gzsl_bench.api import Citation, Count, NonNegative, SearchSpace
from gzsl_methods.neural.adversarial import SoftmaxGan

if TYPE_CHECKING:
    from torch import Tensor

    from gzsl_methods.neural.game import Game, Minibatch


def _published(rate: float, class_loss: float, epochs: int, rows_per_class: int) -> SearchSpace:
    """The authors' settings. They keep the best test epoch; here validation chooses among four."""
    fixed = {
        "semantic_scaling": "none",
        "semantic_gain": 1.0,
        "stabilised": False,
        "classifier": "published",
        "rows_per_class": rows_per_class,
        "hidden": 4096,
        "noise": 0,
        "frozen_epochs": 50,
        "critic_steps": 5,
        "batch": 64,
        "max_epoch_steps": 1_000_000,
        "rate": rate,
        "class_loss": class_loss,
    }
    stops = tuple(epochs * quarter // 4 for quarter in range(1, 5))
    return {name: (value,) for name, value in fixed.items()} | {"epochs": stops}


@dataclass
class FClsWgan(SoftmaxGan):
    """f-CLSWGAN: a softmax trained on GAN-made rows of the unseen classes."""

    class_loss: NonNegative = 0.1
    """β."""
    frozen_epochs: Count = 10
    """The frozen softmax's epochs. Its rate is the higher, the fewer they are."""

    name = "fclswgan"
    version = 2
    display_name = "f-CLSWGAN"
    citation = Citation(
        title="Feature Generating Networks for Zero-Shot Learning",
        authors=("Yongqin Xian", "Tobias Lorenz", "Bernt Schiele", "Zeynep Akata"),
        venue="CVPR",
        year=2018,
        url="https://arxiv.org/abs/1712.00981",
        code="http://datasets.d2.mpi-inf.mpg.de/xian/cvpr18xian.zip",
    )
    checked = (
        "From a description of its authors' code, and against LisGAN's code, which extends it."
    )
    presets: ClassVar[Mapping[str, SearchSpace]] = {
        "published": _published(1e-4, 0.01, 56, 300),
        "published-awa1": _published(1e-5, 0.01, 30, 1800),
        "published-sun": _published(2e-4, 0.01, 40, 400),
        "published-flo": _published(1e-4, 0.1, 80, 1200),
    }

    def generator_loss(self, game: Game, batch: Minibatch) -> Tensor:
        return self.loss_of_fakes(game, batch, game.generator(batch.vectors))

    def loss_of_fakes(self, game: Game, batch: Minibatch, fake: Tensor) -> Tensor:
        from torch.nn.functional import cross_entropy

        from gzsl_methods.neural.products import linear

        # Fitted on first use, because a run that resumes at its last epoch does not need it.
        key = "frozen softmax", self.frozen_epochs
        weights, bias = game.train.shared(key, lambda: self._frozen_softmax(game))
        class_loss = cross_entropy(linear(fake, weights, bias), batch.labels)
        return game.critic.fooling_loss(fake, batch.vectors) + self.class_loss * class_loss

    def _frozen_softmax(self, game: Game) -> tuple[Tensor, Tensor]:
        from gzsl_methods.neural.softmax import fit_softmax
        from gzsl_methods.neural.training import as_array, tensor

        train = game.train
        softmax = fit_softmax(
            as_array(game.rows),
            train.labels,
            epochs=self.frozen_epochs,
            rate=0.05 / self.frozen_epochs,
            batch=100,
            momentum=0.5,
            seed=train.seed,
            device=train.device,
        )
        return tensor(softmax.weights, train.device), tensor(softmax.bias, train.device)
