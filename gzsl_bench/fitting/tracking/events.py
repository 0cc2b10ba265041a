"""Listens to Python's audit events, to learn which code ran and which files it read.

A read is charged to every source file on the stack, for the rest of the process. So it still
counts when the plugin made it on import, or kept its result and never read the file again.
"""

import itertools
import os
import sys
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

from gzsl_bench.api import Method
from gzsl_bench.fitting.tracking.libraries import library_of
from gzsl_bench.fitting.tracking.states import (
    MOST_FILES,
    UNKNOWN,
    Kind,
    State,
    current_state,
    state_of,
)

_HARNESS = str(Path(__file__).parents[2]) + os.sep
_API = _HARNESS + "api" + os.sep
# These look through the folders on sys.path, and read source for tracebacks.
_MACHINERY = (
    "_frozen_importlib",
    "importlib._bootstrap",
    "importlib.metadata",
    "importlib_metadata",
    "linecache",
    "zipimport",
)
_MACHINERY_ASKED = "<machinery>"
_SERIALS = itertools.count(1)


@dataclass(eq=False)
class History:
    """What one source file has done in this process."""

    code: CodeType | None = None
    """As it was last executed. None if that was before we listened, or has not happened."""
    serial: int = 0
    """The place of that execution among all."""
    executed_at: float = 0
    replaced: bool = False
    """Another version of it ran earlier."""
    reads: dict[str, State] = field(default_factory=dict)
    named: dict[str, State] = field(default_factory=dict)
    """Paths that it mentions, which native code may have read unseen."""
    written: set[Path] = field(default_factory=set)


@dataclass(eq=False)
class _Watch:
    history: History
    on_read: Callable[[str, State], None]
    created: set[Path] = field(default_factory=set)


superseded: weakref.WeakSet[type] = weakref.WeakSet()
"""Method classes whose file has run again since, with other code or data."""

_histories: dict[str, History] = {}
_watches: list[_Watch] = []
_ignored = {Path("/proc"), Path("/sys"), Path(_HARNESS)}
_thread = threading.local()


def history_of(file: str) -> History:
    return _histories.get(file) or _histories.setdefault(file, History())


@contextmanager
def ignoring(folder: Path) -> Iterator[None]:
    """Meanwhile, nothing below this folder is a plugin's input."""
    _ignored.add(folder := folder.absolute())
    try:
        yield
    finally:
        _ignored.discard(folder)


def is_ignored(path: Path) -> bool:
    return not _ignored.isdisjoint((path, *path.parents))


@contextmanager
def unheard() -> Iterator[None]:
    """For our own reads."""
    before, _thread.busy = getattr(_thread, "busy", False), True
    try:
        yield
    finally:
        _thread.busy = before


@contextmanager
def watching(history: History, on_read: Callable[[str, State], None]) -> Iterator[None]:
    """Charge `history` with the reads of every thread, even where its file is not on the stack."""
    _watches.append(watch := _Watch(history, on_read))
    try:
        yield
    finally:
        _watches.remove(watch)


def _callers(frame: FrameType | None, importing: bool) -> Iterator[str]:
    """The source files on whose behalf something happens, from the innermost."""
    previous = ""
    while frame is not None:
        file = frame.f_code.co_filename
        if file.startswith(_HARNESS) and not file.startswith(_API):
            return
        if not str(frame.f_globals.get("__name__")).startswith(_MACHINERY):
            yield (previous := file)
        # `pkgutil.get_data` reads a plugin's data through the import system.
        elif (
            frame.f_code.co_name != "get_data"
            and not importing
            and (not previous or _library(previous))
        ):
            # The import system, or a library that is being imported, minds its own business.
            yield _MACHINERY_ASKED
            return
        frame = frame.f_back


def _library(file: str) -> Path | None:
    return Path(file) if file.startswith("<frozen") else library_of(str(Path(file).absolute()))


