"""Digests of the code behind a result, so that editing it invalidates the cache."""

import ast
import sys
import sysconfig
import uuid
from collections.abc import Iterator
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec, resolve_name
from pathlib import Path

from gzsl_bench.api import Method
from gzsl_bench.digests import digest

_HARNESS = Path(__file__).parents[1]
_INSTALLED = [Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib")]
_DIGESTS: dict[type[Method], str] = {}


@cache
def library_versions() -> dict[str, str]:
    names = ("gzsl-bench", "numpy", "scipy", "scikit-learn", "torch")
    return {name: version(name) for name in names}


@cache
def harness_digest() -> str:
    """Covers the code that tunes: every cached choice of settings depends on it."""
    files = sorted((_HARNESS / "protocol").glob("*.py"))
    return digest([path.read_bytes().hex() for path in files])


def method_digest(method: type[Method]) -> str:
    """Covers a method class's module, what that imports of its project, and the libraries."""
    if method not in _DIGESTS:
        _DIGESTS[method] = _digest_of(method)
    return _DIGESTS[method]


def source_digest(method: type[Method]) -> str:
    """Covers the plugin's own code alone, so that it is the same on every machine."""
    sources: dict[str, bytes] = {}
    for owner in method.__mro__:
        file = getattr(sys.modules.get(owner.__module__), "__file__", None)
        if issubclass(owner, Method) and not owner.__module__.startswith("gzsl_bench.") and file:
            _collect(owner.__module__, Path(file), sources)
    return digest(method.__qualname__, sorted(source.hex() for source in sources.values()))


def _digest_of(method: type[Method]) -> str:
    sources = {f"api/{path.name}": path.read_bytes() for path in (_HARNESS / "api").glob("*.py")}
    for owner in method.__mro__:
        if not issubclass(owner, Method) or owner.__module__.startswith("gzsl_bench."):
            continue
        file = getattr(sys.modules.get(owner.__module__), "__file__", None)
        if not (file and Path(file).is_file()):
            # Defined in a notebook or a shell: only this process can trust its results.
            return uuid.uuid4().hex
        _collect(owner.__module__, Path(file), sources)
    code = {name: source.hex() for name, source in sources.items()}
    return digest(method.__qualname__, method.name, method.version, code, library_versions())


def _collect(module: str, path: Path, sources: dict[str, bytes]) -> None:
    if module in sources:
        return
    sources[module] = path.read_bytes()
    if path.suffix != ".py":
        return
    package = module if path.stem == "__init__" else module.rpartition(".")[0]
    for imported in _imports(sources[module], package):
        if found := _project_file(imported, module.partition(".")[0]):
            _collect(imported, found, sources)


def _imports(source: bytes, package: str) -> Iterator[str]:
    """Every name that may be a module, including those imported inside functions."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            base = resolve_name("." * node.level + (node.module or ""), package)
            yield base
            yield from (f"{base}.{alias.name}" for alias in node.names)


def _project_file(module: str, project: str) -> Path | None:
    """A module's file, unless it belongs to another installed project. Imports nothing."""
    top, *rest = module.split(".")
    if top in ("gzsl_bench", "__main__") or top in sys.stdlib_module_names:
        return None
    if (spec := find_spec(top)) is None:
        return None
    options = [Path(spec.origin)] if spec.origin and not rest else []
    for root in spec.submodule_search_locations or ():
        inside = Path(root, *rest)
        options += [inside / "__init__.py", inside.with_suffix(".py")]
    for path in options:
        if path.is_file() and (top == project or not any(map(path.is_relative_to, _INSTALLED))):
            return path
    return None
