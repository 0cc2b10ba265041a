"""Tells whether the code that runs in this process is the code that is in the files.

In a notebook it often is not: a module that was imported stays as it was when its file is edited.
"""

import ast
import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType

import psutil

from gzsl_bench.fitting.tracking import events
from gzsl_bench.fitting.tracking.source import Project, Source, nested_code

_SCALARS = (bool, int, float, str)

Definition = tuple[str, tuple[str, ...], object]
"""A module, the names that lead to a function or constant in it, and what its file says."""


def definitions(project: Project) -> list[Definition]:
    """The functions and constants that the project's own code never binds again."""
    rebound = {
        node.attr
        for source in project.sources.values()
        for node in source.nodes
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
    }
    found = []
    for module, source in project.sources.items():
        stores = (n for n in source.nodes if isinstance(n, ast.Name))
        counts = Counter(node.id for node in stores if isinstance(node.ctx, ast.Store))
        for names, value in _defined(source.tree.body if source.tree else [], ()):
            is_function = value is FunctionType
            if names[-1] not in rebound and counts[names[-1]] == (0 if is_function else 1):
                found.append((module, names, value))
    return found


def _defined(
    body: Sequence[ast.stmt], outer: tuple[str, ...]
) -> Iterator[tuple[tuple[str, ...], object]]:
    for node in body:
        match node:
            case ast.ClassDef(name=name):
                yield from _defined(node.body, (*outer, name))
            case ast.FunctionDef(name=name, decorator_list=[]):
                yield (*outer, name), FunctionType
            case (
                ast.Assign(targets=[ast.Name(id=name)], value=value)
                | ast.AnnAssign(target=ast.Name(id=name), value=value)
            ) if isinstance(value, ast.Constant) or (
                isinstance(value, ast.UnaryOp)
                and isinstance(value.op, ast.USub)
                and isinstance(value.operand, ast.Constant)
            ):
                yield (*outer, name), ast.literal_eval(value)


def _live(module: str, names: Iterable[str]) -> object:
    """A function's code or a scalar, as it is now. None for anything else."""
    value: object = sys.modules.get(module)
    for name in names:
        value = getattr(value, "__dict__", {}).get(name)
    if isinstance(value, FunctionType):
        return value.__code__
    return value if type(value) in _SCALARS else None


def signature(project: Project, defined: Sequence[Definition], owners: Sequence[type]) -> object:
    """It changes when a module is executed again with other content, or is patched."""
    histories = [events.history_of(source.file) for source in project.sources.values()]
    reloaded = any(history.replaced for history in histories)
    cells = [_used_globals(owner) for owner in owners if owner.__module__ not in project.sources]
    return histories, [h.serial for h in histories if reloaded], patches(project, defined), cells


def patches(project: Project, defined: Sequence[Definition]) -> dict[str, object]:
    """The constants and functions that were assigned from outside, as in `helper.SIGN = -1`."""
    return {
        ".".join(names): live
        for module, names, written in defined
        if (live := _live(module, names)) is not None
        and not _as_written(live, written, project.sources[module])
    }


def _as_written(live: object, written: object, source: Source) -> bool:
    if written is FunctionType:
        return isinstance(live, CodeType) and live in source.functions
    return written is None or live == written


def _used_globals(owner: type) -> dict[str, object]:
    """Of a class that has no file. Another cell of the notebook may redefine any of them."""
    used: dict[str, object] = {}
    waiting: list[object] = [owner]
    while waiting:
        item = waiting.pop()
        if getattr(item, "__module__", None) != owner.__module__:
            continue
        if isinstance(item, type):
            waiting += [value for value in vars(item).values() if isinstance(value, FunctionType)]
        elif isinstance(item, FunctionType):
            for code in nested_code(item.__code__):
                for name in (set(code.co_names) & item.__globals__.keys()) - used.keys():
                    value = item.__globals__[name]
                    used[name] = repr(value) if type(value) in _SCALARS else _Identity(value)
                    if isinstance(value, type | FunctionType):
                        waiting.append(value)
    return used


class _Identity:
    """Equal only for the very same object, which it keeps alive so that its id is not reused."""

    def __init__(self, value: object) -> None:
        self.value = value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Identity) and other.value is self.value


def matches_files(project: Project, owners: Sequence[type]) -> bool:
    if any(o in events.superseded or o.__module__ not in project.sources for o in owners):
        return False
    if any(_outdated(module, source) for module, source in project.sources.items()):
        return False
    histories = {name: events.history_of(source.file) for name, source in project.sources.items()}
    if any(history.replaced for history in histories.values()):
        # What was imported from a module before it was reloaded is still the old one's.
        reloaded = {name for name, history in histories.items() if history.replaced}
        for _ in histories:
            reloaded |= {importer for importer, name in project.imports if name in reloaded}
        for importer, name in project.imports:
            older = histories[importer].serial < histories[name].serial
            if name in reloaded and importer in sys.modules and older:
                return False
    return True


def edited_since_import(project: Project) -> Iterator[str]:
    for module, source in project.sources.items():
        history = events.history_of(source.file)
        with suppress(OSError):
            newer = Path(source.file).stat().st_mtime > history.executed_at
            if history.code and newer and _outdated(module, source):
                yield source.file


def _outdated(module: str, source: Source) -> bool:
    """Whether the module was loaded from another version of its file, or may have been."""
    if (code := events.history_of(source.file).code) is not None:
        return code != source.code
    if module not in sys.modules:
        return False
    try:
        status = Path(source.file).stat()
    except OSError:
        return True
    return max(status.st_mtime, status.st_ctime) > _process_start()


@cache
def _process_start() -> float:
    start = psutil.Process().create_time()
    if hasattr(time, "CLOCK_BOOTTIME"):
        # Linux reports its boot time in whole seconds.
        start += time.time() - time.clock_gettime(time.CLOCK_BOOTTIME) - psutil.boot_time()
    return start
