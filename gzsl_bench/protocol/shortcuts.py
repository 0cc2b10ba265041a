"""A pipeline's score under each of the field's shortcuts. Nothing here makes a record."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from gzsl_bench.api import Outcome, Task
from gzsl_bench.data.splits import Split, validation_splits
from gzsl_bench.fitting.context import Context
from gzsl_bench.fitting.pipeline import Pipeline
from gzsl_bench.fitting.trial import Choice, Trial
from gzsl_bench.protocol import metrics
from gzsl_bench.protocol.evaluation import Splits, evaluate
from gzsl_bench.protocol.tuning import tune, with_best_segmenter


@dataclass(frozen=True)
class Finding:
    protocol: str
    unseen: float
    seen: float
    score: float


def findings(pipeline: Pipeline, splits: Splits, context: Context) -> Iterator[Finding]:
    """The honest score, and then one shortcut at a time."""
    test, dataset = splits.test, splits.test.dataset

    def trial(split: Split, choice: Choice) -> Trial:
        return Trial(pipeline, split, context, choice.get("augment"))

    def outcome(choice: Choice, split: Split = test) -> Outcome:
        return trial(split, choice).batch(choice).recognise(pipeline.segmenter, choice["segmenter"])

    def finding(protocol: str, result: Outcome) -> Finding:
        seen, unseen = metrics.side_accuracies(result, pipeline.task)
        return Finding(protocol, unseen, seen, metrics.harmonic(seen, unseen))

    chosen = evaluate(pipeline, splits, context).settings
    honest = outcome(chosen)
    yield finding("honest", honest)

    is_seen = test.batch_labels < test.n_seen
    halves = [replace(test, batch_rows=test.batch_rows[side]) for side in (is_seen, ~is_seen)]
    apart = _joined([outcome(chosen, half) for half in halves])
    yield finding("seen and unseen rows in separate batches", apart)

    thresholds = with_best_segmenter(pipeline, [trial(test, chosen)], chosen)[0]
    yield finding("thresholds picked on test", outcome(thresholds))
    # The staged search can end below the honest choice, which anyone tuning on test would keep.
    tuned = [outcome(choice) for choice in (tune(pipeline, [test], context).choice, thresholds)]
    best = max(tuned, key=lambda result: metrics.objective(result, pipeline.task))
    yield finding("all settings picked on test", best)

    if not pipeline.outside:
        rows = np.union1d(test.train_rows, halves[0].batch_rows)
        leaky = Splits(
            validation_splits(dataset, context.seed, rows), replace(test, train_rows=rows)
        )
        overlapping = tune(pipeline, leaky.validation_for(pipeline), context).choice
        yield finding("overlapping indices, in validation", outcome(overlapping))
        yield finding("overlapping indices, in training too", outcome(overlapping, leaky.test))
    yield _per_row(honest, pipeline.task)


def _joined(outcomes: list[Outcome]) -> Outcome:
    names = [field.name for field in fields(Outcome) if field.name != "n_seen"]
    arrays: dict[str, Any] = {n: np.concatenate([getattr(o, n) for o in outcomes]) for n in names}
    return replace(outcomes[0], **arrays)


def _per_row(outcome: Outcome, task: Task) -> Finding:
    correct, is_seen = metrics.correct_rows(outcome, task), outcome.labels < outcome.n_seen
    seen, unseen = (100 * float(correct[side].mean()) for side in (is_seen, ~is_seen))
    return Finding("per-row accuracy", unseen, seen, metrics.harmonic(seen, unseen))
