"""What the stages of one run share: the cache, the seed and the device."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

from numpy.typing import NDArray

from gzsl_bench.errors import UsageError
from gzsl_bench.fitting.retention import Retained
from gzsl_bench.progress import Progress

Arrays = Mapping[str, NDArray[Any]]


class Cache(Protocol):
    def load(self, key: str) -> Arrays | None: ...

    def store(self, key: str, compute: Callable[[Path], Arrays]) -> Arrays:
        """Keep what `compute` returns, and the .npy files that it writes in the given folder."""

    def workspace(self, key: str, keep: bool) -> AbstractContextManager[Path]:
        """A locked folder that survives an interruption, and success too if `keep`."""


@dataclass(frozen=True)
class Context:
    cache: Cache
    seed: int
    requested_device: str
    progress: Progress
    retained: Retained = field(default_factory=Retained)

    @cached_property
    def device(self) -> str:
        """Asked only for methods that use a device, because importing torch is slow."""
        if self.requested_device == "cpu":
            return "cpu"
        import torch

        if self.requested_device == "auto":
            return "cuda" if torch.cuda.is_available() else "cpu"
        if (torch.device(self.requested_device).index or 0) >= torch.cuda.device_count():
            raise UsageError(f"device '{self.requested_device}' is not available to torch")
        return self.requested_device
