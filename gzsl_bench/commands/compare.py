"""Finds two pipelines' records, and compares them row by row."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from gzsl_bench.api import Task
from gzsl_bench.commands.datasets import PathLike
from gzsl_bench.commands.leaderboard import installed_versions
from gzsl_bench.errors import DataError, UsageError, unknown
from gzsl_bench.registry import Registry
from gzsl_bench.report.comparison import Difference, comparison_sheet, differences
from gzsl_bench.report.formats import as_text
from gzsl_bench.report.ranking import Standards
from gzsl_bench.store.loading import load_records
from gzsl_bench.store.records import Record

Side = PathLike | Record | Sequence[Record]
"""A pipeline's name, a file or folder of its records, or the records."""


@dataclass(frozen=True)
class Comparison:
    first: str
    second: str
    differences: list[Difference]
    damaged: list[DataError]

    def __str__(self) -> str:
        return as_text([comparison_sheet(self.first, self.second, self.differences)])


def compare(
    first: Side,
    second: Side,
    *,
    records: Sequence[PathLike] = ("results",),
    dataset: str | None = None,
    task: Task | None = None,
    registry: Registry | None = None,
) -> Comparison:
    """The paired difference, with intervals. Names are looked up in the folders `records`."""
    standards = Standards(installed_versions(registry or Registry.discover()))
    datasets = [name.strip().lower() for name in dataset.split(",")] if dataset else None
    damaged: dict[str, DataError] = {}

    def load(places: Sequence[PathLike]) -> list[Record]:
        found, errors = load_records(Path(place).expanduser() for place in places)
        damaged.update({str(error): error for error in errors})
        return found

    def runs(side: Side) -> list[Record]:
        if not isinstance(side, str | Path):
            found = [side] if isinstance(side, Record) else list(side)
        elif Path(side).exists() or str(side).endswith(".json"):
            found = load([side])
        else:
            found = _named(str(side), load(records))
        found = [
            record
            for record in found
            if record.metrics
            and task in (None, record.task)
            and (datasets is None or record.dataset.lower() in datasets)
        ]
        current = [record for record in found if not standards.staleness(record)]
        if not current:
            cause = standards.staleness(found[0]) if found else "; ".join(damaged)
            name = side if isinstance(side, str | Path) else "the records"
            raise DataError(f"{name}: no current record with test scores. {cause}".strip())
        if len(pipelines := sorted({record.pipeline for record in current})) > 1:
            raise UsageError(f"{side} fits several pipelines; name one of: {'; '.join(pipelines)}")
        return current

    left, right = runs(first), runs(second)
    found = differences(left, right)
    return Comparison(left[0].pipeline, right[0].pipeline, found, list(damaged.values()))


def _named(name: str, records: Sequence[Record]) -> list[Record]:
    """By the whole name, or else by some of its methods."""

    def key(text: str) -> str:
        return "".join(text.lower().split())

    methods = set(key(name).split("+"))
    matches = [record for record in records if key(record.pipeline) == key(name)] or [
        record for record in records if methods <= set(record.methods) and not record.pinned
    ]
    if not matches:
        raise unknown("pipeline", name, {record.pipeline for record in records})
    return matches
