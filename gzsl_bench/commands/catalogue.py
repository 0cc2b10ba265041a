"""Describes what is registered."""

import inspect
from typing import Any

from gzsl_bench.api import Citation, GenerativeEmbedder, Method
from gzsl_bench.registry import KINDS, METHOD_KINDS, Registration, Registry, default_settings
from gzsl_bench.report.methods import citations_of, profile

_FLAGS = (
    "transductive",
    "uses_unseen_semantics",
    "uses_semantics",
    "needs_embedder",
    "needs_shared_space",
    "needs_scores",
    "needs_features",
)


def catalogue(registry: Registry | None = None, *, name: str | None = None) -> list[dict[str, Any]]:
    """Every method, dataset, metric and ablation, with its origin; a method with its settings too.

    Args:
        registry: The plugins, by default those installed.
        name: Only what has this name, or this printed name.

    Example:
        (eszsl,) = gzsl_bench.catalogue(name="eszsl")
        print(eszsl["search"])
    """
    registry = registry or Registry.discover()
    entries = registered(name, registry) if name is not None else _everything(registry)
    return list(map(_describe, entries))


def registered(name: str, registry: Registry) -> list[Registration]:
    """A scorer and an embedder may have the same name."""
    entries, wanted = _everything(registry), name.strip().lower()
    found = [entry for entry in entries if entry.name == wanted] or [
        entry
        for entry in entries
        if entry.kind in METHOD_KINDS and profile(entry).display_name.lower() == wanted
    ]
    if not found:
        raise registry.unknown("name", name, {entry.name for entry in entries})
    return found


def _everything(registry: Registry) -> list[Registration]:
    return [entry for kind in KINDS for entry in registry.entries(kind)]


def _describe(entry: Registration) -> dict[str, Any]:
    cited = citations_of(entry.item)
    common = {
        "kind": entry.kind,
        "name": entry.name,
        "origin": entry.origin,
        "citation": "; ".join(map(str, cited)),
        "links": [a for c in cited if isinstance(c, Citation) for a in (c.url, c.code) if a],
    }
    if entry.kind not in METHOD_KINDS:
        return common | {"summary": entry.item.summary}
    method: type[Method] = entry.item
    about = profile(entry)
    declarations = [flag for flag in _FLAGS if getattr(method, flag, False)]
    if issubclass(method, GenerativeEmbedder):
        declarations.append("generative")
    return common | {
        "display_name": about.display_name,
        "summary": about.summary,
        "description": inspect.cleandoc(method.__doc__ or "") if about.summary else "",
        "checked": about.checked,
        "version": method.version,
        "declarations": declarations,
        "settings": default_settings(method),
        "search": {name: list(values) for name, values in method.search.items()},
        "presets": list(method.presets),
    }
