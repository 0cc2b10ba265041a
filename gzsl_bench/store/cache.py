"""The stage cache: one folder of .npy files for each key, which appears whole or not at all."""

import json
import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from gzsl_bench.files import write_text
from gzsl_bench.fitting.context import Arrays
from gzsl_bench.fitting.tracking import events
from gzsl_bench.fitting.tracking.states import Inputs, Stored, unchanged
from gzsl_bench.store import owned
from gzsl_bench.store.owned import MANIFEST, OUR_PARTIAL, SIGNATURE
from gzsl_bench.store.tally import Tally

DEFAULT_LIMIT_GB = 20.0
_MAP_FROM_BYTES = 2**26
_PRUNE_SECONDS = 60
_ABANDONED_SECONDS = 24 * 3600


@dataclass(frozen=True)
class Entry:
    folder: Path
    files: list[Path]
    size: int
    used_at: float


class StageCache:
    """Several processes can share it. Past its limit, the least recently used entries go.

    Its folder may hold the user's files too. They are neither counted nor removed.
    """

    def __init__(self, root: Path, limit_gb: float = DEFAULT_LIMIT_GB) -> None:
        self.root, self.limit_gb = root, limit_gb
        self._stages = root / "stages"
        self._workspaces = root / "workspaces"
        self._locks = self._workspaces / f".{SIGNATURE}-locks"
        """Files here are emptied and removed, so it has a name that only we would use."""
        self._tally = Tally(self._locks / "tally")
        self._verified: dict[str, bytes] = {}
        """The manifests of the entries that were checked or written since `finish`."""
        self._protected: set[str] = set()
        self._grown, self._pruned_at = False, time.monotonic()

    def load(self, key: str) -> Stored | None:
        """None if the entry is absent or damaged, or if a file that it depends on has changed."""
        entry = self._stages / key
        with events.unheard(), suppress(OSError, ValueError, EOFError, LookupError, TypeError):
            text = (entry / MANIFEST).read_bytes()
            manifest = json.loads(text)
            checksums, inputs = manifest["arrays"], manifest["inputs"]
            if self._verified.get(key) != text:
                if not unchanged(inputs) or _checksums(entry, checksums) != checksums:
                    return None
                os.utime(entry)
                self._verified[key] = text
            arrays = {name: _read(entry / f"{name}.npy") for name in checksums}
            # A process whose files differ may have replaced it meanwhile.
            if (entry / MANIFEST).read_bytes() == text:
                return Stored(arrays, inputs)
        return None

    def store(
        self, key: str, compute: Callable[[Path], Arrays], inputs: Callable[[], Inputs] = dict
    ) -> Stored:
        """`inputs`, called after `compute`, gives the user's files that the result depends on."""
        self._stages.mkdir(parents=True, exist_ok=True)
        self.prune_now_and_then()
        with events.unheard():
            scratch = TemporaryDirectory("", OUR_PARTIAL, self._stages, ignore_cleanup_errors=True)
        with events.ignoring(Path(scratch.name)), scratch:
            folder = Path(scratch.name, key)
            folder.mkdir()
            computed = compute(folder)
            with events.unheard():
                for name, array in computed.items():
                    with (folder / f"{name}.npy").open("wb") as file:
                        np.save(file, array, allow_pickle=False)
                return self._install(folder, inputs())

    def _install(self, folder: Path, inputs: Inputs) -> Stored:
        key, entry = folder.name, self._stages / folder.name
        paths = {path.stem: path for path in folder.glob("*.npy")}
        text = json.dumps({SIGNATURE: key, "arrays": _checksums(folder, paths), "inputs": inputs})
        (folder / MANIFEST).write_bytes(text.encode())
        # Large arrays are mapped only afterwards: Windows renames no folder with a mapped file.
        arrays = {n: _read(p) for n, p in paths.items() if p.stat().st_size <= _MAP_FROM_BYTES}
        self._verified.pop(key, None)
        self._tally.add(_size(owned.files_below(folder)))
        # Another process may store the same result first.
        with suppress(OSError):
            if entry.is_dir() and not entry.is_symlink() and self.load(key) is None:
                # Its manifest may be damaged, but we computed its name and its files' names.
                files = owned.owned_files(entry) or [entry / p.name for p in folder.iterdir()]
                owned.remove(entry, files)
            folder = folder.rename(entry)
            self._verified[key] = text.encode()
        arrays |= {name: _read(folder / f"{name}.npy") for name in paths.keys() - arrays.keys()}
        return Stored(arrays, inputs)

    @contextmanager
    def workspace(self, key: str, keep: bool) -> Iterator[Path]:
        folder = self._workspaces / key
        self._workspaces.mkdir(parents=True, exist_ok=True)
        with self._lock(key, wait=True):
            if not (folder / MANIFEST).exists():
                write_text(folder / MANIFEST, json.dumps({SIGNATURE: key}))
            (folder / owned.WORK).mkdir(exist_ok=True)
            os.utime(folder)
            try:
                with events.ignoring(folder):
                    yield folder / owned.WORK
                if not keep:
                    owned.remove(folder, owned.owned_files(folder) or [])
            finally:
                with events.unheard():
                    self._tally.add(_size(owned.files_below(folder)))

    def _lock(self, key: str, wait: bool) -> AbstractContextManager[object]:
        from filelock import FileLock

        return FileLock(self._locks / f"{key}.lock", timeout=-1 if wait else 0)

    def entries(self) -> list[Entry]:
        """Stages and kept checkpoints, least recently used first."""
        found = []
        for folder in [*self._stages.glob("*/"), *self._workspaces.glob("*/")]:
            # Another process may remove it meanwhile.
            with suppress(OSError):
                if (files := owned.owned_files(folder)) is not None:
                    found.append(Entry(folder, files, _size(files), folder.stat().st_mtime))
        return sorted(found, key=lambda entry: entry.used_at)

    def protect(self, key: str) -> None:
        """Keep an entry, whatever the limit, until `finish`."""
        self._protected.add(key)

    def prune_now_and_then(self) -> None:
        """Called whenever the cache grows. Measuring it every time would be slow."""
        self._grown = True
        if time.monotonic() - self._pruned_at > _PRUNE_SECONDS:
            self._prune_if_needed()

    def finish(self) -> None:
        self._protected.clear()
        self._verified.clear()
        if self._grown:
            self._prune_if_needed()

    def _prune_if_needed(self) -> None:
        self._pruned_at = time.monotonic()
        with events.unheard(), suppress(FileNotFoundError):
            # What a killed run left behind is in no tally.
            ages = (time.time() - p.stat().st_mtime for p in self._stages.glob(f"{OUR_PARTIAL}*"))
            if (
                self._tally.total() > 1e9 * self.limit_gb
                or max(ages, default=0) > _ABANDONED_SECONDS
            ):
                self.prune()

    def prune(self, limit_gb: float | None = None) -> None:
        """Remove entries until the rest fit. Those that are being written stay."""
        limit = 1e9 * (self.limit_gb if limit_gb is None else limit_gb)
        with events.unheard():
            entries = self.entries()
            size = sum(entry.size for entry in entries)
            for entry in entries:
                if entry.folder.name.startswith(OUR_PARTIAL):
                    unwanted = time.time() - entry.used_at > _ABANDONED_SECONDS
                else:
                    is_full = size > limit or not limit
                    unwanted = is_full and entry.folder.name not in self._protected
                if unwanted and self._remove(entry):
                    size -= entry.size
            if entries:
                self._tally.restart(size)

    def _remove(self, entry: Entry) -> bool:
        is_stage = entry.folder.parent == self._stages
        # A workspace that is in use times out, which is an OSError.
        with suppress(OSError), nullcontext() if is_stage else self._lock(entry.folder.name, False):
            files = entry.files if is_stage else owned.owned_files(entry.folder) or []
            return owned.remove(entry.folder, files)
        return False


def _size(files: Iterable[Path]) -> int:
    return sum(path.lstat().st_size for path in files)


def _checksums(folder: Path, names: Iterable[str]) -> dict[str, int]:
    return {name: owned.checksum(folder / f"{name}.npy") for name in names}


def _read(path: Path) -> np.ndarray:
    return np.load(path, mmap_mode="r" if path.stat().st_size > _MAP_FROM_BYTES else None)
