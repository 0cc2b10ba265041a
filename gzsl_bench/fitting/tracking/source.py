"""Finds and parses the source files that make up a plugin. It imports none of them."""

import ast
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from importlib.machinery import all_suffixes
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import CodeType

from gzsl_bench.digests import digest
from gzsl_bench.fitting.tracking.events import file_of
from gzsl_bench.fitting.tracking.libraries import CORE_LIBRARIES, distributions_of, library_of

_PATH = re.compile(r"[\w~./\\: +-]*(\w\.[A-Za-z]\w{0,11}|[/\\]\w[\w-]*/?|\w/)")
_LONGEST_PATH = 256
_VARIABLE = re.compile(rb"""(?:getenv\(|environ\.get\(|environ\[)\s*["'](\w+)["']""")


@dataclass(frozen=True)
class Source:
    file: str
    content: bytes

    @cached_property
    def tree(self) -> ast.Module | None:
        """None for a compiled module, or for a file that is half edited."""
        with suppress(SyntaxError, ValueError):
            return ast.parse(self.content, self.file)
        return None

    @cached_property
    def nodes(self) -> list[ast.AST]:
        return list(ast.walk(self.tree)) if self.tree else []

    @cached_property
    def code(self) -> CodeType | None:
        with suppress(SyntaxError, ValueError):
            return compile(self.content, self.file, "exec", dont_inherit=True)
        return None

    @cached_property
    def functions(self) -> set[CodeType]:
        return set(nested_code(self.code)) if self.code else set()

    @cached_property
    def meaning(self) -> str:
        """A digest that comments, docstrings, layout and Python's version do not affect."""
        return digest(_plain(self.tree) if self.tree else self.content.hex())

    @cached_property
    def paths(self) -> set[str]:
        """Its texts that look like a file's name or a folder's path."""
        texts = ("/".join(_path_parts(node)) for node in self.nodes)
        return {text for text in texts if len(text) < _LONGEST_PATH and _PATH.fullmatch(text)}

    @cached_property
    def variables(self) -> set[str]:
        """The environment variables that it asks for by name."""
        return {name.decode() for name in _VARIABLE.findall(self.content)}

    def imports(self, package: str) -> Iterator[str]:
        """Every name that may be a module, including those imported inside functions."""
        for node in self.nodes:
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                with suppress(ImportError):
                    base = resolve_name("." * node.level + (node.module or ""), package)
                    yield base
                    yield from (f"{base}.{alias.name}" for alias in node.names)


_source = lru_cache(maxsize=1024)(Source)


def _path_parts(node: ast.AST) -> list[str]:
    """The texts at the end of `folder / "data" / "w.h5"`, or of a call that joins them."""
    match node:
        case ast.Constant(value=str(text)):
            return [text]
        case ast.BinOp(left=left, op=ast.Div(), right=ast.Constant(value=str(text))):
            return [*_path_parts(left), text]
        case ast.Call(func=ast.Name(id="Path") | ast.Attribute(attr="Path" | "join" | "joinpath")):
            return [part for argument in node.args for part in _path_parts(argument)]
    return []


def nested_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)


def _plain(node: object) -> object:
    if isinstance(node, list):
        return [_plain(item) for item in node if not _says_nothing(item)]
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if isinstance(node, ast.AST):
        # Newer versions of Python add fields, which are empty for older syntax.
        fields = {name: _plain(value) for name, value in ast.iter_fields(node)}
        return [type(node).__name__, {k: v for k, v in fields.items() if v not in (None, [])}]
    return node


def _says_nothing(node: object) -> bool:
    docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return docstring or isinstance(node, ast.Pass)


@dataclass
class Project:
    """Some modules, and all that they import of their own distribution or the user's files."""

    sources: dict[str, Source] = field(default_factory=dict)
    imports: set[tuple[str, str]] = field(default_factory=set)
    """Pairs of an importer and what it imports."""
    libraries: dict[str, str] = field(default_factory=dict)
    """The versions of the other distributions that they import."""

    def add(self, module: str, file: str) -> None:
        if module in self.sources:
            return
        try:
            content = Path(file).read_bytes()
        except OSError:
            content = b""
        self.sources[module] = source = _source(file, content)
        package = module if Path(file).stem == "__init__" else module.rpartition(".")[0]
        for imported in sorted(set(source.imports(package))):
            top = imported.partition(".")[0]
            if top in ("gzsl_bench", "__main__", *CORE_LIBRARIES) or top in sys.stdlib_module_names:
                continue
            if (found := _find(imported)) is None:
                continue
            if library_of(found) and not _installed_together(module, file, top):
                self.libraries |= distributions_of(top)
            else:
                self.imports.add((module, imported))
                self.add(imported, found)


def _installed_together(module: str, file: str, top: str) -> bool:
    if (project := module.partition(".")[0]) == top:
        return True
    return bool(library_of(file) and distributions_of(project).keys() & distributions_of(top))


def _find(module: str) -> str | None:
    if file := file_of(module):
        return file
    top, *rest = module.split(".")
    try:
        spec = find_spec(top)
    except ImportError, ValueError:
        return None
    if spec is None:
        return None
    options = [Path(spec.origin)] if spec.origin and not rest else []
    for root in spec.submodule_search_locations or ():
        inside = Path(root, *rest)
        options += [inside / "__init__.py", *(Path(f"{inside}{end}") for end in all_suffixes())]
    # On macOS and Windows the class `Kernel` would pass for the module kernel.py.
    files = (path for path in options if path.is_file())
    return next((str(f) for f in files if f.name in [p.name for p in f.parent.iterdir()]), None)
