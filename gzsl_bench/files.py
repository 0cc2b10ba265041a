"""Writes files that appear whole or not at all, and never over a file that is not ours.

A file proves that it is ours by a digest: in its folder's ledger, or in the file itself.
"""

import errno
import hashlib
import os
import re
import shutil
import uuid
import zipfile
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from gzsl_bench.errors import UsageError

PARTIAL = ".partial-"
LEDGER = ".gzsl-bench-files"
_LEDGER_TITLE = "# gzsl-bench replaces these files only while they have these SHA-256 digests."


def safe_name(text: str) -> str:
    return re.sub(r"[^\w-]+", "_", text)


@contextmanager
def _staged(path: Path) -> Iterator[Path]:
    """Beside the destination, so that the rename is atomic. A link to it stays a link."""
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f"{PARTIAL}{uuid.uuid4().hex[:12]}")
    try:
        yield partial
        if os.name == "nt" and partial.is_dir() and target.is_dir():
            target.rmdir()  # Windows renames onto no folder, not even an empty one.
        partial.replace(target)
    except OSError as error:
        if error.errno and error.filename in (None, str(partial)):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        shutil.rmtree(partial, ignore_errors=True)
        with suppress(OSError):
            partial.unlink()


def write_atomically(path: Path, write: Callable[[BinaryIO], object]) -> None:
    """Replaces whatever is there, so it is only for folders that hold nothing of the user's."""
    with _staged(path) as partial, partial.open("wb") as file:
        write(file)


def write_text(path: Path, text: str) -> None:
    write_atomically(path, lambda file: file.write(text.encode()))


def _not_ours(*paths: Path) -> UsageError:
    others = f" (and {len(paths) - 1} more: {', '.join(p.name for p in paths[1:])})"
    return UsageError(
        f"{paths[0]}{others if paths[1:] else ''} was not written by gzsl-bench, or was edited "
        "since, so it is not replaced; move it away or choose another place"
    )


def write_output(path: Path, content: str | bytes, ours: Callable[[Path], object]) -> None:
    """Write one file. A different one that is there is replaced only if `ours` accepts it."""
    data = content.encode() if isinstance(content, str) else content
    if path.is_file() and path.stat().st_size == len(data) and path.read_bytes() == data:
        return
    if path.exists() and not (path.is_file() and ours(path)):
        raise _not_ours(path)
    write_atomically(path, lambda file: file.write(data))


def _seal(archive: zipfile.ZipFile) -> bytes:
    members = repr([(member.filename, member.CRC) for member in archive.infolist()])
    return b"gzsl-bench " + hashlib.sha256(members.encode()).hexdigest().encode()


def save_arrays(
    path: Path, arrays: Mapping[str, Any], ours: Callable[[Path], object] = lambda path: False
) -> None:
    """Write an .npz that its zip comment marks as ours, so that a later call may replace it.

    An unmarked file is replaced only if it holds the same arrays, or if `ours` accepts it.
    """
    content = BytesIO()
    np.savez_compressed(content, **arrays)
    with zipfile.ZipFile(content, "a") as archive:
        archive.comment = seal = _seal(archive)

    def replaceable(path: Path) -> object:
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as old:
            if _seal(old) in (old.comment, seal):
                return True
        return ours(path)

    write_output(path, content.getvalue(), replaceable)


def _file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _read_ledger(folder: Path) -> set[tuple[str, str]]:
    """Pairs of a file's name and a digest that it had when we wrote it."""
    if not (path := folder / LEDGER).exists():
        return set()
    title, *lines = path.read_text("utf-8", "replace").splitlines() or [""]
    if title != _LEDGER_TITLE:
        raise _not_ours(path)
    pairs = {(name, value) for value, _, name in (line.partition("  ") for line in lines)}
    return {p for p in pairs if p[0] and not Path(p[0]).anchor and ".." not in Path(p[0]).parts}


