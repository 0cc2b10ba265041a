"""One training iteration of f-CLSWGAN."""

from dataclasses import dataclass

from torch import Tensor

from gzsl_methods.neural.gan import Adversaries
from gzsl_methods.neural.products import product
from gzsl_methods.neural.softmax import logit_gradient


@dataclass
class ClassLossGan:
    """Adversaries whose generator also answers to a frozen softmax."""

    adversaries: Adversaries
    class_weights: Tensor
    class_bias: Tensor
    class_loss: float

    def set_generator_gradients(
        self, vectors: Tensor, labels: Tensor, noise: Tensor | None = None
    ) -> None:
        fake = self.adversaries.generator(vectors, noise)
        logits = product(fake.detach(), self.class_weights.T, self.class_bias)
        gradient = self.adversaries.critic.fooling_gradient(fake, vectors)
        gradient += product(self.class_loss * logit_gradient(logits, labels), self.class_weights)
        self.adversaries.generator_optimiser.zero_grad()
        fake.backward(gradient)

    def iterate(self, rows: Tensor, labels: Tensor, semantics: Tensor) -> None:
        chosen = labels[self.adversaries.train_critic(rows, labels, semantics)]
        self.set_generator_gradients(semantics[chosen], chosen)
        self.adversaries.generator_optimiser.step()
