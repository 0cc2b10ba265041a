"""Which files in the cache's folder are provably ours. No others are ever removed."""

import json
import os
import re
import zlib
from contextlib import suppress
from pathlib import Path

from gzsl_bench.files import PARTIAL
from gzsl_bench.fitting.tracking.inputs import JOURNAL

MANIFEST = "manifest.json"
SIGNATURE = "gzsl-bench"
"""The manifest's field that holds the entry's key. A copy under another name is the user's."""
OUR_PARTIAL = f"{PARTIAL}{SIGNATURE}-"
WORK = "work"
"""The part of a workspace's folder that the method is given."""

_RELEASED_KEY = re.compile(r"[0-9a-f]{32}")
_RELEASED_CHECKPOINT = re.compile(r"[0-9a-f]{16}/(latest\.pt|finished-\d+\.pt|partial)")


def checksum(path: Path) -> int:
    value = 0
    with path.open("rb") as file:
        while chunk := file.read(2**22):
            value = zlib.crc32(chunk, value)
    return value


def owned_files(folder: Path) -> list[Path] | None:
    """Our files in a stage's or workspace's folder, the proof last. None if it is not ours."""
    if folder.is_symlink() or not folder.is_dir():
        return None
    if folder.name.startswith(OUR_PARTIAL):
        return files_below(folder)
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
    except FileNotFoundError:
        return _released_workspace(folder)
    except ValueError:
        return None
    if not isinstance(manifest, dict):
        return None
    arrays = {path.stem: path for path in folder.glob("*.npy")}
    if manifest.get(SIGNATURE) == folder.name:
        listed = [path for name, path in arrays.items() if name in manifest.get("arrays", ())]
        return [*listed, *files_below(folder / WORK), *folder.glob(JOURNAL), folder / MANIFEST]
    # Release 0.1.0 did not sign, but nothing else has its checksums under a key's name.
    if _RELEASED_KEY.fullmatch(folder.name) and manifest and manifest.keys() <= arrays.keys():
        paths = [arrays[name] for name in manifest]
        if [*map(checksum, paths)] == [*manifest.values()]:
            return [*paths, folder / MANIFEST]
    return None


def _released_workspace(folder: Path) -> list[Path] | None:
    if folder.parent.name != "workspaces" or not _RELEASED_KEY.fullmatch(folder.name):
        return None
    files = files_below(folder)
    names = (path.relative_to(folder).as_posix() for path in files)
    return files if files and all(map(_RELEASED_CHECKPOINT.fullmatch, names)) else None


def files_below(folder: Path) -> list[Path]:
    """A link counts as a file, and is not followed."""
    if folder.is_symlink() or not folder.is_dir():
        return []
    with os.scandir(folder) as found:
        items = [(Path(item.path), item.is_dir(follow_symlinks=False)) for item in found]
    return [file for path, is_dir in items for file in (files_below(path) if is_dir else [path])]


def remove(folder: Path, files: list[Path]) -> bool:
    """Remove these files, and then the folders left empty. False if Windows has one in use."""
    try:
        for path in files:
            path.unlink(missing_ok=True)
    except OSError:
        return False
    for parent, _, _ in os.walk(folder, topdown=False):
        with suppress(OSError):
            Path(parent).rmdir()
    return True
