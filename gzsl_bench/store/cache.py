"""The stage cache: one folder of .npy files for each key, which appears whole or not at all."""

import json
import os
import shutil
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from gzsl_bench.files import PARTIAL, write_atomically
from gzsl_bench.fitting.context import Arrays

DEFAULT_LIMIT_GB = 20.0
_MAP_FROM_BYTES = 2**26
_MANIFEST = "manifest.json"
_PRUNE_SECONDS = 60
_ABANDONED_SECONDS = 24 * 3600


@dataclass(frozen=True)
class Entry:
    folder: Path
    size: int
    used_at: float


class StageCache:
    """Several processes can share it. Past its limit, the least recently used entries go."""

    def __init__(self, root: Path, limit_gb: float = DEFAULT_LIMIT_GB) -> None:
        self.root, self.limit_gb = root, limit_gb
        self._stages = root / "stages"
        self._workspaces = root / "workspaces"
        self._verified: set[str] = set()
        self._protected: set[str] = set()
        self._grown, self._pruned_at = False, time.monotonic()

    def load(self, key: str) -> Arrays | None:
        """None if the entry is absent or damaged."""
        entry = self._stages / key
        try:
            checksums = json.loads((entry / _MANIFEST).read_bytes())
            if key not in self._verified:
                if not checksums or _checksums(entry) != checksums:
                    return None
                os.utime(entry)
                self._verified.add(key)
            return {name: _read(entry / f"{name}.npy") for name in checksums}
        except (OSError, ValueError, EOFError):
            return None

    def store(self, key: str, compute: Callable[[Path], Arrays]) -> Arrays:
        entry = self._stages / key
        self._stages.mkdir(parents=True, exist_ok=True)
        self.prune_now_and_then()
        with TemporaryDirectory(prefix=PARTIAL, dir=self._stages) as scratch:
            folder = Path(scratch, key)
            folder.mkdir()
            for name, array in compute(folder).items():
                with (folder / f"{name}.npy").open("wb") as file:
                    np.save(file, array, allow_pickle=False)
            checksums = _checksums(folder)
            write_atomically(folder / _MANIFEST, lambda f: f.write(json.dumps(checksums).encode()))
            arrays = {name: _read(folder / f"{name}.npy") for name in checksums}
            self._verified.discard(key)
            if entry.exists() and self.load(key) is None:
                shutil.rmtree(entry, ignore_errors=True)
            # Another process may have stored the same result first.
            with suppress(OSError):
                folder.rename(entry)
                self._verified.add(key)
        return arrays

    @contextmanager
    def workspace(self, key: str, keep: bool) -> Iterator[Path]:
        from filelock import FileLock

        folder = self._workspaces / key
        self._workspaces.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            folder.mkdir(exist_ok=True)
            os.utime(folder)
            yield folder
            if not keep:
                shutil.rmtree(folder)

    def entries(self) -> list[Entry]:
        """Stages and kept checkpoints, least recently used first."""
        found = []
        for folder in [*self._stages.glob("*/"), *self._workspaces.glob("*/")]:
            # Another process may remove it meanwhile.
            with suppress(OSError):
                found.append(Entry(folder, _size(folder), folder.stat().st_mtime))
        return sorted(found, key=lambda entry: entry.used_at)

    def protect(self, key: str) -> None:
        """Keep an entry, whatever the limit, until `finish`."""
        self._protected.add(key)

    def prune_now_and_then(self) -> None:
        """Called whenever the cache grows. Measuring it every time would be slow."""
        self._grown = True
        if time.monotonic() - self._pruned_at > _PRUNE_SECONDS:
            self.prune()

    def finish(self) -> None:
        self._protected.clear()
        if self._grown:
            self.prune()

    def prune(self, limit_gb: float | None = None) -> None:
        """Remove entries until the rest fit. Those that are being written stay."""
        from filelock import FileLock, Timeout

        self._pruned_at = time.monotonic()
        entries = self.entries()
        limit = 1e9 * (self.limit_gb if limit_gb is None else limit_gb)
        excess = sum(entry.size for entry in entries) - limit
        for entry in entries:
            if entry.folder.name.startswith(PARTIAL):
                if time.time() - entry.used_at > _ABANDONED_SECONDS:
                    shutil.rmtree(entry.folder, ignore_errors=True)
            elif (excess > 0 or not limit) and entry.folder.name not in self._protected:
                if entry.folder.parent == self._stages:
                    shutil.rmtree(entry.folder, ignore_errors=True)
                else:
                    with suppress(Timeout), FileLock(entry.folder.with_suffix(".lock"), timeout=0):
                        shutil.rmtree(entry.folder, ignore_errors=True)
                excess -= entry.size


def _size(folder: Path | str) -> int:
    with os.scandir(folder) as items:
        return sum(_size(item.path) if item.is_dir() else item.stat().st_size for item in items)


def _checksums(folder: Path) -> dict[str, int]:
    checksums = {}
    for path in folder.glob("*.npy"):
        checksums[path.stem] = 0
        with path.open("rb") as file:
            while chunk := file.read(2**22):
                checksums[path.stem] = zlib.crc32(chunk, checksums[path.stem])
    return checksums


def _read(path: Path) -> np.ndarray:
    return np.load(path, mmap_mode="r" if path.stat().st_size > _MAP_FROM_BYTES else None)
