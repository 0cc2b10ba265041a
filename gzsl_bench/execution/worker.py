"""What a worker process does. Jobs name their methods and data, and carry neither."""

import json
import sys
import threading
import traceback
from contextlib import redirect_stdout
from dataclasses import dataclass, fields, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from gzsl_bench.api import Dataset, Task
from gzsl_bench.digests import digest
from gzsl_bench.errors import GzslError, PluginError, UsageError
from gzsl_bench.execution.runs import FAILURES, Bench, Finished, Run
from gzsl_bench.fitting.pipeline import Part, Pipeline, Role
from gzsl_bench.fitting.provenance import method_digest
from gzsl_bench.fitting.trial import Trial
from gzsl_bench.progress import no_progress
from gzsl_bench.protocol.tuning import candidates_of
from gzsl_bench.registry import Kind, Registry
from gzsl_bench.store.cache import StageCache

# Torch's random state belongs to the process, so two threads would spoil each other's seeds.
_ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class Setup:
    """How a worker rebuilds a `Bench`. The dataset travels through the cache, once."""

    cache_root: Path
    dataset_key: str
    device: str
    plugin_files: tuple[Path, ...]
    metrics: tuple[str, ...]


@dataclass(frozen=True)
class Job:
    """A whole run, or one of its roles on one validation fold."""

    setup: Setup
    task: Task
    parts: tuple[tuple[str, str, dict[str, Any]], ...]
    """Each part's method name, its code's digest, and its other fields."""
    seed: int
    validation_only: bool
    stage: tuple[Role, int] | None = None


def describe(setup: Setup, run: Run) -> Job:
    parts = tuple(
        (p.method.name, method_digest(p.method), {**vars(p), "method": None})
        for p in run.pipeline.parts
    )
    return Job(setup, run.pipeline.task, parts, run.seed, run.validation_only)


def ship(dataset: Dataset, stage_cache: StageCache) -> str:
    """Put a dataset where workers can map it. Features that are a file already stay there."""
    values = {field.name: getattr(dataset, field.name) for field in fields(dataset)}
    arrays = {name: v for name, v in values.items() if isinstance(v, np.ndarray)}
    others = {name: value for name, value in values.items() if name not in arrays}
    key = digest("dataset", dataset.fingerprint, others)
    if stage_cache.load(key) is None:
        stage_cache.store(key, lambda _: {**arrays, "others": np.array(json.dumps(others))})
    stage_cache.protect(key)
    return key


@cache
def _registry(plugin_files: tuple[Path, ...]) -> Registry:
    return Registry.discover(plugin_files)


@lru_cache(maxsize=1)
def _bench(setup: Setup) -> Bench:
    # Only the process that started the run prunes, because it knows what is still needed.
    stage_cache = StageCache(setup.cache_root, limit_gb=np.inf)
    arrays = stage_cache.load(setup.dataset_key)
    if arrays is None:
        raise GzslError(
            f"a worker cannot read the dataset in {setup.cache_root}; "
            "--cache-dir must be a folder that all workers share"
        )
    values: dict[str, Any] = dict(arrays)
    values |= json.loads(values.pop("others").item())
    metrics = [_installed(setup, "metric", name) for name in setup.metrics]
    return Bench(Dataset(**values), stage_cache, setup.device, metrics, no_progress)


def _installed(setup: Setup, kind: Kind, name: str) -> Any:
    try:
        return _registry(setup.plugin_files).get(kind, name).item
    except UsageError as error:
        raise PluginError(
            f"a worker lacks the plugin that provides {kind} '{name}'; install it on every worker"
        ) from error


def _pipeline(job: Job) -> Pipeline:
    parts: dict[str, Any] = {}
    for name, code, values in job.parts:
        role = values["role"]
        method = _installed(job.setup, "embedder" if role == "augment" else role, name)
        if method_digest(method) != code:
            raise PluginError(
                f"a worker has other code or library versions for {role} '{name}'; "
                "install the same ones everywhere, and restart the workers"
            )
        parts[role] = replace(Part(**values), method=method)
    return Pipeline(job.task, **parts)


def execute(job: Job) -> Finished | Exception | None:
    """A failure is returned instead of raised, so that only its message has to be pickled."""
    with _ONE_AT_A_TIME, redirect_stdout(sys.stderr):
        try:
            pipeline, bench = _pipeline(job), _bench(job.setup)
            if job.stage is None:
                return bench.finish(Run(pipeline, job.seed, job.validation_only))
            role, fold = job.stage
            split = bench.splits(job.seed).validation[fold]
            trial = Trial(pipeline, split, bench.context(job.seed), None)
            trial.stages[role].prepare(candidates_of(getattr(pipeline, role)))
            return None
        except FAILURES as error:
            plain = type(error)(str(error)) if isinstance(error, GzslError) else GzslError(error)
            plain.add_note("".join(traceback.format_exception(error)))
            return plain
