"""Matrix products through oneDNN, where torch's own are slow.

Torch multiplies with MKL, which leaves AVX-512 unused on AMD processors and so takes twice as long.
"""

from functools import cache
from typing import Any

import torch
from torch import Tensor, nn

_WORTH_A_CALL = 2**22
"""Below this many multiplications, oneDNN's overhead outweighs its speed."""


def _by_onednn(left: Tensor, right: Tensor, bias: Tensor | None) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(left, right.T, bias, "none", [], "")


@cache
def has_fast_path() -> bool:
    """The call is private to torch, so it is used only if it is there and answers rightly."""
    if torch.backends.cpu.get_cpu_capability() != "AVX512":
        return False
    left, right = torch.arange(12.0, dtype=torch.float32).view(2, 2, 3)
    bias = left.sum(dim=1)
    try:
        return torch.equal(_by_onednn(left, right.T, bias), left @ right.T + bias)
    except AttributeError, RuntimeError, TypeError:
        return False


def _is_faster(left: Tensor, columns: int) -> bool:
    return left.is_cpu and left.numel() * columns >= _WORTH_A_CALL and has_fast_path()


def product(left: Tensor, right: Tensor, bias: Tensor | None = None) -> Tensor:
    """`left @ right + bias` of single-precision matrices, without a gradient."""
    if _is_faster(left, right.shape[1]):
        return _by_onednn(left, right, bias)
    return left @ right if bias is None else torch.addmm(bias, left, right)


class _Affine(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        context.save_for_backward(rows, weight)
        return product(rows, weight.T, bias)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        (rows, weight), (gradient,) = context.saved_tensors, gradients
        of_rows, of_weight, of_bias = context.needs_input_grad
        return (
            product(gradient, weight) if of_rows else None,
            product(gradient.T, rows) if of_weight else None,
            gradient.sum(dim=0) if of_bias else None,
        )


def linear(rows: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """As `torch.nn.functional.linear`."""
    if not _is_faster(rows, len(weight)):
        return nn.functional.linear(rows, weight, bias)
    flat = _Affine.apply(rows.flatten(0, -2), weight, bias)  # type: ignore[no-untyped-call]
    return flat if rows.ndim == 2 else flat.unflatten(0, rows.shape[:-1])


class Linear(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        return linear(input, self.weight, self.bias)
