"""A suite file: the datasets of a leaderboard, and what runs on them."""

import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from annotated_types import Ge

from gzsl_bench.api import Task
from gzsl_bench.errors import UsageError, unknown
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
    """By default, all of the suite's."""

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
    path: str | None = None
    """Relative to the suite file, for a dataset that is not in the data directory."""
    features: str | None = None
    semantics: str | None = None
    fingerprint: str | None = None
    """Records with any other are stale."""
    about: str = ""
    overall: bool = True


@dataclass(frozen=True)
class Suite(_Strict):
    title: str = "Leaderboards"
    about: str = ""
    datasets: list[SuiteDataset] = field(default_factory=list)
    runs: list[ScopedGrid] = field(default_factory=list)
    ablations: list[Study] = field(default_factory=list)

    def dataset(self, name: str) -> SuiteDataset | None:
        return next((d for d in self.datasets if d.name.lower() == name.lower()), None)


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
    names = [dataset.name.lower() for dataset in suite.datasets]
    if not names or len(set(names)) < len(names):
        raise UsageError(f"{path}: it needs [[datasets]], each with a name of its own")
    used = [name for scope in (*suite.runs, *suite.ablations) for name in scope.datasets or ()]
    for name in [*used, *(name for study in suite.ablations for name in study.figures)]:
        if name.lower() not in names:
            raise UsageError(f"{path}: {unknown('dataset', name, names)}")
    return suite


def _lower_keys(value: Any) -> Any:
    if isinstance(value, dict):
        return {key.lower(): _lower_keys(inner) for key, inner in value.items()}
    return list(map(_lower_keys, value)) if isinstance(value, list) else value
