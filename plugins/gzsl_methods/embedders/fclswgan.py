"""f-CLSWGAN: a conditional WGAN-GP for features, with a frozen softmax's loss on what it makes."""

from copy import deepcopy
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from annotated_types import Ge

from gzsl_bench.api import Count, NonNegative, Positive, SearchSpace, TrainingSet
from gzsl_methods.neural.generative import CLASSIFIER_SETTINGS, FeatureGenerator

if TYPE_CHECKING:
    from torch import Tensor, nn

_GENERATOR_SLOWING = 0.2
_AVERAGING = 0.02
_MIN_STEPS_PER_EPOCH = 20
"""So that a small dataset gets enough steps too."""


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
        "critic_steps": 5,
        "batch": 64,
        "rate": rate,
        "class_loss": class_loss,
    }
    stops = tuple(epochs * quarter // 4 for quarter in range(1, 5))
    return {name: (value,) for name, value in fixed.items()} | {"epochs": stops}


@dataclass
class FClsWgan(FeatureGenerator):
    """f-CLSWGAN: a softmax trained on GAN-made rows of the unseen classes."""

    hidden: Count = 256
    noise: Annotated[int, Ge(0)] = 64
    """0 makes the noise as wide as a class vector."""
    critic_steps: Count = 3
    batch: Count = 64
    rate: Positive = 1e-3
    class_loss: NonNegative = 0.1
    epochs: Count = 20
    stabilised: bool = True
    """Start at the mean row, slow the generator, and average its weights: high rates then work."""

    name = "fclswgan"
    citation = "Xian, Lorenz, Schiele and Akata, CVPR 2018"
    search = {"epochs": (5, 10, 20), "unseen_weight": (1.0, 10.0)}
    presets = {
        "published": _published(1e-4, 0.01, 56, 300),
        "published-awa1": _published(1e-5, 0.01, 30, 1800),
        "published-sun": _published(2e-4, 0.01, 40, 400),
        "published-flo": _published(1e-4, 0.1, 80, 1200),
    }

    def train_generator(
        self, train: TrainingSet, rows: "Tensor", labels: "Tensor", semantics: "Tensor"
    ) -> "nn.Module":
        from torch import nn

        from gzsl_methods.neural import gan
        from gzsl_methods.neural.clswgan import ClassLossGan
        from gzsl_methods.neural.softmax import Softmax, fit_softmax
        from gzsl_methods.neural.training import as_array, run_epochs, settings_of, tensor

        def pretrain() -> Softmax:
            return fit_softmax(
                as_array(rows),
                train.labels,
                epochs=50,
                rate=1e-3,
                batch=100,
                momentum=0.5,
                seed=train.seed,
                device=train.device,
            )

        width, semantic = rows.shape[1], semantics.shape[1]
        generator = gan.Generator(width, semantic, self.noise or semantic, self.hidden, nn.ReLU())
        critic = gan.Critic(width, semantic, self.hidden)
        adversaries = gan.Adversaries(
            generator.to(train.device),
            critic.to(train.device),
            self.rate,
            self.critic_steps,
            self.batch,
        )
        average = deepcopy(generator)
        if self.stabilised:
            output_biases = (
                network.get_parameter("layers.2.bias") for network in (generator, average)
            )
            for start in (critic.centre, *output_biases):
                start.data.copy_(rows.mean(dim=0))
            adversaries.generator_optimiser.param_groups[0]["lr"] = _GENERATOR_SLOWING * self.rate

        def run_epoch(_: int) -> None:
            # Fitted on first use, because a finished checkpoint does not need it.
            frozen = train.shared("frozen softmax", pretrain)
            weights, bias = tensor(frozen.weights, train.device), tensor(frozen.bias, train.device)
            model = ClassLossGan(adversaries, weights, bias, self.class_loss)
            for _ in range(max(-(-len(rows) // self.batch), _MIN_STEPS_PER_EPOCH)):
                model.iterate(rows, labels, semantics)
                if self.stabilised:
                    for mean, now in zip(average.parameters(), generator.parameters(), strict=True):
                        mean.data.lerp_(now.data, _AVERAGING)

        settings = settings_of(self, but=CLASSIFIER_SETTINGS)
        state = {**adversaries.state, "average": average}
        run_epochs(train, settings, self.epochs, state, run_epoch)
        return average if self.stabilised else generator
