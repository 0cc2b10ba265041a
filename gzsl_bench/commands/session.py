"""What the runs of one call share: plugins, data, the stage cache and the workers."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self, TypedDict, Unpack

from platformdirs import user_cache_path

from gzsl_bench.api import Dataset
from gzsl_bench.commands.datasets import PathLike, load_dataset
from gzsl_bench.commands.results import Results, Skipped
from gzsl_bench.errors import Declined, UsageError, unknown
from gzsl_bench.execution.graph import run_graph
from gzsl_bench.execution.pools import DaskPool, LocalPool, Pool
from gzsl_bench.execution.runs import FAILURES, Finished, Run, run_serially
from gzsl_bench.execution.worker import ship
from gzsl_bench.fitting.context import Context, checked_device
from gzsl_bench.fitting.sizing import adapted, prepared
from gzsl_bench.progress import Progress, no_progress
from gzsl_bench.registry import Registry
from gzsl_bench.store.cache import DEFAULT_LIMIT_GB, StageCache
from gzsl_bench.store.records import save_class_names, save_record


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
        self.device = checked_device(options.get("device", "auto"))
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
            # Windows cannot remove a file that a result still maps.
            scratch = TemporaryDirectory(prefix="gzsl-bench-", ignore_cleanup_errors=True)
            root = Path(self._cleanup.enter_context(scratch))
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
            if features or semantics:
                raise UsageError("`features` and `semantics` name files, which a Dataset has not")
            # Anew, in case the arrays that it was made from have been written to since.
            return replace(source)
        return load_dataset(
            source,
            data_dir=self.data_dir,
            features=features,
            semantics=semantics,
            needs_semantics=needs_semantics,
            registry=self.registry,
        )

    def context(self, dataset: Dataset) -> Context:
        metrics = [entry.item for entry in self.registry.entries("metric")]
        return Context(dataset, self.cache, self.device, self.progress, metrics)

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
        # A cluster's workers check their own memory.
        ready, sized = [], adapted if self._options.get("scheduler") else prepared
        for run in runs:
            with self.recording_failure(f"{dataset.name}: {run.pipeline}"):
                ready.append(replace(run, pipeline=sized(run.pipeline, dataset)))
        records, paths = {}, {}
        self.progress("pipelines", 0, len(ready))
        for count, (position, result) in enumerate(self._execute(dataset, ready), 1):
            with self.recording_failure(f"{dataset.name}: {ready[position].pipeline}"):
                if isinstance(result, Exception):
                    raise result
                records[position] = result[0]
                if out is not None:
                    paths[position] = save_record(*result, Path(out).expanduser())
            self.progress("pipelines", count, len(ready))
        if out is not None and paths and dataset.class_names and not dataset.redraw:
            with self.recording_failure(dataset.name):
                save_class_names(dataset, Path(out).expanduser())
        self.results.records += [records[position] for position in sorted(records)]
        self.results.paths += [paths[position] for position in sorted(paths)]

    def _execute(
        self, dataset: Dataset, runs: Sequence[Run]
    ) -> Iterator[tuple[int, Finished | Exception]]:
        context, scheduler = self.context(dataset), self._options.get("scheduler")
        entries = [self.registry.find(part.method) for run in runs for part in run.pipeline.parts]
        if not all(entries):
            # A class that was passed directly exists in this process alone.
            if scheduler or self._timeout:
                raise UsageError("with a scheduler or a timeout, put your class in a plugin file")
            yield from run_serially(context, runs)
            return
        foreign = not all(entry and entry.built_in for entry in entries)
        isolated = foreign and self._options.get("isolate")
        if not runs or not (scheduler or self._jobs > 1 or self._timeout or isolated):
            yield from run_serially(context, runs)
            return
        if self._pool is None:
            if scheduler:
                self._pool = DaskPool(scheduler)
            else:
                self._pool = LocalPool(self._jobs, self._timeout, self.device)
            self._cleanup.callback(self._pool.close)
        shipped = ship(context, self.cache, self.registry)
        for result in run_graph(self._pool, shipped, context, runs):
            yield result
            self.cache.prune_now_and_then()
