"""Finds the records that a report is about: in files and folders, and by a pipeline's name."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import get_args

from gzsl_bench.api import Task
from gzsl_bench.commands.datasets import PathLike
from gzsl_bench.commands.results import Results
from gzsl_bench.errors import DataError, UsageError, unknown
from gzsl_bench.plan import Names
from gzsl_bench.registry import Registry
from gzsl_bench.report.methods import display_names, profiles
from gzsl_bench.report.selection import Standards, installed_versions, latest, named_alike
from gzsl_bench.report.sheet import grouped
from gzsl_bench.store.loading import load_records
from gzsl_bench.store.records import Record

Records = PathLike | Record | Results | Sequence[PathLike | Record | Results]
"""Records, the results of a run, or files and folders that hold records."""


def sorted_out(records: Records) -> tuple[list[Record], list[Path]]:
    """The records that were given themselves, and the places to read, each once."""
    given: list[Record] = []
    places: dict[Path, Path] = {}
    for item in [records] if isinstance(records, str | Path | Record | Results) else records:
        if isinstance(item, str | Path):
            place = Path(item).expanduser()
            places.setdefault(place.resolve(), place)
        else:
            given += item.records if isinstance(item, Results) else [item]
    return given, list(places.values())


def listed(names: Names) -> list[str]:
    given = names.split(",") if isinstance(names, str) else names or ()
    return [name.strip() for name in given if name.strip()]


@dataclass
class Lookup:
    """Among the tested records in `records`, on some datasets and a task if those are given."""

    records: Records
    registry: Registry
    dataset: Names = None
    task: Task | None = None
    damaged: dict[str, DataError] = field(default_factory=dict)

    def read(self, records: Records) -> list[Record]:
        given, places = sorted_out(records)
        found, errors = load_records(places)
        self.damaged.update({str(error): error for error in errors})
        tested = [record for record in (*given, *found) if record.metrics]
        # A dataset may be chosen by any name that its records give it.
        wanted = [name.lower() for name in listed(self.dataset)]
        return [
            record
            for record in named_alike(
                tested, {r.fingerprint: r.dataset for r in tested if r.dataset.lower() in wanted}
            )
            if self.task in (None, record.task) and (not wanted or record.dataset.lower() in wanted)
        ]

    @cached_property
    def everything(self) -> list[Record]:
        return self.read(self.records)

    def keep_to(self, task: Task | None) -> Task:
        """Look no further than one task: by default the first of them that has records."""
        present = {record.task for record in self.everything}
        self.task = task or next((t for t in get_args(Task) if t in present), "gzsl")
        self.everything = [record for record in self.everything if record.task == self.task]
        return self.task

    def current(self, records: Sequence[Record], name: object) -> list[Record]:
        """Without the stale ones, the copies, and those that newer code has replaced."""
        kept = latest(record for record in records if not self._standards.staleness(record))
        if not kept:
            cause = self._standards.staleness(records[0]) if records else "; ".join(self.damaged)
            raise DataError(f"{name}: no current record with test scores. {cause}".strip())
        return kept

    def pipeline(self, wanted: Records) -> list[Record]:
        """One pipeline's current records, by its name, from a file or folder, or as given."""
        name = wanted if isinstance(wanted, str | Path) else "the records"
        if isinstance(wanted, str) and not is_place(wanted):
            found = self.current(self._narrowed(self._named(wanted), wanted), name)
        else:
            found = self.current(self.read(wanted), name)
        if len(pipelines := sorted({record.pipeline for record in found})) > 1:
            raise UsageError(f"{name} fits several pipelines; name one of: {'; '.join(pipelines)}")
        return found

    @cached_property
    def _standards(self) -> Standards:
        return Standards(installed_versions(self.registry))

    @cached_property
    def _by_pipeline(self) -> dict[str, list[Record]]:
        return grouped(self.everything, lambda record: record.pipeline)

    def _named(self, name: str) -> list[Record]:
        """By the whole name, or else by some of its methods' names or printed names."""
        for pipeline, records in self._by_pipeline.items():
            if "".join(pipeline.lower().split()) == "".join(name.lower().split()):
                return records
        known, methods = profiles(self.registry), _keys(name.split("+"))
        matches = [
            record
            for first, *others in self._by_pipeline.values()
            if not first.pinned
            and methods <= _keys([*first.methods, *display_names(first, known).values()])
            for record in (first, *others)
        ]
        if self.everything and not matches:
            raise unknown("pipeline", name, self._by_pipeline)
        return matches

    def _narrowed(self, records: list[Record], name: str) -> list[Record]:
        """A method's name alone means its usual pipeline, as `--embedder` or `--scorer` runs it."""
        if len({record.pipeline for record in records}) <= 1:
            return records
        defaults, known, wanted = self.registry.defaults, profiles(self.registry), _keys([name])

        def alone(record: Record, role: str, segmenter: str) -> bool:
            names = display_names(record, known)
            return (set(names), record.segmenter) == (
                {role, "segmenter"},
                segmenter,
            ) and wanted <= _keys([getattr(record, role), names[role]])

        embedding = [r for r in records if alone(r, "embedder", defaults.segmenter_for_embedders)]
        scoring = [r for r in records if alone(r, "scorer", defaults.segmenter_for_scorers)]
        return (
            scoring or embedding if self.task == "open-set" else embedding or scoring
        ) or records


def is_place(text: str) -> bool:
    """Whether it means a file or folder of records. A plugin's folder may be called as it is."""
    path = Path(text).expanduser()
    if path.name == text and not text.endswith(".json"):
        return path.is_dir() and any(path.rglob("[!.]*.json"))
    # The name of a pipeline may hold a pinned path.
    return path.exists() or "=" not in text


def _keys(names: Iterable[str]) -> set[str]:
    return {re.sub(r"[\s_-]", "", name.lower()) for name in names}
