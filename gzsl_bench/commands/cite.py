"""Finds what to cite for some records, methods or datasets."""

from collections.abc import Iterator
from pathlib import Path

from gzsl_bench.api import Citation
from gzsl_bench.commands.catalogue import registered
from gzsl_bench.commands.lookup import Records, is_place, listed, sorted_out
from gzsl_bench.commands.results import Results
from gzsl_bench.errors import DataError
from gzsl_bench.registry import KINDS, Kind, Registry
from gzsl_bench.report.bibtex import bibliography, comment
from gzsl_bench.report.methods import citations_of
from gzsl_bench.report.selection import methods_of
from gzsl_bench.store.loading import load_records
from gzsl_bench.store.records import Record
from gzsl_bench.suite import location_named


def cite(what: Records = Path("results"), *, registry: Registry | None = None) -> str:
    """BibTeX for the methods and the data in some records, each paper once.

    Args:
        what: Folders, files, records, the results of a run, or names of methods and datasets.
        registry: The plugins, by default those installed.

    Example:
        print(gzsl_bench.cite(["eszsl", "banking77"]))
    """
    registry = registry or Registry.discover()
    items = [what] if isinstance(what, str | Path | Record | Results) else what
    installed = {(kind, e.name): e.item for kind in KINDS for e in registry.entries(kind)}
    users: dict[Citation | str, list[str]] = {}
    uncited = []
    for kind, name in dict.fromkeys(key for item in items for key in _used(item, registry)):
        cited = citations_of(installed.get((kind, name)))
        for citation in cited:
            users.setdefault(citation, []).append(f"{kind} {name}")
        if not cited:
            reason = "names no paper" if (kind, name) in installed else "is not an installed one"
            uncited.append(comment(f"The {kind} {name} {reason}.") + "\n")
    return "\n".join(filter(None, (bibliography(users), "".join(uncited))))


def _used(item: Records, registry: Registry) -> Iterator[tuple[Kind, str]]:
    if isinstance(item, str) and not is_place(item):
        for name in listed(item.replace("+", ",")):
            yield from ((entry.kind, entry.name) for entry in registered(name, registry))
        return
    records, places = sorted_out(item)
    found, damaged = load_records(places)
    if damaged or (places and not found):
        raise damaged[0] if damaged else DataError(f"no record in {places[0]}")
    records += found
    for record in records:
        yield from methods_of(record).values()
    for name in dict.fromkeys(record.dataset for record in records):
        source = location_named(name, places[0]) if places else name
        yield "dataset", (source if isinstance(source, str) else name).lower()
