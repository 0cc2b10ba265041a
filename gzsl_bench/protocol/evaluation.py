"""The protocol, end to end: tune on validation, refit on trainval, test once."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from time import perf_counter

from gzsl_bench.api import Dataset, Metric, Outcome, Task
from gzsl_bench.data.splits import Split, final_split, validation_splits
from gzsl_bench.errors import Declined, PluginError
from gzsl_bench.fitting import guards
from gzsl_bench.fitting.context import Context
from gzsl_bench.fitting.outside import score_table
from gzsl_bench.fitting.pipeline import Pipeline
from gzsl_bench.fitting.trial import Choice, Trial
from gzsl_bench.protocol import metrics
from gzsl_bench.protocol.tuning import Tuned, candidates_of, tune

PROTOCOL_VERSION = 1
"""Raised when a change to the protocol changes results."""


@dataclass(frozen=True)
class Splits:
    """A dataset's splits for one seed, which all pipelines share."""

    validation: list[Split]
    test: Split

    @classmethod
    def of(cls, dataset: Dataset, seed: int) -> "Splits":
        return cls(validation_splits(final := final_split(dataset, seed)), final)

    def validation_for(self, pipeline: Pipeline) -> list[Split]:
        return self.validation[: 1 if pipeline.generative or pipeline.outside else None]


@dataclass(frozen=True)
class Evaluation:
    settings: Choice
    folds: int
    validation: dict[str, float]
    timings: dict[str, float]
    metrics: dict[str, float] = field(default_factory=dict)
    outcome: Outcome | None = None
    """On the test split, unless the run stopped at validation."""


def evaluate(
    pipeline: Pipeline,
    splits: Splits,
    context: Context,
    extra_metrics: Sequence[Metric] = (),
    validation_only: bool = False,
) -> Evaluation:
    """For a pipeline that `sizing.prepared` has passed."""
    start = perf_counter()
    if pipeline.outside and pipeline.embedder and not score_table(pipeline.embedder, "validation"):
        if validation_only:
            raise Declined("the outside scores include none for validation")
        tuned = Tuned(_pinned_settings(pipeline), [], 0.0)
    else:
        tuned = tune(pipeline, splits.validation_for(pipeline), context)
    choice = tuned.choice
    outcomes = (batch.recognise(pipeline.segmenter, choice["segmenter"]) for batch in tuned.batches)
    folds = [_measure(outcome, pipeline.task, extra_metrics) for outcome in outcomes]
    validation = {name: fmean(f[name] for f in folds) for name in (folds[0] if folds else ())}
    validated = perf_counter()
    timings = {"validation": validated - start, "validation_fits": tuned.fit_seconds}
    result = Evaluation(choice, len(folds), validation, timings)
    if validation_only:
        return result

    trial = Trial(pipeline, splits.test, context, choice.get("augment"))
    outcome = trial.batch(choice).recognise(pipeline.segmenter, choice["segmenter"])
    fits = {f"{role}_fit": seconds for role, seconds in trial.seconds.items()}
    return replace(
        result,
        timings=timings | {"test": perf_counter() - validated} | fits,
        metrics=_measure(outcome, pipeline.task, extra_metrics),
        outcome=outcome,
    )


def _pinned_settings(pipeline: Pipeline) -> Choice:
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
