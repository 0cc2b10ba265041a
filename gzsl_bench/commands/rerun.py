"""Runs a record's pipeline again, and tells how the two results differ."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Unpack

from gzsl_bench.api import Dataset
from gzsl_bench.commands.datasets import PathLike
from gzsl_bench.commands.session import Options, Session
from gzsl_bench.data.splits import redrawn
from gzsl_bench.errors import DataError, UsageError
from gzsl_bench.execution.runs import Run
from gzsl_bench.plan import plan_one
from gzsl_bench.protocol.metrics import HEADLINE
from gzsl_bench.registry import Registry
from gzsl_bench.report.formats import as_text
from gzsl_bench.report.selection import methods_of, source_data
from gzsl_bench.report.sheet import Cell, Figure, Sheet
from gzsl_bench.store.loading import load_record
from gzsl_bench.store.records import Record
from gzsl_bench.suite import location_named


@dataclass(frozen=True)
class Rerun:
    """A record, and the same run made again. `str()` gives their scores side by side."""

    recorded: Record
    fresh: Record
    path: Path | None = None
    """Where the fresh record was written, if `out` was given."""

    @property
    def differences(self) -> dict[str, float]:
        """Fresh minus recorded, for each metric that both have."""
        old, new = self.recorded.scores, self.fresh.scores
        return {name: new[name] - old[name] for name in old if name in new}

    @property
    def changed_rows(self) -> int:
        """How many test rows are right in one run and wrong in the other."""
        if not self.recorded.metrics:
            return 0
        old, new = self.recorded.correct_rows(), self.fresh.correct_rows()
        return int((old != new).sum()) if len(old) == len(new) else max(len(old), len(new))

    @property
    def changes(self) -> list[str]:
        """What else differs between the two runs, and may explain a gap."""
        old, new = self.recorded, self.fresh
        found = [
            f"{name} {old.versions[name]} is now {version}"
            for name, version in new.versions.items()
            if name != "methods" and old.versions.get(name, version) != version
        ]
        for role, (_, name) in methods_of(new).items():
            if old.versions["methods"].get(role) != new.versions["methods"][role]:
                found.append(f"{name} has another version")
            elif role in old.sources and old.sources[role] != new.sources.get(role):
                found.append(f"the code of {name} was edited")
        if old.device != new.device:
            found.append(f"the device {old.device} is now {new.device}")
        return found

    def __str__(self) -> str:
        old, new = self.recorded, self.fresh
        rows: list[list[Cell]] = [
            [name, *map(Figure, (old.scores[name], new.scores[name], self.differences[name]))]
            for name in HEADLINE[old.task]
        ]
        notes = []
        if old.metrics:
            total = sum(old.details["class_rows"])
            notes.append(f"Test rows right in only one of the two: {self.changed_rows} of {total}.")
        if self.changes:
            notes.append(f"Since the record was made: {'; '.join(self.changes)}.")
        title = f"{old.pipeline} on {old.dataset}, {old.task}, seed {old.seed}"
        header = ["test" if old.metrics else "validation", "recorded", "now", "difference"]
        return as_text([Sheet("rerun", title, header, {"": rows}, notes)])


def rerun(
    record: PathLike | Record,
    *,
    dataset: PathLike | Dataset | None = None,
    out: PathLike | None = None,
    **options: Unpack[Options],
) -> Rerun:
    """Tune and test a record's pipeline again, with its data, pins and seed.

    Args:
        record: A record, or its file.
        dataset: The data, if its name in the record does not lead to it. Its fingerprint must
            be the record's.
        out: A folder for the fresh record and its predictions. By default nothing is written.
        options: As for `run`, except that the stage cache is off unless `cache=True`.

    Example:
        (path,) = gzsl_bench.run("synthetic", embedder="dm", out="results").paths
        print(gzsl_bench.rerun(path))
    """
    file = None
    if not isinstance(record, Record):
        record = load_record(file := Path(record).expanduser())
    options.setdefault("cache", False)
    with Session(**options) as session:
        run = run_of(record, session.registry)
        session.run(dataset_of(record, session, file, dataset), [run], out)
    results = session.results
    for skipped in (*results.failed, *results.declined):
        raise skipped.error
    return Rerun(record, results.records[0], next(iter(results.paths), None))


def run_of(record: Record, registry: Registry) -> Run:
    for role, (kind, name) in methods_of(record).items():
        if name not in {entry.name for entry in registry.entries(kind)}:
            origin = record.origins.get(role) or "a plugin"
            raise UsageError(
                f"{kind} '{name}' comes from {origin}; install that, or give its file to --plugin"
            )
    pins = {f"{role}.{k}": v for role, values in record.pinned.items() for k, v in values.items()}
    names = record.scorer, record.segmenter, record.embedder, record.augment
    pipeline = plan_one(registry, record.task, *names, settings=pins)
    return Run(pipeline, record.seed, validation_only=not record.metrics)


def dataset_of(
    record: Record,
    session: Session,
    file: Path | None = None,
    source: PathLike | Dataset | None = None,
) -> Dataset:
    """The data that the record in `file` ran on, from `source` or else by the record's name."""
    has_semantics = record.semantics != "none"
    if isinstance(source, Dataset):
        data = session.load(source)
    else:
        semantics = record.semantics if has_semantics else None
        place = source or (location_named(record.dataset, file) if file else record.dataset)
        data = session.load(place, record.features, semantics, needs_semantics=has_semantics)
    if data.fingerprint != source_data(record):
        raise DataError(
            f"{data.name} has the fingerprint {data.fingerprint}, but the record ran on "
            f"{source_data(record)}; give that data's folder to --dataset"
        )
    data = replace(data, name=record.dataset)
    if record.redraw:
        return redrawn(data, record.redraw["number"], record.redraw["inside_trainval"])
    return data
