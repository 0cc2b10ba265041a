"""Runs a model's matrix products in half precision where that is fast.

Sums along the layers and normalisation stay in float32. That costs no time, and it leaves a
fifth of the error of casting the whole model.
"""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import torch

_PRIVATE_CALLS = ("_is_mkldnn_bf16_supported", "_reorder_linear_weight", "_linear_pointwise")
_GELUS = {"GELUActivation": "none", "GELUTanh": "tanh", "PytorchGELUTanh": "tanh"}
# In these blocks the activation takes the layer's output and nothing else.
_FEED_FORWARD = {
    "BertIntermediate": ("dense", "intermediate_act_fn"),
    "MPNetIntermediate": ("dense", "intermediate_act_fn"),
    "RobertaIntermediate": ("dense", "intermediate_act_fn"),
    "XLMRobertaIntermediate": ("dense", "intermediate_act_fn"),
    "SiglipMLP": ("fc1", "activation_fn"),
}


@dataclass(frozen=True)
class Hardware:
    device: str
    dtype: torch.dtype

    @classmethod
    def choose(cls, device: str, precision: str, tolerates_bfloat16: bool) -> Self:
        if precision != "auto":
            return cls(device, getattr(torch, precision))
        if device.startswith("cuda"):
            # float16 is finer, but overflows in some language models.
            has_bfloat16 = torch.cuda.get_device_capability(device) >= (8, 0)
            return cls(
                device, torch.bfloat16 if has_bfloat16 and tolerates_bfloat16 else torch.float16
            )
        is_fast = device == "cpu" and _cpu_has_bfloat16()
        return cls(device, torch.bfloat16 if is_fast and tolerates_bfloat16 else torch.float32)

    @property
    def is_cpu_bfloat16(self) -> bool:
        return self.device == "cpu" and self.dtype == torch.bfloat16 and _cpu_has_bfloat16()

    @property
    def batch_tokens(self) -> int:
        """A processor is fastest while a batch stays in its cache, and a GPU when it is full."""
        return 1024 if self.device == "cpu" else 32768

    def prepare(self, model: torch.nn.Module) -> None:
        model.to(self.device)
        for layer in model.modules():
            if isinstance(layer, torch.nn.MultiheadAttention) and layer.batch_first:
                layer.register_forward_pre_hook(_tokens_first)
        if self.is_cpu_bfloat16:
            _pack(model)

    def running(self) -> AbstractContextManager[Any]:
        if self.dtype == torch.float32:
            return nullcontext()
        return torch.autocast(torch.device(self.device).type, self.dtype)


def _cpu_has_bfloat16() -> bool:
    """Only with instructions for it: torch also emulates it, more slowly than float32."""
    native = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)()
    # These calls are private to torch. Without them, the public float32 path is taken.
    present = all(hasattr(torch.ops.mkldnn, name) for name in _PRIVATE_CALLS)
    return native and present and torch.ops.mkldnn._is_mkldnn_bf16_supported()


def _tokens_first(_: torch.nn.Module, inputs: tuple[Any, ...]) -> tuple[Any, ...]:
    """The same values in the layout that the layer wants. Else it copies its weights per token."""
    laid_out = {id(x): x.transpose(0, 1).contiguous().transpose(0, 1) for x in inputs[:3]}
    return *(laid_out[id(x)] for x in inputs[:3]), *inputs[3:]


class _PackedLinear(torch.nn.Module):
    """A linear layer whose weights are cast and laid out for oneDNN once, not at every call."""

    def __init__(self, layer: torch.nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = layer.weight, layer.bias
        self.gelu: str | None = None

    @cached_property
    def _packed(self) -> tuple[torch.Tensor, torch.Tensor | None]:
        weight = torch.ops.mkldnn._reorder_linear_weight(self.weight.bfloat16(), 1024)
        return weight, None if self.bias is None else self.bias.bfloat16()

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        activation = "none" if self.gelu is None else "gelu"
        return torch.ops.mkldnn._linear_pointwise(
            rows.bfloat16(), *self._packed, activation, [], self.gelu or ""
        )


def _pack(model: torch.nn.Module) -> None:
    for block in list(model.modules()):
        for name, layer in block.named_children():
            if type(layer) is torch.nn.Linear:
                setattr(block, name, _PackedLinear(layer))
        if names := _FEED_FORWARD.get(type(block).__name__):
            linear, activation = (getattr(block, name, None) for name in names)
            if isinstance(linear, _PackedLinear) and type(activation).__name__ in _GELUS:
                linear.gelu = _GELUS[type(activation).__name__]
                setattr(block, names[1], torch.nn.Identity())


def plain_attention(
    module: torch.nn.Module,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: None,
    scaling: float,
    **_: Any,
) -> tuple[torch.Tensor, None]:
    """For images, which have no mask. In bfloat16 it takes half the time of torch's CPU kernel."""
    weights = (query @ key.transpose(2, 3)).mul_(scaling).softmax(dim=-1)
    return (weights @ value).transpose(1, 2).contiguous(), None
