"""Tells installed libraries from the user's own files, wherever the libraries lie."""

import os
import sysconfig
from functools import cache, lru_cache
from importlib import metadata
from pathlib import Path

CORE_LIBRARIES = {"numpy": "numpy", "scipy": "scipy", "sklearn": "scikit-learn", "torch": "torch"}
"""Distributions by their modules. They are libraries even if built in place from source."""

_STANDARD = {Path(sysconfig.get_path("stdlib")), Path(sysconfig.get_path("stdlib")).resolve()}
_SITE_NAMES = ("site-packages", "dist-packages")


@lru_cache(maxsize=4096)
def library_of(file: str) -> Path | None:
    """The installed top-level package or module that an absolute path is part of, if any."""
    folder, name = os.path.split(os.path.normpath(file))
    around = library_of(folder) if name else None
    # A site-packages may lie in the standard library's folder.
    if around and around not in _STANDARD:
        return around
    path = Path(file)
    if path.is_symlink():
        real = os.path.realpath(file)
        return None if Path(real).is_symlink() else library_of(real)
    if path.parent.name in _SITE_NAMES or path in _STANDARD:
        return path
    if around:
        return around
    is_core = name in CORE_LIBRARIES and (path / "__init__.py").is_file()
    return path if is_core or name in _installed_in(path.parent) else None


@lru_cache(maxsize=1024)
def _installed_in(folder: Path) -> set[str]:
    """What an installer put in a folder that may hold the user's files too, as `--target` does."""
    try:
        records = [record.read_text("utf-8") for record in folder.glob("*.dist-info/RECORD")]
    except OSError, ValueError:
        return set()
    return {line.split(",")[0].split("/")[0] for text in records for line in text.splitlines()}


@cache
def _providers() -> dict[str, list[str]]:
    return dict(metadata.packages_distributions())


@cache
def distributions_of(module: str) -> dict[str, str]:
    """The versions of the distributions that provide a top-level module."""
    name = CORE_LIBRARIES.get(module, module)
    try:
        return {name: metadata.version(name)}
    except metadata.PackageNotFoundError:
        # Listing every distribution's files is slow, so it comes last.
        return {name: metadata.version(name) for name in _providers().get(module, ())}
