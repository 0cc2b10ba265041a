"""Digests of the code behind a result, so that editing it invalidates the cache."""

import uuid
import warnings
from collections.abc import Mapping
from functools import cache
from importlib.metadata import version
from pathlib import Path

from gzsl_bench.api import Method
from gzsl_bench.digests import digest
from gzsl_bench.fitting.tracking import events, running
from gzsl_bench.fitting.tracking.libraries import CORE_LIBRARIES
from gzsl_bench.fitting.tracking.source import Project


def _package_digest(name: str) -> str:
    files = sorted((Path(__file__).parents[1] / name).glob("*.py"))
    return digest([path.read_bytes().hex() for path in files])


# Taken on import, since the files may be upgraded under a process that runs for days.
_API = _package_digest("api")
_TUNING = digest(_package_digest("protocol"), _package_digest("fitting"))


@cache
def library_versions() -> dict[str, str]:
    return {name: version(name) for name in ("gzsl-bench", *CORE_LIBRARIES.values())}


def harness_digest() -> str:
    """Covers the code that tunes: every cached choice of settings depends on it."""
    return _TUNING


class Code:
    """A method's code, as its files were when this was made."""

    def __init__(self, method: type[Method]) -> None:
        self.owners = [
            owner
            for owner in method.__mro__
            if issubclass(owner, Method) and not owner.__module__.startswith("gzsl_bench.")
        ]
        self.project = Project()
        for owner in self.owners:
            if (file := events.file_of(owner.__module__)) and Path(file).is_file():
                self.project.add(owner.__module__, file)
        sources = self.project.sources.values()
        name = method.__qualname__, method.name, method.version
        contents = sorted(source.content.hex() for source in sources)
        self.files_digest = digest(name, contents, _API, library_versions(), self.project.libraries)
        """Equal in two processes that have the same files and libraries."""
        self.digest = self.files_digest
        self.source_digest = digest(name, sorted(source.meaning for source in sources))
        self.files = {Path(source.file).absolute() for source in sources}
        self.edited = list(running.edited_since_import(self.project))
        self._defined = running.definitions(self.project)
        self._signature = running.signature(self.project, self._defined, self.owners)
        # If no file holds the code that runs, only this process can trust its results.
        if not running.matches_files(self.project, self.owners):
            self.digest = self.source_digest = uuid.uuid4().hex
        elif patches := running.patches(self.project, self._defined):
            values = {name: getattr(value, "co_qualname", value) for name, value in patches.items()}
            self.digest, self.source_digest = uuid.uuid4().hex, digest(self.source_digest, values)

    def still_runs(self) -> bool:
        return self._signature == running.signature(self.project, self._defined, self.owners)


_CODES: dict[type[Method], Code] = {}


def code_of(method: type[Method]) -> Code:
    if method not in _CODES or not _CODES[method].still_runs():
        with events.unheard():
            _CODES[method] = Code(method)
        for file in _CODES[method].edited:
            warnings.warn(
                f"{file} was edited after it was imported, so this process still runs its old "
                "code; restart Python to run the new code",
                stacklevel=1,
            )
    return _CODES[method]


def method_digest(method: type[Method]) -> str:
    """For the cache. Covers a method's module, what that imports of its project, and libraries."""
    return code_of(method).digest


def source_digest(method: type[Method]) -> str:
    """For records. Covers the plugin's own code alone, less its comments and docstrings.

    It is the same on every machine and in every folder.
    """
    return code_of(method).source_digest


def same_sources(one: Mapping[str, str], other: Mapping[str, str]) -> bool:
    """Whether two records' `sources` are of one program, whose runs may be averaged.

    A key is a role, or "ROLE:FILE" for a data file. A file that only one of them names is no
    difference, since a run need not read all of a plugin's files.
    """
    compared = (key for key in {*one, *other} if ":" not in key or (key in one and key in other))
    return all(one.get(key) == other.get(key) for key in compared)
