"""The protocol, end to end: tune on validation, refit on trainval, test once."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from time import perf_counter

from gzsl_bench.api import Metric, Outcome, Task
from gzsl_bench.data.splits import Split, Splits
from gzsl_bench.errors import Declined, PluginError
from gzsl_bench.fitting import guards
from gzsl_bench.fitting.assessment import learns
from gzsl_bench.fitting.context import Context
from gzsl_bench.fitting.fitted import FittedPipeline, Fitter
from gzsl_bench.fitting.outside import score_table, scored_fold
from gzsl_bench.fitting.pipeline import Choice, Pipeline
from gzsl_bench.protocol import metrics
from gzsl_bench.protocol.tuning import Tuned, candidates_of, tune
from gzsl_bench.protocol.warnings import outcome_warnings

PROTOCOL_VERSION = 2
"""Raised when a change to the protocol changes results."""


@dataclass(frozen=True)
class Evaluation:
    tuned: Tuned
    validation: dict[str, float]
    timings: dict[str, float]
    warnings: list[str]
    metrics: dict[str, float] = field(default_factory=dict)
    outcome: Outcome | None = None
    """On the test split, unless the run stopped at validation."""


def validation_for(pipeline: Pipeline, splits: Splits) -> list[Split]:
    if pipeline.outside and pipeline.embedder:
        return [scored_fold(pipeline.embedder, splits)]
    return splits.validation[:1] if pipeline.generative else splits.validation


def validate(pipeline: Pipeline, splits: Splits, context: Context) -> Evaluation:
    """For a pipeline that `sizing.prepared` has passed."""
    start = perf_counter()
    if pipeline.outside and pipeline.embedder and not score_table(pipeline.embedder, "validation"):
        tuned = Tuned(_pinned_settings(pipeline))
    else:
        tuned = tune(pipeline, validation_for(pipeline, splits), context)
    folds = [_measure(outcome, pipeline.task, context.metrics) for outcome in tuned.outcomes()]
    validation = {name: fmean(f[name] for f in folds) for name in (folds[0] if folds else ())}
    timings = {"validation": perf_counter() - start, "validation_fits": tuned.fit_seconds}
    return Evaluation(tuned, validation, timings, tuned.warnings)


def evaluate(
    pipeline: Pipeline, splits: Splits, context: Context, validation_only: bool = False
) -> Evaluation:
    result = validate(pipeline, splits, context)
    if validation_only:
        if not result.validation:
            raise Declined("the outside scores include none for validation")
        return result

    start, choice = perf_counter(), result.tuned.choice
    fitter = Fitter(pipeline, splits.test, context, choice.get("augment"))
    outcome = fitter.cached(choice, result.tuned.lessons).recognise(splits.test.batch)
    fits = {f"{role}_fit": seconds for role, seconds in fitter.seconds(choice).items()}
    one_sided = [] if pipeline.task == "zsl" else outcome_warnings(outcome)
    return replace(
        result,
        timings=result.timings | {"test": perf_counter() - start} | fits,
        warnings=[*one_sided, *result.warnings],
        metrics=_measure(outcome, pipeline.task, context.metrics),
        outcome=outcome,
    )


def refitted(pipeline: Pipeline, tuned: Tuned, split: Split, context: Context) -> FittedPipeline:
    """The tuned pipeline on any split, for studies that look past its record."""
    fitter = Fitter(pipeline, split, context, tuned.choice.get("augment"))
    return fitter.cached(tuned.choice, tuned.lessons)


def _pinned_settings(pipeline: Pipeline) -> Choice:
    if learns(pipeline.segmenter.method):
        raise Declined(f"'{pipeline.segmenter.method.name}' needs validation scores to learn from")
    open_settings = [
        f"{part.role}.{name}"
        for part in pipeline.parts
        for name, values in part.unpinned().items()
        if len(values) > 1
    ]
    if open_settings:
        raise Declined(
            "nothing can be tuned without validation scores; "
            f"give them, or pin {', '.join(open_settings)} with --set"
        )
    return {p.role: candidates_of(p)[0] for p in pipeline.parts}


def _measure(outcome: Outcome, task: Task, extra_metrics: Sequence[Metric]) -> dict[str, float]:
    figures = {name: float(value) for name, value in metrics.measure(outcome, task).items()}
    outcome = metrics.scored(outcome, task)
    for array in (outcome.labels, outcome.predicted, outcome.domain):
        guards.read_only(array)
    for metric in extra_metrics:
        if task not in metric.tasks:
            continue
        if metric.name in figures:
            raise PluginError(f"duplicate metric name '{metric.name}': it is built in")
        with guards.blame(f"metric '{metric.name}'"):
            figures[metric.name] = float(guards.finite(metric.compute(outcome), "a value", ()))
    return figures
