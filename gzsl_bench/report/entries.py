"""Outsiders' entries: folders of records, each beside the requirement that installs its plugin."""

from dataclasses import dataclass
from pathlib import Path

from gzsl_bench.errors import DataError
from gzsl_bench.registry import METHOD_KINDS, Registry
from gzsl_bench.report.selection import MethodKey, methods_of
from gzsl_bench.store.loading import load_records
from gzsl_bench.store.records import Record

FOLDER = "entries"
REQUIREMENTS = "requirements.txt"
_ABOUT = "about.txt"


@dataclass(frozen=True)
class Entrant:
    name: str
    about: str
    methods: frozenset[MethodKey]
    """Its own. Nothing is asked of them, so it makes no difference whether they are installed."""
    records: list[Record]


def read_entrants(home: Path, registry: Registry) -> tuple[list[Entrant], list[DataError]]:
    """Those beside the suite in the folder `home`, and an error for each unusable file."""
    built_in = {
        (kind, entry.name)
        for kind in METHOD_KINDS
        for entry in registry.entries(kind)
        if entry.built_in
    }
    entrants: list[Entrant] = []
    errors = []
    for folder in sorted((home / FOLDER).glob("[!.]*/"), key=lambda path: path.name):
        if not (folder / REQUIREMENTS).is_file():
            errors.append(DataError(f"{folder}: an entry needs a {REQUIREMENTS}"))
            continue
        found, damaged = load_records([folder])
        errors += damaged
        methods = {method for record in found for method in methods_of(record).values()} - built_in
        if rival := next((other for other in entrants if other.methods & methods), None):
            errors.append(DataError(f"{folder}: a method has a name that {rival.name} has taken"))
            continue
        # An entry adds rows. It never replaces those of the built-in methods.
        records = [record for record in found if methods & {*methods_of(record).values()}]
        about = folder / _ABOUT
        text = about.read_text("utf-8-sig", "replace") if about.is_file() else ""
        entrants.append(Entrant(folder.name, " ".join(text.split()), frozenset(methods), records))
    return entrants, errors
