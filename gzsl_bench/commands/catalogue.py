"""Describes what is registered."""

import inspect
from typing import Any

from gzsl_bench.api import GenerativeEmbedder, Method
from gzsl_bench.registry import KINDS, Registration, Registry, default_settings


def catalogue(registry: Registry | None = None) -> list[dict[str, Any]]:
    """Every method, dataset and metric, with its origin; a method with its settings too."""
    registry = registry or Registry.discover()
    return [_describe(entry) for kind in KINDS for entry in registry.entries(kind)]


def _describe(entry: Registration) -> dict[str, Any]:
    common = {"kind": entry.kind, "name": entry.name, "origin": entry.origin}
    if not isinstance(entry.item, type):
        return common | {"summary": entry.item.summary}
    method: type[Method] = entry.item
    flags = ("transductive", "uses_unseen_semantics", "uses_semantics", "needs_embedder")
    declarations = [flag for flag in flags if getattr(method, flag, False)]
    return common | {
        "summary": (inspect.getdoc(method) or "").partition("\n")[0],
        "citation": str(method.citation),
        "version": method.version,
        "declarations": declarations + ["generative"] * issubclass(method, GenerativeEmbedder),
        "settings": default_settings(method),
        "search": {name: list(values) for name, values in method.search.items()},
        "presets": list(method.presets),
    }
