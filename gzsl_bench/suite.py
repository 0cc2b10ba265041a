"""A suite file: the datasets of a leaderboard, and what runs on them."""

import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any

from annotated_types import Ge

from gzsl_bench.api import Task
from gzsl_bench.errors import UsageError, unknown
from gzsl_bench.files import safe_name
from gzsl_bench.fitting.pipeline import Pipeline
from gzsl_bench.plan import plan
from gzsl_bench.registry import Registry

_Names = str | list[str] | None


class _Strict:
    __pydantic_config__ = {"extra": "forbid"}


@dataclass(frozen=True)
class Grid(_Strict):
    """Pipelines, named as on the command line."""

    task: Task = "gzsl"
    scorer: _Names = None
    segmenter: _Names = None
    embedder: _Names = None
    augment: str | None = None
    set: dict[str, Any] = field(default_factory=dict)

    def pipelines(self, registry: Registry) -> list[Pipeline]:
        names = self.scorer, self.segmenter, self.embedder, self.augment
        return plan(registry, self.task, *names, settings=dict(dotted(self.set)))


@dataclass(frozen=True, kw_only=True)
class Scope(_Strict):
    seeds: Annotated[int, Ge(1)] = 1
    datasets: list[str] | None = None
    """Names of datasets or of groups. By default, all of the suite's datasets."""

    def covers(self, dataset: str) -> bool:
        return self.datasets is None or dataset.lower() in map(str.lower, self.datasets)


@dataclass(frozen=True, kw_only=True)
class ScopedGrid(Grid, Scope):
    pass


@dataclass(frozen=True, kw_only=True)
class Study(Scope):
    """One of the named ablations."""

    name: str
    figures: list[str] = field(default_factory=list)
    """The datasets on which its figure is drawn."""


@dataclass(frozen=True)
class SuiteDataset(_Strict):
    name: str
    source: str | None = None
    """The registered dataset to load, if this entry has another name."""
    path: str | None = None
    """Relative to the suite file, for a dataset that is not in the data directory."""
    features: str | None = None
    semantics: str | None = None
    fingerprint: str | None = None
    """Records with any other are stale."""
    about: str = ""
    overall: bool = True
    distributed: bool = True
    """False if `data fetch` does not give these features."""

    def location(self, home: Path) -> str | Path:
        """What `--dataset` would take, for a suite file in the folder `home`."""
        return home / Path(self.path).expanduser() if self.path else self.source or self.name


@dataclass(frozen=True)
class Group(_Strict):
    """Datasets that share an overall board."""

    name: str
    datasets: list[str]
    title: str = ""
    about: str = ""
    caveat: str = ""
    """Shown on its overall board, and on the board of each of its datasets."""

    def holds(self, dataset: str) -> bool:
        return dataset.lower() in map(str.lower, self.datasets)


@dataclass(frozen=True)
class Suite(_Strict):
    title: str = "Leaderboards"
    about: str = ""
    repository: str = ""
    """The project's web address, for the site's links to its pages."""
    ours: list[str] = field(default_factory=list)
    """The methods of those who keep the boards, which the site marks."""
    datasets: list[SuiteDataset] = field(default_factory=list)
    groups: list[Group] = field(default_factory=list)
    runs: list[ScopedGrid] = field(default_factory=list)
    ablations: list[Study] = field(default_factory=list)

    def dataset(self, name: str) -> SuiteDataset | None:
        return next((d for d in self.datasets if d.name.lower() == name.lower()), None)

    def members(self, names: Iterable[str]) -> list[str]:
        """The names, with each group's replaced by those of its datasets."""
        groups = {group.name.lower(): group.datasets for group in self.groups}
        return [member for name in names for member in groups.get(name.lower(), [name])]

    def groups_among(self, datasets: Iterable[str]) -> list[Group]:
        """Its own groups, or else one of all the `datasets` that it does not leave out."""
        left_out = {d.name.lower() for d in self.datasets if not d.overall}
        return self.groups or [Group("", [n for n in datasets if n.lower() not in left_out])]


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        raise UsageError(f"{path}: no such file") from None
    except (OSError, ValueError) as error:
        raise UsageError(f"{path}: cannot be read as UTF-8 TOML ({error})") from error


def dotted(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, object]]:
    """TOML reads `a.b = 1` as nested tables."""
    for key, value in table.items():
        if isinstance(value, dict):
            yield from dotted(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def read_suite(path: Path) -> Suite:
    from pydantic import TypeAdapter, ValidationError

    try:
        suite = TypeAdapter(Suite).validate_python(_lower_keys(read_toml(path)))
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(str(part + 1 if isinstance(part, int) else part) for part in first["loc"])
        problem = "unknown key" if first["type"].startswith("unexpected") else first["msg"]
        raise UsageError(f"{path}: {place}: {problem}") from error
    try:
        _check_names(suite)
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from error
    runs = [_without_groups(grid, suite) for grid in suite.runs]
    return replace(suite, runs=runs, ablations=[_without_groups(s, suite) for s in suite.ablations])


def location_named(dataset: str, records: Path) -> str | Path:
    """Where a dataset of the records at this path is. A suite above them may have named it."""
    for folder in (records.absolute(), *records.absolute().parents):
        if (path := folder / "suite.toml").is_file():
            entry = read_suite(path).dataset(dataset)
            return entry.location(folder) if entry else dataset
    return dataset


def _check_names(suite: Suite) -> None:
    datasets = [dataset.name.lower() for dataset in suite.datasets]
    groups = [group.name.lower() for group in suite.groups]
    files = [safe_name(name) for name in (*datasets, *groups)]
    if not datasets or not all(files) or len(set(files)) < len(files):
        raise UsageError("it needs [[datasets]], and each dataset and group a name of its own")
    stated = [dataset.fingerprint for dataset in suite.datasets if dataset.fingerprint]
    if len(set(stated)) < len(stated):
        raise UsageError("two datasets have the same fingerprint, so they are the same data")
    members = [name for group in suite.groups for name in group.datasets]
    for name in [*members, *(name for study in suite.ablations for name in study.figures)]:
        if name.lower() not in datasets:
            raise unknown("dataset", name, datasets)
    for name in (n for scope in (*suite.runs, *suite.ablations) for n in scope.datasets or ()):
        if name.lower() not in datasets + groups:
            raise unknown("dataset or group", name, datasets + groups)
    for dataset in suite.datasets:
        if dataset.source and dataset.path:
            raise UsageError(f"{dataset.name} has both a source and a path; keep one")
        if not dataset.overall and any(group.holds(dataset.name) for group in suite.groups):
            raise UsageError(f"{dataset.name} has overall = false, but is in a group")


def _without_groups[S: "Scope"](scope: S, suite: Suite) -> S:
    return replace(scope, datasets=suite.members(scope.datasets)) if scope.datasets else scope


def _lower_keys(value: Any) -> Any:
    if isinstance(value, dict):
        return {key.lower(): _lower_keys(inner) for key, inner in value.items()}
    return list(map(_lower_keys, value)) if isinstance(value, list) else value
