"""Runs a grid of datasets, pipelines and seeds."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Unpack

from gzsl_bench.api import Dataset, Task
from gzsl_bench.commands.datasets import PathLike, locate
from gzsl_bench.commands.session import Options, Results, Session
from gzsl_bench.data.splits import redrawn
from gzsl_bench.errors import UsageError
from gzsl_bench.execution.runs import Run
from gzsl_bench.plan import Names, expand, plan

DEFAULT_DATASET = "digit-pairs"
Datasets = PathLike | Dataset | Sequence[PathLike | Dataset]


def run(
    dataset: Datasets = DEFAULT_DATASET,
    *,
    task: Task = "gzsl",
    scorer: Names = None,
    segmenter: Names = None,
    embedder: Names = None,
    augment: str | None = None,
    settings: Mapping[str, object] | None = None,
    seed: int = 0,
    seeds: int = 1,
    splits: int = 0,
    inside_trainval: bool = False,
    validation_only: bool = False,
    features: str | None = None,
    semantics: str | None = None,
    out: PathLike | None = None,
    **options: Unpack[Options],
) -> Results:
    """Tune and test every combination. The arguments mirror the command line's options.

    A wrong name or setting, or absent data, raises `GzslError` before anything runs. After that,
    a run that fails or is declined is listed in the results and does not stop the others.
    """
    check_repeats(seeds, splits, inside_trainval)
    with Session(**options) as session:
        pipelines = plan(session.registry, task, scorer, segmenter, embedder, augment, settings)
        runs = [Run(p, seed + n, validation_only) for n in range(seeds) for p in pipelines]
        sources = dataset_sources(dataset, session)
        if out is not None:
            Path(out).expanduser().mkdir(parents=True, exist_ok=True)
        for source in sources:
            with session.recording_failure("data"):
                given = session.load(source, features, semantics, needs_semantics=task == "gzsl")
                for drawn in class_splits(given, splits, inside_trainval):
                    session.run(drawn, runs, out)
        return session.results


def check_repeats(seeds: int, splits: int, inside_trainval: bool) -> None:
    if seeds < 1 or splits < 0:
        raise UsageError("seeds must be at least 1, and splits at least 0")
    if inside_trainval and not splits:
        raise UsageError("--inside-trainval needs --splits N")


def class_splits(dataset: Dataset, splits: int, inside_trainval: bool) -> Iterator[Dataset]:
    """The dataset itself, or that many re-draws of it."""
    redraws = (redrawn(dataset, number, inside_trainval) for number in range(1, splits + 1))
    return redraws if splits else iter([dataset])


def dataset_sources(dataset: Datasets, session: Session) -> list[PathLike | Dataset]:
    """The datasets to run, each known to exist. They are read one at a time, later."""
    sources: dict[object, PathLike | Dataset] = {}
    for item in [dataset] if isinstance(dataset, str | Path | Dataset) else dataset:
        if isinstance(item, Dataset):
            sources[item] = item
            continue
        # A folder's own name may have a comma in it.
        is_list = isinstance(item, str) and not ("," in item and Path(item).is_dir())
        for name in expand(str(item), "dataset", session.registry) if is_list else [str(item)]:
            sources[locate(name, session.data_dir, session.registry)] = name
    return list(sources.values())
