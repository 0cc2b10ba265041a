"""Runs a grid of datasets, pipelines and seeds."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Unpack

from gzsl_bench.api import Dataset, Task
from gzsl_bench.commands.datasets import PathLike, locate
from gzsl_bench.commands.results import Results
from gzsl_bench.commands.session import Options, Session
from gzsl_bench.data.splits import redrawn
from gzsl_bench.errors import UsageError
from gzsl_bench.execution.runs import Run
from gzsl_bench.plan import Methods, expand, plan

DEFAULT_DATASET = "digit-pairs"
Datasets = PathLike | Dataset | Sequence[PathLike | Dataset]


def run(
    dataset: Datasets = DEFAULT_DATASET,
    *,
    task: Task = "gzsl",
    scorer: Methods = None,
    segmenter: Methods = None,
    embedder: Methods = None,
    augment: Methods = None,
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
    """Tune every combination of methods on validation, and test it once.

    A wrong name or setting, or absent data, raises `GzslError` before anything runs. After that,
    a run that fails or is declined is listed in the results and does not stop the others.

    Args:
        dataset: a name, a comma list, a folder, a `Dataset`, or a sequence of those.
        task: "gzsl", "open-set", or "zsl" for the conventional setting.
        scorer, segmenter, embedder: a name, a comma list, "all", a class, or a sequence of those.
        augment: a generative embedder whose rows join the embedder's training set.
        settings: values to pin instead of tuning, such as `{"embedder.ridge": 0.1}`.
        seed, seeds: the first seed, and how many to run.
        splits: run on this many re-draws of the unseen classes instead of the dataset's own.
        inside_trainval: make those re-draws without the test rows.
        validation_only: stop before the test rows.
        features, semantics: which files of a folder in the official layout to read.
        out: a folder for the records. Without it none is written.
        options: see `Options`; for instance `jobs=2`, `cache=False` or `registry=`.

    Example:
        print(gzsl_bench.run("digit-pairs", embedder="gp,eszsl", seeds=2))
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
                given = session.load(source, features, semantics, task != "open-set")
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
