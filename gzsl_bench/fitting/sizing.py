"""Fits a pipeline to the size of its data, and refuses it if the machine is too small."""

from dataclasses import replace
from typing import Any

from gzsl_bench.api import Dataset, Size
from gzsl_bench.errors import GzslError
from gzsl_bench.fitting import guards, machine
from gzsl_bench.fitting.pipeline import Part, Pipeline

UNLIMITED = 2**62


def memory_limit() -> int:
    """The machine's memory, or what its cgroup or `ulimit -d` leaves this process."""
    return min([machine.shared_memory_limit(), *machine.left_by_ulimit("RLIMIT_DATA", "data")])


def prepared(pipeline: Pipeline, dataset: Dataset) -> Pipeline:
    """Adapted to the data, and known to fit in this process."""
    pipeline = adapted(pipeline, dataset)
    require_memory(pipeline, dataset, memory_limit())
    return pipeline


def adapted(pipeline: Pipeline, dataset: Dataset) -> Pipeline:
    """Sized by the final fit, so that validation and the test use the same form of each method.

    No method learns of the machine, so that its results are the same on every one.
    """
    pipeline.require_workable(dataset)
    size = _size(dataset, UNLIMITED)
    changes: dict[str, Any] = {}
    for part in _fitted_parts(pipeline):
        with guards.blame(part):
            sized = replace(part, adapted=dict(part.method(**part.base_settings).adapt(size)))
        changes[part.role] = replace(sized, memory=_needed(sized, size))
    return replace(pipeline, **changes)


def require_memory(pipeline: Pipeline, dataset: Dataset, limit: int, whose: str = "the") -> None:
    sizes = [_size(dataset, limit)]
    sizes += [
        _size(dataset, n, maps_count=True) for n in machine.left_by_ulimit("RLIMIT_AS", "vms")
    ]
    for part in _fitted_parts(pipeline):
        for size in sizes:
            _require(part, size, whose)


def gpu_need(part: Part[Any], dataset: Dataset) -> int:
    """Rows that are mapped from disk take their whole size on a GPU."""
    uses_gpu = part.method.uses_device and part.role != "segmenter"
    return _needed(part, _size(dataset, UNLIMITED, maps_count=True)) if uses_gpu else 0


def require_gpu_memory(part: Part[Any], dataset: Dataset, device: str) -> None:
    if (limit := machine.gpu_memory(device)) is not None:
        _require(part, _size(dataset, limit, maps_count=True), "the GPU's")


def _fitted_parts(pipeline: Pipeline) -> list[Part[Any]]:
    return [part for part in pipeline.parts if part.role != "segmenter"]


def _size(dataset: Dataset, memory: int, maps_count: bool = False) -> Size:
    rows, features = len(dataset.trainval_rows), dataset.features.shape[1]
    return Size(rows, features, len(dataset.seen_classes), memory, maps_count)


def _needed(part: Part[Any], size: Size) -> int:
    with guards.blame(part):
        return int(part.method(**part.base_settings).memory(size))


def _require(part: Part[Any], size: Size, whose: str) -> None:
    if (needed := _needed(part, size)) > size.memory:
        raise GzslError(
            f"{part.role} '{part.method.name}' needs about {needed / 1e9:.1f} GB of memory "
            f"for {size.rows:,} rows of {size.features:,} features, but {whose} limit is "
            f"{size.memory / 1e9:.1f} GB"
        )
