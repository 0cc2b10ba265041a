"""Adam and SGD, as direct calls of the kernels behind `torch.optim`, and with the same results.

Its classes import torch's compiler, which takes seconds, and on a small network their own
bookkeeping costs more than the step.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping

import torch
from torch import Tensor


class Optimiser(ABC):
    """`rate` may be changed between steps."""

    def __init__(self, parameters: Iterable[Tensor], rate: float, decay: float) -> None:
        self.parameters, self.rate, self.decay = list(parameters), rate, decay
        self._state = {"means": [torch.zeros_like(p) for p in self.parameters]}

    @abstractmethod
    def _move(
        self, parameters: list[Tensor], gradients: list[Tensor], state: Mapping[str, list[Tensor]]
    ) -> None: ...

    @torch.no_grad()
    def step(self) -> None:
        """Moves the parameters that have a gradient."""
        gradients = {n: p.grad for n, p in enumerate(self.parameters) if p.grad is not None}
        state = {name: [each[n] for n in gradients] for name, each in self._state.items()}
        self._move([self.parameters[n] for n in gradients], list(gradients.values()), state)

    def descend(self, loss: Tensor) -> None:
        for parameter in self.parameters:
            parameter.grad = None
        loss.backward()
        self.step()

    def state_dict(self) -> dict[str, list[Tensor]]:
        return self._state

    def load_state_dict(self, state: Mapping[str, list[Tensor]]) -> None:
        for name, tensors in self._state.items():
            for own, saved in zip(tensors, state[name], strict=True):
                own.copy_(saved)


class Adam(Optimiser):
    def __init__(
        self,
        parameters: Iterable[Tensor],
        rate: float,
        decay: float = 0.0,
        betas: tuple[float, float] = (0.9, 0.999),
    ) -> None:
        super().__init__(parameters, rate, decay)
        self._betas = betas
        self._state["squares"] = [torch.zeros_like(p) for p in self.parameters]
        self._state["steps"] = [p.new_zeros((), dtype=torch.float32) for p in self.parameters]

    def _move(
        self, parameters: list[Tensor], gradients: list[Tensor], state: Mapping[str, list[Tensor]]
    ) -> None:
        torch._foreach_add_(state["steps"], 1)
        torch._fused_adam_(
            parameters,
            gradients,
            state["means"],
            state["squares"],
            [],
            state["steps"],
            lr=self.rate,
            beta1=self._betas[0],
            beta2=self._betas[1],
            weight_decay=self.decay,
            eps=1e-8,
            amsgrad=False,
            maximize=False,
        )


class Sgd(Optimiser):
    """With a momentum of 0.9."""

    def _move(
        self, parameters: list[Tensor], gradients: list[Tensor], state: Mapping[str, list[Tensor]]
    ) -> None:
        torch._fused_sgd_(
            parameters,
            gradients,
            state["means"],
            lr=self.rate,
            momentum=0.9,
            weight_decay=self.decay,
            dampening=0.0,
            nesterov=False,
            maximize=False,
            is_first_step=False,
        )
