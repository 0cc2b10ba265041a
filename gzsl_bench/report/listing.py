"""The catalogue and datasets' descriptions, as plain text."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from textwrap import indent
from typing import Any

from gzsl_bench.report.formats import plain

_NAMES_SHOWN = 10


def listing(catalogue: Iterable[dict[str, Any]]) -> str:
    sections = []
    for kind, items in groupby(catalogue, key=lambda item: item["kind"]):
        lines = [line for item in items for line in _lines(item)]
        sections.append("\n".join([f"{kind.capitalize()}s", *lines]))
    return "\n\n".join(sections)


def _lines(item: dict[str, Any]) -> Iterator[str]:
    yield f"  {item['name']}: {item['summary']}"
    search = item.get("search", {})
    settings = [
        f"{name}={default}" + (" (tuned)" if name in search else "")
        for name, default in item.get("settings", {}).items()
    ]
    for label, values in (
        ("settings", settings),
        ("presets", item.get("presets")),
        ("declares", item.get("declarations")),
        ("cites", [item["citation"]] if item.get("citation") else None),
        ("origin", [item["origin"]]),
    ):
        if values:
            yield f"      {label}: {', '.join(values)}"


def details(items: Iterable[dict[str, Any]]) -> str:
    """All that the catalogue holds on a few items."""
    return "\n\n".join("\n".join(_details(item)) for item in items)


def _details(item: dict[str, Any]) -> Iterator[str]:
    yield f"{item.get('display_name', item['name'])} ({item['kind']} {item['name']})"
    yield indent(item.get("description") or item["summary"], "  ")
    yield ""
    for label, value in (
        ("cites", item["citation"]),
        ("links", " ".join(item["links"])),
        ("checked", item.get("checked")),
        ("declares", ", ".join(item.get("declarations", ()))),
        ("presets", ", ".join(item.get("presets", ()))),
        ("version", item.get("version")),
        ("origin", item["origin"]),
    ):
        if value:
            yield f"  {label}: {value}"
    for name, default in item.get("settings", {}).items():
        values = [
            f"{v:.4g}" if isinstance(v, float) else str(v) for v in item["search"].get(name, ())
        ]
        tuned = f", tuned over {', '.join(values)}" if values else ""
        yield f"  setting {item['kind']}.{name} = {default}{tuned}"


def description(facts: Mapping[str, Any]) -> str:
    """What `describe_dataset` found, a line for each fact."""

    def text(value: Any) -> str:
        if not isinstance(value, list):
            return str(value)
        more = f" and {len(value) - _NAMES_SHOWN} more" if len(value) > _NAMES_SHOWN else ""
        return ", ".join(value[:_NAMES_SHOWN]) + more or "none"

    return "\n".join(f"{key.replace('_', ' ')}: {plain(text(v))}" for key, v in facts.items())
