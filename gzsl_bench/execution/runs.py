"""A run: one pipeline with one seed, on a dataset."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from gzsl_bench.errors import GzslError
from gzsl_bench.fitting.context import Arrays, Context
from gzsl_bench.fitting.pipeline import Pipeline
from gzsl_bench.protocol.evaluation import evaluate
from gzsl_bench.store.records import Record
from gzsl_bench.store.summary import make_record, per_row_predictions

FAILURES = (GzslError, OSError, MemoryError)
"""What costs one run, and lets the others go on."""

Finished = tuple[Record, Arrays | None]
"""A record, and its per-row predictions if it reached the test."""


@dataclass(frozen=True)
class Run:
    pipeline: Pipeline
    seed: int
    validation_only: bool = False

    def finish(self, context: Context) -> Finished:
        context = replace(context, inputs={})
        splits = context.splits(self.seed)
        result = evaluate(self.pipeline, splits, context, self.validation_only)
        record = make_record(self.pipeline, splits.test, context, result)
        if result.outcome is None:
            return record, None
        return record, per_row_predictions(result.outcome, splits.test, self.pipeline.task)


def run_serially(
    context: Context, runs: Sequence[Run]
) -> Iterator[tuple[int, Finished | Exception]]:
    """Each run's position, with its result or its failure."""
    for position, run in enumerate(runs):
        try:
            yield position, run.finish(context)
        except FAILURES as error:
            yield position, error
