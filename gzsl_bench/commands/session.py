"""What the runs of one call share: plugins, data, the stage cache and the workers."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self, TypedDict, Unpack

from platformdirs import user_cache_path

from gzsl_bench.api import Dataset
from gzsl_bench.commands.datasets import PathLike, load_dataset
from gzsl_bench.errors import Declined, UsageError, unknown
from gzsl_bench.execution.graph import run_graph
from gzsl_bench.execution.pools import DaskPool, LocalPool, Pool
from gzsl_bench.execution.runs import FAILURES, Bench, Finished, Run, run_serially
from gzsl_bench.execution.worker import Setup, ship
from gzsl_bench.files import write_text
from gzsl_bench.fitting.sizing import prepared
from gzsl_bench.progress import Progress, no_progress
from gzsl_bench.registry import Registry
from gzsl_bench.store.cache import DEFAULT_LIMIT_GB, StageCache
from gzsl_bench.store.records import Record, class_names_file, save_record


class Options(TypedDict, total=False):
    """Keyword arguments of every function that runs pipelines. They mirror the command line's."""

    data_dir: PathLike | None
    device: str
    cache_dir: PathLike | None
    cache: bool
    cache_limit: float
    jobs: int
    scheduler: str | None
    timeout: float | None
    isolate: bool
    """Run third parties' methods in a worker process, where a crash costs one run."""
    registry: Registry | None
    progress: Progress


@dataclass(frozen=True)
class Skipped:
    """A run of the grid that has no record, and why."""

    run: str
    error: Exception


@dataclass
class Results:
    records: list[Record] = field(default_factory=list)
    paths: list[Path] = field(default_factory=list)
    """Where each record was written, if `out` was given."""
    declined: list[Skipped] = field(default_factory=list)
    failed: list[Skipped] = field(default_factory=list)


def stage_cache(
    cache_dir: PathLike | None = None, limit_gb: float = DEFAULT_LIMIT_GB
) -> StageCache:
    chosen = cache_dir or os.environ.get("GZSL_BENCH_CACHE") or user_cache_path("gzsl-bench")
    return StageCache(Path(chosen).expanduser().absolute(), limit_gb)


class Session:
    def __init__(self, **options: Unpack[Options]) -> None:
        if misspelt := options.keys() - Options.__annotations__.keys():
            raise unknown("option", misspelt.pop(), Options.__annotations__)
        self._options = options
        self.device = options.get("device", "auto").lower()
        if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", self.device):
            raise unknown("device", self.device, ["auto", "cpu", "cuda", "cuda:N"])
        self._jobs, self._timeout = options.get("jobs", 1), options.get("timeout")
        if self._jobs < 1 or (self._timeout is not None and self._timeout <= 0):
            raise UsageError("jobs and timeout must be positive")
        if options.get("scheduler") and (self._jobs > 1 or self._timeout):
            raise UsageError("--jobs and --timeout are for local processes, not for --scheduler")
        self.registry = options.get("registry") or Registry.discover()
        self.data_dir = options.get("data_dir")
        self.progress = options.get("progress", no_progress)
        self.results = Results()
        self._cleanup = ExitStack()
        self._pool: Pool | None = None

    def __enter__(self) -> Self:
        root = self._options.get("cache_dir")
        if not self._options.get("cache", True):
            root = Path(self._cleanup.enter_context(TemporaryDirectory(prefix="gzsl-bench-")))
        self.cache = stage_cache(root, self._options.get("cache_limit", DEFAULT_LIMIT_GB))
        self._cleanup.callback(self.cache.finish)
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def load(
        self,
        source: PathLike | Dataset,
        features: str | None = None,
        semantics: str | None = None,
        needs_semantics: bool = True,
    ) -> Dataset:
        if isinstance(source, Dataset):
            return source
        return load_dataset(
            source,
            data_dir=self.data_dir,
            features=features,
            semantics=semantics,
            needs_semantics=needs_semantics,
            registry=self.registry,
        )

    def bench(self, dataset: Dataset) -> Bench:
        metrics = [entry.item for entry in self.registry.entries("metric")]
        return Bench(dataset, self.cache, self.device, metrics, self.progress)

    @contextmanager
    def recording_failure(self, run: str) -> Iterator[None]:
        try:
            yield
        except Declined as error:
            self.results.declined.append(Skipped(run, error.with_traceback(None)))
        except FAILURES as error:
            self.results.failed.append(Skipped(run, error))

    def run(self, dataset: Dataset, runs: Sequence[Run], out: PathLike | None) -> None:
        """Add the runs to `results`, in order. Each record is written as soon as it exists."""
        ready = []
        for run in runs:
            with self.recording_failure(f"{dataset.name}: {run.pipeline}"):
                ready.append(replace(run, pipeline=prepared(run.pipeline, dataset)))
        records, paths = {}, {}
        self.progress("pipelines", 0, len(ready))
        for count, (position, result) in enumerate(self._execute(self.bench(dataset), ready), 1):
            with self.recording_failure(f"{dataset.name}: {ready[position].pipeline}"):
                if isinstance(result, Exception):
                    raise result
                records[position] = result[0]
                if out is not None:
                    paths[position] = save_record(*result, Path(out).expanduser())
            self.progress("pipelines", count, len(ready))
        if out is not None and paths and dataset.class_names and not dataset.redraw:
            names = class_names_file(Path(out).expanduser(), dataset.name, dataset.fingerprint)
            with self.recording_failure(dataset.name):
                write_text(names, json.dumps(dataset.class_names) + "\n")
        self.results.records += [records[position] for position in sorted(records)]
        self.results.paths += [paths[position] for position in sorted(paths)]

    def _execute(
        self, bench: Bench, runs: Sequence[Run]
    ) -> Iterator[tuple[int, Finished | Exception]]:
        scheduler = self._options.get("scheduler")
        foreign = any(
            not part.origin.startswith("gzsl-bench ") for c in runs for part in c.pipeline.parts
        )
        isolated = foreign and self._options.get("isolate")
        if not runs or not (scheduler or self._jobs > 1 or self._timeout or isolated):
            return run_serially(bench, runs)
        if self._pool is None:
            self._pool = DaskPool(scheduler) if scheduler else LocalPool(self._jobs, self._timeout)
            self._cleanup.callback(self._pool.close)
        setup = Setup(
            cache_root=self.cache.root,
            dataset_key=ship(bench.dataset, self.cache),
            device=self.device,
            plugin_files=tuple(self.registry.files),
            metrics=tuple(metric.name for metric in bench.metrics),
        )
        return self._pruning(run_graph(self._pool, setup, bench, runs))

    def _pruning(
        self, results: Iterator[tuple[int, Finished | Exception]]
    ) -> Iterator[tuple[int, Finished | Exception]]:
        for result in results:
            yield result
            self.cache.prune_now_and_then()
