"""Runs what a suite lacks. A dataset is read only if something is lacking on it."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from gzsl_bench.ablations import ablation_pipelines, named_ablation
from gzsl_bench.api import Dataset
from gzsl_bench.commands.ablate import draw
from gzsl_bench.commands.results import Skipped
from gzsl_bench.commands.session import Session
from gzsl_bench.errors import DataError, Declined
from gzsl_bench.execution.runs import Run
from gzsl_bench.files import publish, safe_name, write_output
from gzsl_bench.fitting.pipeline import Pipeline
from gzsl_bench.protocol.evaluation import PROTOCOL_VERSION
from gzsl_bench.registry import Registry
from gzsl_bench.report.figures import figure_file
from gzsl_bench.report.selection import Standards, by_code
from gzsl_bench.report.sheet import grouped
from gzsl_bench.store.records import Record
from gzsl_bench.suite import Scope, Suite, SuiteDataset

_RunKey = tuple[str, str, int]
"""A task, a pipeline's name and a seed."""


def planned(suite: Suite, registry: Registry) -> Iterator[tuple[Scope, Pipeline]]:
    for grid in suite.runs:
        yield from ((grid, pipeline) for pipeline in grid.pipelines(registry))
    for study in suite.ablations:
        for row in ablation_pipelines(named_ablation(study.name, registry), registry).values():
            yield from ((study, pipeline) for pipeline in row)


@dataclass
class Filler:
    suite: Suite
    home: Path
    """The suite file's folder."""
    folder: Path
    """Where records and figures go."""
    session: Session
    standards: Standards
    found: Sequence[Record]
    fingerprints: dict[str, str] = field(default_factory=dict)
    """Of each dataset that was read, by its name in lower case."""
    _tried: set[tuple[str, _RunKey]] = field(default_factory=set)

    def fill(self, entries: Sequence[SuiteDataset]) -> None:
        """A run of edited code leaves its pipeline's older runs behind, so this repeats."""
        results, waiting = self.session.results, list(entries)
        while True:
            before = len(results.records)
            for entry in list(waiting):
                waiting.remove(entry)
                with self.session.recording_failure(entry.name):
                    self._fill(entry)
                    waiting.append(entry)
            if len(results.records) == before:
                return

    @cached_property
    def _planned(self) -> list[tuple[Scope, Pipeline]]:
        return list(planned(self.suite, self.session.registry))

    def _fingerprint(self, entry: SuiteDataset) -> str | None:
        return entry.fingerprint or self.fingerprints.get(entry.name.lower())

    def _fill(self, entry: SuiteDataset) -> None:
        data = None if self._fingerprint(entry) else self._load(entry)
        stem = safe_name(self._fingerprint(entry) or "")
        memory = Path("records", safe_name(entry.name), f"{stem}.declined")
        declined = _read_declined(self.home / memory) | _read_declined(self.folder / memory)
        runs = []
        for key, run in self._lacking(entry).items():
            self._tried.add((entry.name, key))
            if reason := declined.get(_described(run.pipeline)):
                error = Declined(f"{reason} (remembered in {memory.as_posix()})")
                self.session.results.declined.append(Skipped(_label(entry, run), error))
            else:
                runs.append(run)
        studies = (
            s for s in self.suite.ablations if entry.name.lower() in map(str.lower, s.figures)
        )
        undrawn = [
            study
            for study in (named_ablation(s.name, self.session.registry) for s in studies)
            if study.figure
            and not (self.folder / "site" / figure_file(study.figure, entry.name)).is_file()
        ]
        if not (runs or undrawn):
            return
        data = data or self._load(entry)
        if refused := self._run(entry, data, sorted(runs, key=lambda run: run.seed)):
            text = json.dumps(declined | refused, indent=1, sort_keys=True) + "\n"
            write_output(self.folder / memory, text, ours=_read_declined)
        for study in undrawn:
            pictures = draw(study, data, self.session)
            publish(self.folder, {f"site/{name}": picture for name, picture in pictures.items()})

    def _lacking(self, entry: SuiteDataset) -> dict[_RunKey, Run]:
        """Runs with no record from the newest code that has run on this dataset or its groups.

        An edit that has made no record yet asks for nothing.
        """
        groups = self.suite.groups_among(dataset.name for dataset in self.suite.datasets)
        peers = {
            self._fingerprint(other)
            for other in self.suite.datasets
            if other is entry or any(g.holds(entry.name) and g.holds(other.name) for g in groups)
        }
        current = [
            record
            for record in (*self.found, *self.session.results.records)
            if record.metrics
            and record.fingerprint in peers
            and not self.standards.staleness(record)
        ]
        done = set()
        for (task, pipeline), runs in grouped(current, lambda r: (r.task, r.pipeline)).items():
            here = (run for run in by_code(runs)[0] if run.fingerprint == self._fingerprint(entry))
            done |= {(task, pipeline, run.seed) for run in here}
        return {
            key: Run(pipeline, seed)
            for scope, pipeline in self._planned
            if scope.covers(entry.name)
            for seed in range(scope.seeds)
            if (key := (pipeline.task, pipeline.name, seed)) not in done
            and (entry.name, key) not in self._tried
        }

    def _run(self, entry: SuiteDataset, data: Dataset, runs: Sequence[Run]) -> dict[str, str]:
        """Returns the reason for each pipeline that was declined."""
        results = self.session.results
        self.session.run(data, runs, self.folder / "records")
        made = {(r.task, r.pipeline) for r in results.records if r.fingerprint == data.fingerprint}
        failed = {skipped.run for skipped in results.failed}
        reasons = {s.run: str(s.error) for s in results.declined if s.run not in failed}
        return {
            _described(run.pipeline): reasons[_label(entry, run)]
            for run in runs
            if _label(entry, run) in reasons and (run.pipeline.task, run.pipeline.name) not in made
        }

    def _load(self, entry: SuiteDataset) -> Dataset:
        source = entry.location(self.home)
        data = self.session.load(source, entry.features, entry.semantics, needs_semantics=False)
        if entry.fingerprint not in (None, data.fingerprint):
            raise DataError(
                f"{entry.name} has the fingerprint {data.fingerprint}, not the suite's; "
                "put that in the suite to rerun everything on this data"
            )
        self.fingerprints[entry.name.lower()] = data.fingerprint
        return replace(data, name=entry.name)


def _label(entry: SuiteDataset, run: Run) -> str:
    """As the session's results name a run."""
    return f"{entry.name}: {run.pipeline}"


def _described(pipeline: Pipeline) -> str:
    """With the versions, so that a declined pipeline is tried again once one of them rises."""
    versions = ".".join(str(part.method.version) for part in pipeline.parts)
    return f"{pipeline.task}: {pipeline.name}; protocol {PROTOCOL_VERSION}, versions {versions}"


def _read_declined(path: Path) -> dict[str, str]:
    if not path.exists():
        return {}
    try:
        return {key: str(reason) for key, reason in json.loads(path.read_bytes()).items()}
    except (ValueError, AttributeError) as error:
        raise DataError(f"{path} is damaged; remove it to try its pipelines again") from error
