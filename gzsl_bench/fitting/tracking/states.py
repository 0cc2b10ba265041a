"""The state of a file or folder when a plugin used it, and whether it is still the same."""

import hashlib
import os
import stat
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, Literal, cast

from numpy.typing import NDArray

from gzsl_bench.digests import digest

Kind = Literal["file", "listing", "tree", "variable"]
"""What counts: a file's content, the names in a folder, every file below a folder, or the value
of an environment variable."""

Inputs = Mapping[str, list[str]]
"""A stamp and a digest for each "KIND:PATH". A relative path stays relative."""

MISSING, FOLDER, VARIABLE, UNKNOWN = "missing", "folder", "variable", "unknown"
"""In place of a digest. Nothing matches what is unknown."""

MOST_FILES = 20_000
# Some file systems keep times so coarsely that a second write this soon leaves the same stamp.
_SETTLED_SECONDS = 2
_QUICK_BYTES = 2**24
_DIGESTS: dict[str, str] = {}


class Stored(dict[str, NDArray[Any]]):
    """A cache entry's arrays, with the user's files that they depend on."""

    def __init__(self, arrays: Mapping[str, NDArray[Any]], inputs: Inputs) -> None:
        super().__init__(arrays)
        self.inputs = inputs


@dataclass
class State:
    """A settled file is only stamped at first, since most files that are opened never matter."""

    path: Path
    stamp: str = ""
    value: str | None = None

    def digest(self) -> str:
        if self.value is None:
            value = _DIGESTS.get(self.stamp) or _content_digest(self.path)
            self.value = UNKNOWN
            with suppress(OSError):
                if _stamp(self.path.stat()) == self.stamp:
                    self.value = _DIGESTS[self.stamp] = value
        return self.value

    def same_as(self, other: State) -> bool:
        if self.stamp and self.stamp == other.stamp:
            return True
        return self.digest() == other.digest() != UNKNOWN


def state_of(kind: Kind, name: str) -> State:
    if kind == "variable":
        return State(Path(), value=f"{VARIABLE} {digest(os.environ.get(name))}")
    path = Path(name).absolute()
    try:
        status = path.stat()
        if stat.S_ISREG(status.st_mode):
            settled = time.time() - status.st_mtime > _SETTLED_SECONDS
            if settled or status.st_size > _QUICK_BYTES:
                return State(path, _stamp(status))
            return State(path, value=_content_digest(path))
        if stat.S_ISCHR(status.st_mode):
            return State(path, value=MISSING)  # Such as the null device.
        if not stat.S_ISDIR(status.st_mode):
            return State(path, value=UNKNOWN)  # A pipe never gives the same twice.
        if kind == "listing":
            names = sorted({child.name for child in path.iterdir()} - {"__pycache__"})
            return State(path, value=f"{FOLDER} {digest(names)}")
        if kind == "tree":
            files = sorted(islice(_stamps_below(path), MOST_FILES))
            whole = len(files) < MOST_FILES
            return State(path, value=f"{FOLDER} {digest(files)}" if whole else UNKNOWN)
        return State(path, value=FOLDER)
    except OSError, ValueError:
        return State(path, value=MISSING)


def current_state(key: str) -> State:
    kind, _, name = key.partition(":")
    return state_of(cast(Kind, kind), name)


def unchanged(inputs: Inputs) -> bool:
    return all(current_state(key).same_as(State(Path(), *state)) for key, state in inputs.items())


def merged(*several: Inputs) -> Inputs:
    """What depends on two states of one file matches neither."""
    result: dict[str, list[str]] = {}
    for inputs in several:
        for key, state in inputs.items():
            if result.setdefault(key, state)[1] != state[1]:
                result[key] = ["", UNKNOWN]
    return result


def _stamp(status: os.stat_result) -> str:
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _stamps_below(folder: Path) -> Iterator[str]:
    for parent, folders, files in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if name not in ("__pycache__", ".git")]
        for name in files:
            with suppress(OSError):
                status = (path := Path(parent, name)).stat()
                yield f"{path.relative_to(folder)} {status.st_size} {status.st_mtime_ns}"


def _content_digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:32]
    except OSError:
        return MISSING
