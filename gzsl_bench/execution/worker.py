"""What a worker process does. Jobs name their methods and data, and carry neither."""

import json
import sys
import threading
import traceback
import uuid
from contextlib import redirect_stdout
from dataclasses import dataclass, fields, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from gzsl_bench.api import Dataset, Floats, Task
from gzsl_bench.data.arrays import map_array
from gzsl_bench.digests import digest
from gzsl_bench.errors import GzslError, PluginError, UsageError
from gzsl_bench.execution.runs import FAILURES, Finished, Run
from gzsl_bench.fitting.context import Context
from gzsl_bench.fitting.fitted import Fitter
from gzsl_bench.fitting.pipeline import Part, Pipeline, Role
from gzsl_bench.fitting.provenance import code_of
from gzsl_bench.fitting.sizing import require_memory
from gzsl_bench.progress import no_progress
from gzsl_bench.protocol.tuning import candidates_of
from gzsl_bench.registry import Kind, Registry
from gzsl_bench.store.cache import StageCache

# Torch's random state belongs to the process, so two threads would spoil each other's seeds.
_ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class Shipped:
    """How a worker rebuilds a `Context`. The dataset travels through the cache, once."""

    cache_root: Path
    dataset_key: str
    dataset_digest: str
    device: str
    plugin_files: tuple[Path, ...]
    metrics: tuple[str, ...]
    call: str
    """New for each call, so that a cluster's workers look at all files afresh."""


@dataclass(frozen=True)
class Job:
    """A whole run, or one of its roles on one validation fold."""

    shipped: Shipped
    task: Task
    parts: tuple[tuple[str, str, dict[str, Any]], ...]
    """Each part's method name, its code's digest, and its other fields."""
    seed: int
    validation_only: bool
    stage: tuple[Role, int] | None = None


def describe(shipped: Shipped, run: Run) -> Job:
    parts = tuple(
        (p.method.name, code_of(p.method).files_digest, {**vars(p), "method": None})
        for p in run.pipeline.parts
    )
    return Job(shipped, run.pipeline.task, parts, run.seed, run.validation_only)


def ship(context: Context, stage_cache: StageCache, registry: Registry) -> Shipped:
    """Put the dataset where workers can map it. Features that are a whole file stay there."""
    dataset = context.dataset
    values = {field.name: getattr(dataset, field.name) for field in fields(dataset)}
    if file := _mapped_file(dataset.features):
        values["features"] = file
    arrays = {name: v for name, v in values.items() if isinstance(v, np.ndarray)}
    others = {name: value for name, value in values.items() if name not in arrays}
    key = digest("dataset", dataset.digest, others)
    if stage_cache.load(key) is None:
        stage_cache.store(key, lambda _: {**arrays, "others": np.array(json.dumps(others))})
    stage_cache.protect(key)
    return Shipped(
        cache_root=stage_cache.root,
        dataset_key=key,
        dataset_digest=dataset.digest,
        device=context.requested_device,
        plugin_files=tuple(registry.files),
        metrics=tuple(metric.name for metric in context.metrics),
        call=uuid.uuid4().hex,
    )


def _mapped_file(features: Floats) -> str | None:
    """The .npy file that holds exactly these features, if they are mapped from one."""
    whole: Any = features
    while isinstance(whole.base, np.ndarray):
        whole = whole.base
    if not isinstance(whole, np.memmap) or whole.mode != "r" or whole.filename is None:
        return None
    file = Path(whole.filename)
    same = whole.__array_interface__ == features.__array_interface__
    return str(file.absolute()) if same and file.suffix == ".npy" else None


@lru_cache(maxsize=1)
def _registry(shipped: Shipped) -> Registry:
    return Registry.discover(shipped.plugin_files)


@lru_cache(maxsize=1)
def _context(shipped: Shipped) -> Context:
    # Only the process that started the run prunes, because it knows what is still needed.
    stage_cache = StageCache(shipped.cache_root, limit_gb=np.inf)
    arrays = stage_cache.load(shipped.dataset_key)
    if arrays is None:
        raise GzslError(
            f"a worker cannot read the dataset in {shipped.cache_root}; "
            "--cache-dir must be a folder that all workers share"
        )
    values: dict[str, Any] = dict(arrays)
    values |= json.loads(values.pop("others").item())
    if isinstance(values["features"], str):
        values["features"] = map_array(Path(values["features"]))
    dataset = Dataset(**values)
    if dataset.digest != shipped.dataset_digest:
        raise GzslError(f"the features of {dataset.name} have changed on disk; load it again")
    metrics = [_installed(shipped, "metric", name) for name in shipped.metrics]
    return Context(dataset, stage_cache, shipped.device, no_progress, metrics)


def _installed(shipped: Shipped, kind: Kind, name: str) -> Any:
    registry = _registry(shipped)
    try:
        return registry.get(kind, name).item
    except UsageError as error:
        raise PluginError(
            f"a worker lacks the plugin that provides {kind} '{name}'; install it on every worker"
            + "".join(f". There, {o} failed to load: {why}" for o, why in registry.broken.items())
        ) from error


def _pipeline(job: Job) -> Pipeline:
    parts: dict[str, Any] = {}
    for name, code, values in job.parts:
        role = values["role"]
        method = _installed(job.shipped, "embedder" if role == "augment" else role, name)
        if code_of(method).files_digest != code or code_of(method).edited:
            raise PluginError(
                f"a worker has other code or library versions for {role} '{name}'; "
                "install the same ones everywhere, and restart the workers"
            )
        parts[role] = replace(Part(**values), method=method)
    return Pipeline(job.task, **parts)


def _fitted_here(pipeline: Pipeline, job: Job) -> Pipeline:
    """Other runs may share a stage, so it does not fail for the rest of this pipeline."""
    if job.stage is None:
        return pipeline
    role = job.stage[0]
    return Pipeline(job.task, pipeline.segmenter, **{role: getattr(pipeline, role)})


def execute(job: Job, memory: int | None = None) -> Finished | Exception | None:
    """A failure is returned instead of raised, so that only its message has to be pickled.

    `memory` is the limit of a worker on another machine, which the client could not check.
    """
    with _ONE_AT_A_TIME, redirect_stdout(sys.stderr):
        try:
            pipeline, context = _pipeline(job), _context(job.shipped)
            if memory is not None:
                require_memory(_fitted_here(pipeline, job), context.dataset, memory, "a worker's")
            if job.stage is None:
                return Run(pipeline, job.seed, job.validation_only).finish(context)
            role, fold = job.stage
            split = context.splits(job.seed).validation[fold]
            stage = Fitter(pipeline, split, context).stages[role]
            stage.prepare(candidates_of(getattr(pipeline, role)))
            return None
        except FAILURES as error:
            plain = type(error)(str(error)) if isinstance(error, GzslError) else GzslError(error)
            plain.add_note("".join(traceback.format_exception(error)))
            return plain
