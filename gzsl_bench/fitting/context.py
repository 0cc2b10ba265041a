"""What the runs on one dataset share, in one process."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

from numpy.typing import NDArray

from gzsl_bench.api import Dataset, Metric
from gzsl_bench.data.splits import Splits
from gzsl_bench.errors import UsageError, unknown
from gzsl_bench.fitting.tracking.states import Inputs, Stored, merged
from gzsl_bench.progress import Progress

Arrays = Mapping[str, NDArray[Any]]


class Cache(Protocol):
    def load(self, key: str) -> Stored | None: ...

    def store(
        self, key: str, compute: Callable[[Path], Arrays], inputs: Callable[[], Inputs] = dict
    ) -> Stored:
        """Keep what `compute` returns, and the .npy files that it writes in the given folder.

        They are served for as long as the user's files that `inputs` then gives are unchanged.
        """

    def workspace(self, key: str, keep: bool) -> AbstractContextManager[Path]:
        """A locked folder that survives an interruption, and success too if `keep`."""


@dataclass(frozen=True, eq=False)
class Context:
    dataset: Dataset
    cache: Cache
    requested_device: str
    progress: Progress
    metrics: Sequence[Metric] = ()
    inputs: dict[str, Inputs] = field(default_factory=dict)
    """For each role, the user's files behind the results that the current run has used."""
    _splits: dict[int, Splits] = field(default_factory=dict)

    def depend_on(self, role: str, inputs: Inputs) -> None:
        if self.inputs.get(role) != inputs:
            self.inputs[role] = merged(self.inputs.get(role, {}), inputs)

    def splits(self, seed: int) -> Splits:
        if seed not in self._splits:
            self._splits[seed] = Splits.of(self.dataset, seed)
        return self._splits[seed]

    @cached_property
    def device(self) -> str:
        """Asked only for methods that use a device, because importing torch is slow."""
        return resolve_device(self.requested_device)


def checked_device(name: str) -> str:
    """In lower case. It does not ask torch whether the device exists."""
    if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", name.lower()):
        raise unknown("device", name.lower(), ["auto", "cpu", "cuda", "cuda:N", "mps"])
    return name.lower()


def resolve_device(requested: str) -> str:
    if requested == "cpu":
        return "cpu"
    import torch

    if requested == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    if requested == "mps":
        available = torch.backends.mps.is_available()
    else:
        available = int(requested.partition(":")[2] or 0) < torch.cuda.device_count()
    if not available:
        raise UsageError(f"device '{requested}' is not available to torch")
    return requested
