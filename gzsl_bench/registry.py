"""Finds plugins through entry points, and their methods by name."""

import inspect
import json
import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.metadata import entry_points
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any, Literal, Self, get_args

import pluggy

from gzsl_bench import api, hookspecs
from gzsl_bench.digests import digest
from gzsl_bench.errors import PluginError, UsageError, unknown

Kind = Literal["scorer", "segmenter", "embedder", "dataset", "metric"]
KINDS: tuple[Kind, ...] = get_args(Kind)
METHOD_KINDS = KINDS[:3]

_BASES: dict[Kind, tuple[type, ...]] = {
    "scorer": (api.Scorer,),
    "segmenter": (api.Segmenter,),
    "embedder": (api.Embedder, api.OutsideEmbedder),
    "dataset": (api.BuiltDataset, api.FolderDataset),
    "metric": (api.Metric,),
}
# Names go into comma lists and file names.
_NAME = re.compile(r"[a-z0-9][a-z0-9_-]*")


@dataclass(frozen=True)
class Registration:
    """A registered method class, dataset or metric, and the plugin that it came from."""

    kind: Kind
    name: str
    item: Any
    origin: str


def default_settings(method: type[api.Method]) -> dict[str, Any]:
    return {name: p.default for name, p in inspect.signature(method).parameters.items()}


class Registry:
    """Everything that a set of plugins offers."""

    def __init__(self) -> None:
        self._entries: dict[Kind, dict[str, Registration]] = {kind: {} for kind in KINDS}
        self.broken: dict[str, str] = {}
        """Why each plugin that could not be loaded failed, by its origin."""
        self.files: list[Path] = []

    @classmethod
    def discover(cls, files: Iterable[str | Path] = ()) -> Self:
        """The registry of all installed plugins, and of those in some Python files."""
        registry = cls()
        for point in sorted(entry_points(group="gzsl_bench"), key=lambda point: point.value):
            origin = point.value
            if point.dist is not None:
                origin = f"{point.dist.name} {point.dist.version} ({point.value})"
            try:
                plugin = point.load()
            except (Exception, SystemExit) as error:
                registry.broken[origin] = f"{type(error).__name__}: {error}"
            else:
                registry.add(plugin, origin)
        for file in files:
            registry.add_file(file)
        return registry

    def add_file(self, file: str | Path) -> None:
        """Load a plugin that is not packaged. It was asked for, so its faults are errors."""
        path = Path(file).expanduser().resolve()
        if path in self.files:
            return
        name = f"gzsl_plugin_{digest(str(path))}"
        spec = spec_from_file_location(name, path)
        if not path.is_file() or spec is None:
            raise UsageError(f"{file}: no such Python file")
        sys.modules[name] = module = module_from_spec(spec)
        # As for a script, so that the plugin can import the modules beside it.
        if str(path.parent) not in sys.path:
            sys.path.append(str(path.parent))
        try:
            # Not through the bytecode cache, which misses an edit made within the same second.
            exec(compile(path.read_bytes(), path, "exec"), vars(module))
        except (Exception, SystemExit) as error:
            raise PluginError(f"plugin {file} raised {type(error).__name__}: {error}") from error
        self.add(module, path.name)
        if path.name in self.broken:
            raise PluginError(f"plugin {file}: {self.broken.pop(path.name)}")
        if not any(entry.origin == path.name for kind in KINDS for entry in self.entries(kind)):
            raise PluginError(
                f"plugin {file} registers nothing; return its methods from a function such as "
                "`gzsl_embedders`, decorated with @hookimpl"
            )
        self.files.append(path)

    def add(self, plugin: object, origin: str) -> None:
        """Register a module or object that implements hooks."""
        manager = _manager_for(plugin, origin)
        try:
            entries = [
                Registration(kind, _checked_name(kind, item), item, origin)
                for kind in KINDS
                for items in getattr(manager.hook, f"gzsl_{kind}s")()
                for item in items
            ]
        except (Exception, SystemExit) as error:
            self.broken[origin] = f"{type(error).__name__}: {error}"
            return
        for entry in entries:
            first = self._entries[entry.kind].setdefault(entry.name, entry)
            if first is not entry:
                raise PluginError(
                    f"duplicate {entry.kind} name '{entry.name}': "
                    f"registered by {first.origin} and by {origin}"
                )

    def entries(self, kind: Kind) -> list[Registration]:
        return sorted(self._entries[kind].values(), key=lambda entry: entry.name)

    def get(self, kind: Kind, name: str) -> Registration:
        """The entry called `name`, in any letter case."""
        if entry := self._entries[kind].get(name.lower()):
            return entry
        error = unknown(kind, name.lower(), self._entries[kind])
        if self.broken:
            raise UsageError(f"{error} Plugins that failed to load: {'; '.join(self.broken)}.")
        raise error


def _manager_for(plugin: object, origin: str) -> pluggy.PluginManager:
    """A manager of its own, so that one plugin's exception cannot cut short another's hook."""
    manager = pluggy.PluginManager("gzsl_bench")
    manager.add_hookspecs(hookspecs)
    try:
        manager.register(plugin, origin)
    except pluggy.PluginValidationError as error:
        raise PluginError(f"plugin {origin}: {error}") from error
    hooks = [f"gzsl_{kind}s" for kind in KINDS]
    implemented = [caller.name for caller in manager.get_hookcallers(plugin) or ()]
    for name in implemented:
        if name not in hooks:
            raise PluginError(f"plugin {origin}: {unknown('hook', name, hooks)}")
    for name in hooks:
        if hasattr(plugin, name) and name not in implemented:
            raise PluginError(f"plugin {origin}: {name} lacks the @hookimpl decorator")
    return manager


def _checked_name(kind: Kind, item: Any) -> str:
    bases = _BASES[kind]
    expected = " or ".join(base.__name__ for base in bases)
    if issubclass(bases[0], api.Method):
        if not (isinstance(item, type) and issubclass(item, bases)):
            raise TypeError(f"{item!r} is not a subclass of {expected}")
        check_method(item)
    elif not isinstance(item, bases):
        raise TypeError(f"{item!r} is not a {expected}")
    name = getattr(item, "name", "")
    if not _NAME.fullmatch(name) or name == "all":
        raise ValueError(f"{item!r} needs a `name` of lower-case letters, digits, - and _")
    return name


def check_method(method: Any) -> None:
    if inspect.isabstract(method):
        missing = ", ".join(sorted(getattr(method, "__abstractmethods__", ())))
        raise TypeError(f"{method.__name__} does not define {missing}")
    settings = default_settings(method)
    for name, default in settings.items():
        if default is inspect.Parameter.empty:
            raise TypeError(f"{method.__name__}'s setting '{name}' has no default")
    for space in (method.search, *method.presets.values()):
        for name, values in space.items():
            if name not in settings:
                raise TypeError(f"{method.__name__} searches '{name}', which is not a setting")
            if not len(values):
                raise TypeError(f"{method.__name__} searches no value of '{name}'")
            json.dumps([list(values), settings], allow_nan=False)
