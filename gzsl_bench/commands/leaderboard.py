"""Runs what a suite lacks, and renders its leaderboard."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Unpack

from gzsl_bench.ablations import ablation_pipelines, named_ablation
from gzsl_bench.api import Dataset
from gzsl_bench.commands.ablate import draw
from gzsl_bench.commands.datasets import PathLike
from gzsl_bench.commands.session import Options, Results, Session, Skipped
from gzsl_bench.errors import DataError, UsageError, unknown
from gzsl_bench.execution.runs import Run
from gzsl_bench.files import write_text
from gzsl_bench.fitting.pipeline import ROLES, Pipeline
from gzsl_bench.plan import Names
from gzsl_bench.registry import Registry
from gzsl_bench.report.figures import figure_file
from gzsl_bench.report.formats import as_text
from gzsl_bench.report.leaderboard import Layout, leaderboard_files, leaderboard_pages
from gzsl_bench.report.ranking import Standards
from gzsl_bench.report.sheet import Sheet
from gzsl_bench.store.loading import load_records
from gzsl_bench.store.records import Record
from gzsl_bench.suite import Scope, Suite, SuiteDataset, read_suite

_TABLES_INDEX = "tables/.generated"


@dataclass
class Leaderboard:
    sheets: list[Sheet]
    """The boards and ablations. The published figures are only in the files."""
    results: Results
    """What was run now. Its failures include each damaged record."""
    folder: Path
    changed: list[Path] = field(default_factory=list)
    """The files that were written or removed; with `check`, those that would be."""

    def __str__(self) -> str:
        return as_text(self.sheets)


def leaderboard(
    suite: PathLike | None = None,
    *,
    records: Sequence[PathLike] = (),
    dataset: Names = None,
    render_only: bool = False,
    check: bool = False,
    out: PathLike | None = None,
    **options: Unpack[Options],
) -> Leaderboard:
    """Rank a suite's records, and those in the folders `records`.

    Everything goes to `out`, by default the suite's folder. `dataset` limits what is run.
    """
    if suite is None and not records:
        raise UsageError("give a suite file, or --records DIR")
    home = Path("leaderboard") if suite is None else Path(suite).expanduser().parent
    content = Suite() if suite is None else read_suite(Path(suite).expanduser())
    folder = home if out is None else Path(out).expanduser()
    own = folder / "records"

    def places() -> list[Path]:
        of_suite = [p for p in (home / "records", own) if suite is not None and p.exists()]
        given = [Path(place).expanduser() for place in records]
        return list({place.resolve(): place for place in [*given, *of_suite]}.values())

    with Session(**options) as session:
        planned = list(_planned(content, session.registry))
        standards = Standards(
            installed_versions(session.registry),
            {d.name.lower(): d.fingerprint for d in content.datasets if d.fingerprint},
            {(pipeline.task, pipeline.name) for _, pipeline in planned},
        )
        found, damaged = load_records(places())
        for entry in [] if render_only or check else _chosen(content, dataset):
            with session.recording_failure(entry.name):
                filler = _Filler(content, entry, home, folder, session)
                standards = filler.fill(planned, found, standards)
    if session.results.records:
        found, damaged = load_records(places())
    session.results.failed += [Skipped("skipped", error) for error in damaged]
    if not any(record.metrics for record in found):
        if session.results.failed:
            return Leaderboard([], session.results, folder)
        raise DataError(f"no record with test scores in {', '.join(map(str, places() or [own]))}")

    layout = Layout(
        content, home.resolve().name, standards, session.registry, places(), folder / "site"
    )
    pages = leaderboard_pages(found, layout)
    changed = _publish(leaderboard_files(content, pages), folder, check)
    sheets = [page.sheet for page in pages if page.section != "Published"]
    return Leaderboard(sheets, session.results, folder, changed)


def installed_versions(registry: Registry) -> dict[tuple[str, str], int]:
    return {
        (role, entry.name): entry.item.version
        for role in ROLES
        for entry in registry.entries("embedder" if role == "augment" else role)
    }


def _planned(suite: Suite, registry: Registry) -> Iterator[tuple[Scope, Pipeline]]:
    for grid in suite.runs:
        yield from ((grid, pipeline) for pipeline in grid.pipelines(registry))
    for study in suite.ablations:
        for row in ablation_pipelines(named_ablation(study.name, registry), registry).values():
            yield from ((study, pipeline) for pipeline in row)


def _chosen(suite: Suite, names: Names) -> list[SuiteDataset]:
    listed = names.split(",") if isinstance(names, str) else names
    chosen = []
    for name in listed or [dataset.name for dataset in suite.datasets]:
        if (entry := suite.dataset(name.strip())) is None:
            raise unknown("dataset of the suite", name, (d.name for d in suite.datasets))
        chosen.append(entry)
    return chosen


@dataclass
class _Filler:
    """Completes one dataset's part of a suite. The data is read only if something is lacking."""

    suite: Suite
    entry: SuiteDataset
    home: Path
    folder: Path
    session: Session

    def fill(
        self, planned: Sequence[tuple[Scope, Pipeline]], found: list[Record], standards: Standards
    ) -> Standards:
        """Returns the standards, with the data's fingerprint if the suite did not state it."""
        name, data = self.entry.name, None
        if self.entry.fingerprint is None:
            data = self._load()
            known = {**standards.fingerprints, name.lower(): data.fingerprint}
            standards = replace(standards, fingerprints=known)
        wanted = {
            (pipeline.task, pipeline.name, seed): Run(pipeline, seed)
            for scope, pipeline in planned
            for seed in range(scope.seeds * scope.covers(name))
        }
        for record in found:
            current = record.metrics and not record.redraw and not standards.staleness(record)
            if current and record.dataset.lower() == name.lower():
                wanted.pop((record.task, record.pipeline, record.seed), None)
        site = self.folder / "site"
        undrawn = [
            study
            for study in (named_ablation(s.name, self.session.registry) for s in self.suite.ablations if name in s.figures)
            if study.figure and not (site / figure_file(study.figure, name)).is_file()
        ]
        if wanted or undrawn:
            data = data or self._load()
            runs = sorted(wanted.values(), key=lambda run: run.seed)
            self.session.run(data, runs, self.folder / "records")
            for study in undrawn:
                draw(study, data, self.session, site)
        return standards

    def _load(self) -> Dataset:
        entry = self.entry
        source = self.home / Path(entry.path).expanduser() if entry.path else entry.name
        data = self.session.load(source, entry.features, entry.semantics, needs_semantics=False)
        if entry.fingerprint not in (None, data.fingerprint):
            raise DataError(
                f"{entry.name} has the fingerprint {data.fingerprint}, not the suite's; "
                "put that in the suite to rerun everything on this data"
            )
        data.name = entry.name
        return data


def _publish(files: dict[str, str], folder: Path, check: bool) -> list[Path]:
    """An index lists the tables, so that an outdated one can go and no other file does."""
    index = folder / _TABLES_INDEX
    before = index.read_text("utf-8").splitlines() if index.is_file() else []
    tables = sorted(Path(name).name for name in files if name.startswith("tables/"))
    changed = []
    for path in (index.with_name(Path(name).name) for name in before if name not in {*tables, ""}):
        if path.is_file():
            changed.append(path)
            if not check:
                path.unlink()
    for name, text in (files | {_TABLES_INDEX: "\n".join([*tables, ""])}).items():
        path = folder / name
        if not path.is_file() or path.read_bytes() != text.encode():
            changed.append(path)
            if not check:
                write_text(path, text)
    return changed
