"""A pipeline's score under each of the field's shortcuts. Nothing here makes a record."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gzsl_bench.api import Outcome, Task
from gzsl_bench.data.splits import Split, Splits, validation_splits
from gzsl_bench.fitting.context import Context
from gzsl_bench.fitting.fitted import Fitter
from gzsl_bench.fitting.pipeline import Pipeline
from gzsl_bench.protocol import metrics
from gzsl_bench.protocol.evaluation import refitted, validate, validation_for
from gzsl_bench.protocol.tuning import Tuned, tune, with_best_segmenter


@dataclass(frozen=True)
class Finding:
    protocol: str
    unseen: float
    seen: float
    score: float


def findings(pipeline: Pipeline, splits: Splits, context: Context) -> Iterator[Finding]:
    """The honest score, and then one shortcut at a time."""
    test, task = splits.test, pipeline.task

    def outcome(tuned: Tuned, split: Split = test) -> Outcome:
        return refitted(pipeline, tuned, split, context).recognise(split.batch)

    def finding(protocol: str, result: Outcome) -> Finding:
        seen, unseen = metrics.side_accuracies(result, task)
        return Finding(protocol, unseen, seen, metrics.harmonic(seen, unseen))

    chosen = validate(pipeline, splits, context).tuned
    honest = outcome(chosen)
    yield finding("honest", honest)

    is_seen = test.batch_labels < test.n_seen
    halves = [replace(test, batch_rows=test.batch_rows[side]) for side in (is_seen, ~is_seen)]
    apart = _joined([outcome(chosen, half) for half in halves])
    yield finding("seen and unseen rows in separate batches", apart)

    on_test = Fitter(pipeline, test, context, chosen.choice.get("augment"))
    picked = with_best_segmenter(pipeline, [on_test], chosen.choice).choice
    thresholds = outcome(replace(chosen, choice=picked))
    yield finding("thresholds picked on test", thresholds)
    # The staged search can end below the honest choice, which anyone tuning on test would keep.
    tuned = [outcome(tune(pipeline, [test], context)), thresholds]
    best = max(tuned, key=lambda result: metrics.objective(result, task))
    yield finding("all settings picked on test", best)

    if not pipeline.outside:
        rows = np.union1d(test.train_rows, halves[0].batch_rows)
        final = replace(test, train_rows=rows, train_groups=test.dataset.groups_of(rows))
        leaky = validation_for(pipeline, Splits(validation_splits(final), final))
        overlapping = tune(pipeline, leaky, context)
        yield finding("overlapping indices, in validation", outcome(overlapping))
        yield finding("overlapping indices, in training too", outcome(overlapping, final))
    yield _per_row(metrics.scored(honest, task), task)
    own_side = np.where(honest.labels < honest.n_seen, honest.best_seen, honest.best_unseen)
    yield finding("separate label spaces", replace(honest, predicted=own_side))


def _joined(outcomes: list[Outcome]) -> Outcome:
    names = [name for name, value in vars(outcomes[0]).items() if isinstance(value, np.ndarray)]
    arrays: dict[str, Any] = {
        name: np.concatenate([getattr(o, name) for o in outcomes]) for name in names
    }
    return replace(outcomes[0], **arrays)


def _per_row(outcome: Outcome, task: Task) -> Finding:
    correct, is_seen = metrics.correct_rows(outcome, task), outcome.labels < outcome.n_seen
    seen, unseen = (100 * float(correct[side].mean()) for side in (is_seen, ~is_seen))
    return Finding("per-row accuracy", unseen, seen, metrics.harmonic(seen, unseen))