def _read(kind: Kind, name: str, frame: FrameType | None, importing: bool = False) -> None:
    files = set(_callers(frame, importing))
    if files == {_MACHINERY_ASKED}:
        return
    path = Path(name).absolute()
    places = {path, *path.parents}
    if is_ignored(path) or any(places & watch.created for watch in _watches):
        return
    watches = [] if _MACHINERY_ASKED in files else list(_watches)
    if library := library_of(str(path)):
        # An installed plugin's own data counts, but only for itself.
        files, watches = {file for file in files if _library(file) == library}, []
    if not (files - {_MACHINERY_ASKED} or watches):
        return
    state, keys = state_of(kind, name), [f"{kind}:{name}"]
    if not library and path.is_relative_to(Path.cwd()):
        # It may have been made absolute from the working folder, and so be another file elsewhere.
        keys.append(f"{kind}:{path.relative_to(Path.cwd())}")
    for history in {*map(history_of, files), *(watch.history for watch in watches)}:
        if len(history.reads) < MOST_FILES:
            history.reads.update(dict.fromkeys(keys, state))
        else:
            history.reads["file:"] = State(path, value=UNKNOWN)
    for watch, key in itertools.product(watches, keys):
        watch.on_read(key, state)


def _wrote(name: str, frame: FrameType | None, anew: bool) -> None:
    path = Path(name).absolute()
    if is_ignored(path):
        return
    for history in [*map(history_of, _callers(frame, False)), *(w.history for w in _watches)]:
        if len(history.written) < MOST_FILES:
            history.written.add(path)
    if anew:
        for watch in _watches:
            watch.created.add(path)


def _executed(code: CodeType, frame: FrameType | None) -> None:
    file = code.co_filename
    history = history_of(file)
    if history.code is not None or file in _EARLY_FILES:
        states = (history.named | history.reads).items()
        if history.code != code or not all(s.same_as(current_state(key)) for key, s in states):
            history = _histories[file] = History(replaced=True)
            superseded.update(c for c in _subclasses(Method) if file_of(c.__module__) == file)
    history.code, history.serial, history.executed_at = code, next(_SERIALS), time.time()
    if not _library(file):
        # No import statement shows a module that is loaded by a computed name.
        _read("file", file, frame, importing=True)


def file_of(module: str) -> str | None:
    return getattr(sys.modules.get(module), "__dict__", {}).get("__file__")


def _subclasses(base: type[Method]) -> Iterator[type[Method]]:
    for subclass in base.__subclasses__():
        yield subclass
        yield from _subclasses(subclass)


def _opened(frame: FrameType | None, name: str, flags: int) -> None:
    anew = bool(flags & (os.O_TRUNC | os.O_EXCL))
    if flags & (os.O_WRONLY | os.O_RDWR):
        _wrote(name, frame, anew)
    if not (anew or flags & os.O_WRONLY or name.endswith(".pyc")):
        _read("file", name, frame)


_EVENTS = {"exec", "open", "os.listdir", "os.scandir", "sqlite3.connect", "tempfile.mkdtemp"}


def _listen(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in _EVENTS or getattr(_thread, "busy", False):
        return
    # An exception here would break the call that is being audited.
    with unheard(), suppress(Exception):
        subject, frame = arguments[0], sys._getframe().f_back
        if event == "exec":
            if _is_module(subject):
                _executed(subject, frame)
        elif subject is None or isinstance(subject, str | bytes | os.PathLike):
            name = os.curdir if subject is None else os.fsdecode(subject)
            if event == "open":
                _opened(frame, name, arguments[2])
            elif event == "tempfile.mkdtemp":
                _wrote(name, frame, anew=True)
            else:
                _read("file" if event == "sqlite3.connect" else "listing", name, frame)


def _is_module(code: object) -> bool:
    return isinstance(code, CodeType) and code.co_name == "<module>" and code.co_filename[:1] != "<"


def _note_running_modules() -> None:
    """The script or plugin that is importing us started too early to be heard."""
    frame: FrameType | None = sys._getframe()
    while frame is not None:
        if _is_module(code := frame.f_code):
            _histories[code.co_filename] = History(code, executed_at=time.time())
        frame = frame.f_back


_EARLY_FILES = {file_of(module) for module in list(sys.modules)}
_note_running_modules()
sys.addaudithook(_listen)
