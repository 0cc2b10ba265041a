"""Fits a pipeline to the size of its data and of the machine, or refuses it before it starts."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import psutil

from gzsl_bench.api import Dataset, Size
from gzsl_bench.errors import GzslError
from gzsl_bench.fitting import guards
from gzsl_bench.fitting.pipeline import Pipeline

_CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def memory_limit() -> int:
    """The machine's memory, or what a container's limit or `ulimit -d` leaves this process."""
    limits = [psutil.virtual_memory().total, *_left_by_ulimit("RLIMIT_DATA", "data")]
    for path in map(Path, _CGROUP_LIMITS):
        if path.is_file() and (text := path.read_text().strip()).isdigit():
            limits.append(int(text))
    return min(limits)


def _left_by_ulimit(kind: str, usage: str) -> list[int]:
    """Empty if there is no such cap."""
    if not hasattr(psutil, kind):
        return []
    process = psutil.Process()
    cap = process.rlimit(getattr(psutil, kind))[0]
    used = getattr(process.memory_info(), usage)
    return [] if cap == psutil.RLIM_INFINITY else [max(cap - used, 0)]


def prepared(pipeline: Pipeline, dataset: Dataset) -> Pipeline:
    """Sized by the final fit, so that validation and the test use the same form of each method."""
    pipeline.require_workable(dataset)
    rows, features = len(dataset.trainval_rows), dataset.features.shape[1]
    size = Size(rows, features, len(dataset.seen_classes), memory_limit())
    sizes = [size]
    sizes += [replace(size, memory=n, maps_count=True) for n in _left_by_ulimit("RLIMIT_AS", "vms")]
    tightest = min(sizes, key=lambda size: size.memory)
    changes: dict[str, Any] = {}
    for part in pipeline.parts:
        if part.role == "segmenter":
            continue
        with guards.blame(part):
            sized = replace(part, adapted=dict(part.method(**part.base_settings).adapt(tightest)))
            needs = [part.method(**sized.base_settings).memory(each) for each in sizes]
        for needed, each in zip(needs, sizes, strict=True):
            if needed > each.memory:
                raise GzslError(
                    f"{part.role} '{part.method.name}' needs about {needed / 1e9:.1f} GB of memory "
                    f"for {rows:,} rows of {features:,} features, but the limit is "
                    f"{each.memory / 1e9:.1f} GB"
                )
        changes[part.role] = replace(sized, memory=needs[0])
    return replace(pipeline, **changes)
