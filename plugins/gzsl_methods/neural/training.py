"""The epoch loop of every torch method: seeded, checkpointed and resumable."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from pickle import UnpicklingError
from time import monotonic
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gzsl_bench.api import Floats, TrainingSet
from gzsl_methods.neural.optimisers import Optimiser
from gzsl_methods.neural.products import Linear

CHECKPOINT_SECONDS = 30.0
State = Mapping[str, nn.Module | Optimiser]


def tensor(array: np.ndarray, device: str | torch.device) -> Tensor:
    """Shares the array's memory where it can, so it must not be changed in place."""
    dtype = np.float32 if array.dtype.kind == "f" else np.int64
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        # Torch warns of a read-only array, but a copy of a mapped one might not fit.
        return torch.from_numpy(np.ascontiguousarray(array, dtype)).to(device)


def as_array(values: Tensor) -> Floats:
    return values.detach().cpu().numpy()


@torch.no_grad()
def apply(module: nn.Module, *inputs: Floats) -> Floats:
    device = next(module.parameters()).device
    return as_array(module(*(tensor(array, device) for array in inputs)))


def mlp(*widths: int, bias: bool = True) -> nn.Sequential:
    """Linear layers with a ReLU between each two."""
    layers: list[nn.Module] = []
    for number in range(len(widths) - 1):
        layers += [Linear(widths[number], widths[number + 1], bias=bias), nn.ReLU()]
    return nn.Sequential(*layers[:-1])


def batches(rows: Tensor, size: int) -> tuple[Tensor, ...]:
    """One epoch's shuffled indices into `rows`."""
    return torch.randperm(len(rows), device=rows.device).split(size)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed torch for a block, and leave the caller's random state as it was."""
    if torch.cuda.is_initialized():
        kind, count = "cuda", torch.cuda.device_count()
    else:
        kind, count = ("mps", 1) if torch.backends.mps.is_available() else ("cuda", 0)
    with torch.random.fork_rng(devices=range(count), device_type=kind):
        torch.default_generator.manual_seed(seed)
        if count:
            (torch.cuda.manual_seed_all if kind == "cuda" else torch.mps.manual_seed)(seed)
        yield


def settings_of(method: object, *, but: Iterable[str] = ()) -> dict[str, Any]:
    """A method's settings, less those named."""
    ignored = set(but)
    return {k: v for k, v in vars(method).items() if not k.endswith("_") and k not in ignored}


def run_epochs(
    train: TrainingSet,
    settings: Mapping[str, Any],
    epochs: int,
    state: State,
    run_epoch: Callable[[int], None],
) -> None:
    """Bring `state` to `epochs`, from the latest checkpoint of the same `settings` before it.

    Each epoch has its own seed, so a resumed run ends as an unbroken one does, and a search over
    epoch counts costs one training. Optimisers are kept only for the latest epoch.
    """
    store = _Checkpoints(train.workspace, settings, state) if train.workspace else None
    start = store.restore(epochs) if store else 0
    saved_at = monotonic()
    for epoch in range(start, epochs):
        with seeded(int(np.random.default_rng([train.seed, epoch]).integers(2**31))):
            run_epoch(epoch)
        train.progress((epoch + 1 - start) / (epochs - start))
        finished = epoch + 1 == epochs
        if store and (finished or monotonic() - saved_at >= CHECKPOINT_SECONDS):
            store.save(epoch + 1, finished)
            saved_at = monotonic()


class _Checkpoints:
    def __init__(
        self,
        workspace: Path,
        settings: Mapping[str, Any],
        state: State,
    ) -> None:
        self._folder = workspace / sha256(repr(sorted(settings.items())).encode()).hexdigest()[:16]
        self._folder.mkdir(exist_ok=True)
        self._state = state

    def restore(self, epochs: int) -> int:
        """Load the best starting point, and return its epoch."""
        for name in (f"finished-{epochs}.pt", "latest.pt"):
            try:
                saved = torch.load(self._folder / name, map_location="cpu", weights_only=True)
            except OSError, RuntimeError, EOFError, UnpicklingError:
                continue
            if saved["epoch"] <= epochs:
                for key, values in saved["state"].items():
                    self._state[key].load_state_dict(values)
                return saved["epoch"]
        return 0

    def save(self, epoch: int, finished: bool) -> None:
        self._write("latest.pt", epoch, self._state)
        if finished:
            modules = {k: part for k, part in self._state.items() if isinstance(part, nn.Module)}
            self._write(f"finished-{epoch}.pt", epoch, modules)

    def _write(self, name: str, epoch: int, parts: Mapping[str, Any]) -> None:
        partial = self._folder / "partial"
        state = {key: part.state_dict() for key, part in parts.items()}
        content = BytesIO()
        torch.save({"epoch": epoch, "state": state}, content)
        # Written by Python, which reports a full disk as one.
        partial.write_bytes(content.getbuffer())
        partial.replace(self._folder / name)
