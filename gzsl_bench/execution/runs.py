"""A run of the grid: one pipeline with one seed, on a dataset."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache

from gzsl_bench.api import Dataset, Metric
from gzsl_bench.errors import GzslError
from gzsl_bench.fitting.context import Arrays, Context
from gzsl_bench.fitting.pipeline import Pipeline
from gzsl_bench.fitting.retention import Retained
from gzsl_bench.progress import Progress
from gzsl_bench.protocol.evaluation import Splits, evaluate
from gzsl_bench.store.cache import StageCache
from gzsl_bench.store.records import Record
from gzsl_bench.store.summary import make_record, per_row_predictions

FAILURES = (GzslError, OSError, MemoryError)
"""What costs one run, and lets the others run."""

Finished = tuple[Record, Arrays | None]
"""A record, and its per-row predictions if it reached the test."""


@dataclass(frozen=True)
class Run:
    pipeline: Pipeline
    seed: int
    validation_only: bool = False


@dataclass
class Bench:
    """What all the runs of one dataset share."""

    dataset: Dataset
    cache: StageCache
    device: str
    metrics: Sequence[Metric]
    progress: Progress
    splits: Callable[[int], Splits] = field(init=False)
    retained: Retained = field(default_factory=Retained)

    def __post_init__(self) -> None:
        dataset = self.dataset
        self.splits = cache(lambda seed: Splits.of(dataset, seed))

    def context(self, seed: int) -> Context:
        return Context(self.cache, seed, self.device, self.progress, self.retained)

    def finish(self, run: Run) -> Finished:
        splits, context = self.splits(run.seed), self.context(run.seed)
        result = evaluate(run.pipeline, splits, context, self.metrics, run.validation_only)
        record = make_record(run.pipeline, splits.test, context, result)
        if result.outcome is None:
            return record, None
        return record, per_row_predictions(result.outcome, splits.test, run.pipeline.task)


def run_serially(bench: Bench, runs: Sequence[Run]) -> Iterator[tuple[int, Finished | Exception]]:
    """Each run's position, with its result or its failure."""
    for position, run in enumerate(runs):
        try:
            yield position, bench.finish(run)
        except FAILURES as error:
            yield position, error
