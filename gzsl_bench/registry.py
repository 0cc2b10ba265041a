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

Kind = Literal["scorer", "segmenter", "embedder", "dataset", "metric", "ablation"]
KINDS: tuple[Kind, ...] = get_args(Kind)
METHOD_KINDS = KINDS[:3]

_BASES: dict[Kind, tuple[type, ...]] = {
    "scorer": (api.Scorer,),
    "segmenter": (api.Segmenter,),
    "embedder": (api.Embedder, api.OutsideEmbedder),
    "dataset": (api.BuiltDataset, api.FolderDataset, api.RecipeDataset),
    "metric": (api.Metric,),
    "ablation": (api.Ablation,),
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
    built_in: bool = False


def default_settings(method: type[api.Method]) -> dict[str, Any]:
    return {name: p.default for name, p in inspect.signature(method).parameters.items()}


class Registry:
    """Everything that a set of plugins offers.

    Example:
        registry = Registry.discover(["my_plugin.py"])
        gzsl_bench.run(embedder="mine", registry=registry)
    """

    def __init__(self) -> None:
        self._entries: dict[Kind, dict[str, Registration]] = {kind: {} for kind in KINDS}
        self.broken: dict[str, str] = {}
        """Why each plugin that could not be loaded failed, by its origin."""
        self.files: list[Path] = []
        self._defaults: api.Defaults | None = None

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
                built_in = point.dist is not None and point.dist.name == "gzsl-bench"
                registry.add(plugin, origin, built_in)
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

    def add(self, plugin: object, origin: str, built_in: bool = False) -> None:
        """Register a module or object that implements hooks."""
        manager = _manager_for(plugin, origin)
        try:
            entries = [
                Registration(kind, _checked_name(kind, item), item, origin, built_in)
                for kind in KINDS
                for items in getattr(manager.hook, f"gzsl_{kind}s")()
                for item in items
            ]
            defaults = manager.hook.gzsl_defaults()
        except (Exception, SystemExit) as error:
            self.broken[origin] = f"{type(error).__name__}: {error}"
            return
        if defaults:
            if self._defaults is not None:
                raise PluginError(f"plugin {origin}: another plugin already gives the defaults")
            (self._defaults,) = defaults
        for entry in entries:
            first = self._entries[entry.kind].setdefault(entry.name, entry)
            if first is not entry:
                raise PluginError(
                    f"duplicate {entry.kind} name '{entry.name}': "
                    f"registered by {first.origin} and by {origin}"
                )

    def entries(self, kind: Kind) -> list[Registration]:
        return sorted(self._entries[kind].values(), key=lambda entry: entry.name)

    def get(self, kind: Kind, name: str | type[api.Method]) -> Registration:
        """The entry called `name`, in any letter case. A method's class need not be registered."""
        if not isinstance(name, str):
            return self._of_class(kind, name)
        if entry := self._entries[kind].get(name.lower()):
            return entry
        raise self.unknown(kind, name, self._entries[kind])

    def find(self, method: type[api.Method]) -> Registration | None:
        entries = (self._entries[kind].get(method.name) for kind in METHOD_KINDS)
        return next((entry for entry in entries if entry and entry.item is method), None)

    @property
    def defaults(self) -> api.Defaults:
        if self._defaults is None:
            raise UsageError(f"no plugin gives defaults, so name every role.{self._failures}")
        return self._defaults

    def unknown(self, kind: str, name: str, known: Iterable[str]) -> UsageError:
        """It may be a plugin's that failed to load, so the error says why those did."""
        return UsageError(f"{unknown(kind, name.lower(), known)}{self._failures}")

    @property
    def _failures(self) -> str:
        return "".join(f" Plugin {o} failed to load: {why}." for o, why in self.broken.items())

    def _of_class(self, kind: Kind, method: Any) -> Registration:
        try:
            name = _checked_name(kind, method)
        except (TypeError, ValueError) as error:
            raise UsageError(f"give the {kind}'s name or its class: {error}") from error
        entry = self._entries[kind].get(name, Registration(kind, name, method, method.__module__))
        if entry.item is not method:
            raise UsageError(
                f"{method.__name__} needs a `name` of its own: '{name}' is taken by {entry.origin}"
            )
        return entry


def _manager_for(plugin: object, origin: str) -> pluggy.PluginManager:
    """A manager of its own, so that one plugin's exception cannot cut short another's hook."""
    manager = pluggy.PluginManager("gzsl_bench")
    manager.add_hookspecs(hookspecs)
    try:
        manager.register(plugin, origin)
    except pluggy.PluginValidationError as error:
        raise PluginError(f"plugin {origin}: {error}") from error
    hooks = [*(f"gzsl_{kind}s" for kind in KINDS), "gzsl_defaults"]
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
    if not (isinstance(name, str) and _NAME.fullmatch(name)) or name == "all":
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
