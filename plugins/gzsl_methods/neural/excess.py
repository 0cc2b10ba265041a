"""wᵀ max(0, x - v) for every pair of a row x and a class's v, in blocks that stay in cache."""

from typing import Any

import torch
from torch import Tensor

_CACHED_CELLS = 2**18


def _classes_in_a_block(rows: Tensor) -> int:
    return max(_CACHED_CELLS // rows.numel(), 1) if rows.is_cpu else 64


class _Excess(torch.autograd.Function):
    """Autograd would keep all rows × classes × features numbers; this recomputes them."""

    @staticmethod
    def forward(context: Any, rows: Tensor, v: Tensor, w: Tensor) -> Tensor:
        context.save_for_backward(rows, v, w)
        blocks = v.split(_classes_in_a_block(rows))
        return torch.cat([(rows - block[:, None]).relu_() @ w for block in blocks]).T

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        rows, v, w = context.saved_tensors
        size, weights = _classes_in_a_block(rows), gradients[0].T.contiguous()[:, None]
        of_v, of_w = [], torch.zeros_like(w)
        for block, weight in zip(v.split(size), weights.split(size), strict=True):
            excess = (rows - block[:, None]).relu_()
            of_w += weight.flatten() @ excess.flatten(0, 1)
            of_v.append((weight @ excess.sign_())[:, 0])
        return None, -w * torch.cat(of_v), of_w


def weighted_excess(rows: Tensor, v: Tensor, w: Tensor) -> Tensor:
    """Rows × classes, with gradients for `v` and `w`."""
    return _Excess.apply(rows, v, w)  # type: ignore[no-untyped-call]