def _write_ledger(folder: Path, pairs: set[tuple[str, str]]) -> None:
    lines = [_LEDGER_TITLE, *(f"{value}  {name}" for name, value in sorted(pairs))]
    write_text(folder / LEDGER, "\n".join(lines) + "\n")


def publish(
    folder: Path,
    files: Mapping[str, str | bytes],
    *,
    outdated: Callable[[str], bool] = lambda name: False,
    inherited: Collection[str] = (),
    check: bool = False,
) -> list[Path]:
    """Write `files`, named by relative POSIX paths, in a folder that may hold the user's too.

    If one of the user's is in the way, nothing is written. Our earlier files that are not among
    `files` are removed if `outdated` accepts their names and nobody has edited them. `inherited`
    names files known to be from a release that kept no ledger. Returns the paths that changed;
    with `check`, those that would.
    """
    data = {name: c.encode() if isinstance(c, str) else c for name, c in files.items()}
    new = {name: hashlib.sha256(content).hexdigest() for name, content in data.items()}
    ledger = _read_ledger(folder)
    listed = {name for name, _ in ledger}
    names = {*new, *listed, *inherited}
    found = {name: _file_digest(folder / name) for name in names if (folder / name).is_file()}
    ours = {n for n in found if (n, found[n]) in ledger or (n in inherited and n not in listed)}
    written = [name for name in new if found.get(name) != new[name]]
    removed = sorted(name for name in ours - new.keys() if outdated(name))
    changed = [folder / name for name in [*removed, *written]]
    if check:
        return changed
    if foreign := [folder / n for n in written if n not in ours and (folder / n).exists()]:
        raise _not_ours(*foreign)
    kept = {(name, found[name]) for name in ours - {*new, *removed}} | set(new.items())
    if changed:
        # Both versions are ours until the end, in case we are interrupted.
        _write_ledger(folder, kept | {(name, found[name]) for name in ours})
    for name in removed:
        (folder / name).unlink()
    for name in written:
        with _staged(folder / name) as partial:
            partial.write_bytes(data[name])
    if changed or kept != ledger:
        _write_ledger(folder, kept)
    return changed


def require_unused(path: Path) -> None:
    if path.exists() and not (path.is_dir() and not any(path.iterdir())):
        raise UsageError(f"{path} exists; remove it or choose another name")


def require_room(path: Path, size: int) -> None:
    """Refuse at once what would fill the disk of `path`, which need not exist yet."""
    place = next(p for p in (path.absolute(), *path.absolute().parents) if p.exists())
    if size > (free := shutil.disk_usage(place).free):
        problem = f"it needs {size / 1e9:,.1f} GB of disk, but {free / 1e9:,.1f} GB is free"
        raise OSError(errno.ENOSPC, problem, str(path))


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """A folder to fill, which becomes `path` on success. It never replaces anything.

    Close and unmap its files before the end, or Windows refuses the rename.
    """
    require_unused(path)
    with _staged(path) as partial:
        partial.mkdir()
        yield partial


def _contents(folder: Path) -> set[tuple[str, str]]:
    paths = (path for path in folder.rglob("*") if path.is_file() and path != folder / LEDGER)
    return {(path.relative_to(folder).as_posix(), _file_digest(path)) for path in paths}


def require_replaceable(path: Path) -> None:
    """Refuse what `replaceable_folder` would, before long work is done for it."""
    if path.is_dir() and (foreign := _contents(path) - _read_ledger(path)):
        raise _not_ours(*(path / name for name, _ in sorted(foreign)[:5]))
    if path.exists() and not (path / LEDGER).exists():
        require_unused(path)


@contextmanager
def replaceable_folder(path: Path) -> Iterator[Path]:
    """Like `new_folder`, but it replaces an earlier one in which nothing was added or edited."""
    require_replaceable(path)
    with _staged(path) as partial:
        partial.mkdir()
        yield partial
        _write_ledger(partial, _contents(partial))
        require_replaceable(path)
        replaced = partial.with_name(f"{partial.name}-replaced")
        if path.exists():
            path.resolve().rename(replaced)
    shutil.rmtree(replaced, ignore_errors=True)
