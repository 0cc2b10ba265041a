"""Chooses every setting of a pipeline on validation splits, one role at a time."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

import numpy as np

from gzsl_bench.api import Lesson, Outcome
from gzsl_bench.data.splits import Split
from gzsl_bench.digests import digest
from gzsl_bench.fitting import guards
from gzsl_bench.fitting.assessment import Assessment, assess
from gzsl_bench.fitting.context import Context
from gzsl_bench.fitting.fitted import Fitter
from gzsl_bench.fitting.outside import OutsideStage
from gzsl_bench.fitting.pipeline import Choice, Part, Pipeline, Role, Settings
from gzsl_bench.fitting.provenance import harness_digest, method_digest
from gzsl_bench.fitting.stages import Stage
from gzsl_bench.fitting.tracking.inputs import inputs_of, note_named_files
from gzsl_bench.fitting.tracking.states import merged
from gzsl_bench.protocol import metrics, search
from gzsl_bench.protocol.warnings import search_warnings


@dataclass(frozen=True)
class Tuned:
    choice: Choice
    assessments: list[Assessment] = field(default_factory=list)
    """The validation batches, as the chosen scorer and embedder see them."""
    fit_seconds: float = 0.0
    """What all the candidates took when they were computed, cached or not."""
    warnings: list[str] = field(default_factory=list)

    @property
    def lessons(self) -> list[Lesson]:
        return [assessment.lesson for assessment in self.assessments]

    def outcomes(self) -> list[Outcome]:
        return [each.rehearsed(self.choice["segmenter"]) for each in self.assessments]


@dataclass(frozen=True)
class Attempt:
    """Settings for the fitted roles, with the segmenter tuned for them."""

    choice: Choice
    value: float
    warnings: list[str]


def candidates_of(part: Part[Any]) -> list[Settings]:
    return search.grid(part.base_settings, part.unpinned())


def tune(pipeline: Pipeline, splits: Sequence[Split], context: Context) -> Tuned:
    augment, seconds = _tune_augmenter(pipeline, splits[0], context)
    fitters = [Fitter(pipeline, split, context, augment) for split in splits]
    candidates = {p.role: candidates_of(p) for p in (pipeline.embedder, pipeline.scorer) if p}
    segmenter = pipeline.segmenter
    key = digest(
        harness_digest(),
        pipeline.task,
        splits[0].seed,
        [method_digest(segmenter.method), segmenter.base_settings, dict(segmenter.unpinned())],
        {part.role: part.base_settings for part in pipeline.parts},
        candidates,
        [f.stages[role].key({}, f.split.batch) for f in fitters for role in candidates],
        *(split.batch_labels for split in splits),
    )
    note_named_files(segmenter.method, [segmenter.base_settings, dict(segmenter.unpinned())])
    stored = context.cache.load(key)
    if stored is None:
        text = json.dumps(_search(pipeline, fitters, candidates))
        spent = sum(
            _seconds(f.stages[role], options, f.split)
            for f in fitters
            for role, options in candidates.items()
        )
        arrays = {"found": np.array(text), "seconds": np.array(spent)}
        inputs = merged(inputs_of(segmenter.method), *context.inputs.values())
        stored = context.cache.store(key, lambda _: arrays, lambda: inputs)
    choice, warnings = json.loads(stored["found"].item())
    if augment is not None:
        choice["augment"] = augment
    return Tuned(choice, assessed(fitters, choice), seconds + float(stored["seconds"]), warnings)


def assessed(fitters: Sequence[Fitter], choice: Choice) -> list[Assessment]:
    return [fitter.cached(choice).assess(fitter.split.batch) for fitter in fitters]


def _seconds(stage: Stage | OutsideStage, options: Sequence[Settings], split: Split) -> float:
    return sum(float(stage.outputs(settings, split.batch)["seconds"]) for settings in options)


def _search(
    pipeline: Pipeline, fitters: Sequence[Fitter], candidates: dict[Role, list[Settings]]
) -> tuple[Choice, list[str]]:
    """The embedder beside the default scorer, then the scorer beside that embedder."""
    for fitter in fitters:
        for role, options in candidates.items():
            fitter.stages[role].prepare(options)

    parts = {part.role: part for part in pipeline.parts}
    choice: Choice = {
        role: parts[role].base_settings if parts[role].base_settings in options else options[0]
        for role, options in candidates.items()
    }
    warnings = []
    open_roles = [role for role, options in candidates.items() if len(options) > 1]
    for role in open_roles or list(candidates)[:1]:
        tried = ({**choice, role: option} for option in candidates[role])
        attempts = [with_best_segmenter(pipeline, fitters, each) for each in tried]
        best = max(attempts, key=lambda attempt: attempt.value)
        choice, values = best.choice, [attempt.value for attempt in attempts]
        warnings += search_warnings(parts[role], parts[role].unpinned(), choice[role], values)
    return choice, warnings + best.warnings


def with_best_segmenter(pipeline: Pipeline, fitters: Sequence[Fitter], choice: Choice) -> Attempt:
    assessments, part, values = assessed(fitters, choice), pipeline.segmenter, []

    def objective(settings: Settings) -> float:
        outcomes = (assessment.rehearsed(settings) for assessment in assessments)
        values.append(fmean(metrics.objective(outcome, pipeline.task) for outcome in outcomes))
        return values[-1]

    with guards.blame(part):
        proposed = part.method.propose([assessment.evidence for assessment in assessments])
        space = {name: np.array(v, object).tolist() for name, v in part.unpinned(proposed).items()}
        json.dumps(space, allow_nan=False)
    # The audit tunes on the test itself, where the very peak is what a shortcut gains.
    smooth = not fitters[0].split.is_final
    settings, value = search.maximise(objective, part.base_settings, space, smooth)
    warnings = search_warnings(part, space, settings, values)
    return Attempt({**choice, "segmenter": settings}, value, warnings)


def _tune_augmenter(
    pipeline: Pipeline, split: Split, context: Context
) -> tuple[Settings | None, float]:
    """By the area under its own seen-unseen curve, so that one choice serves every embedder."""
    part = pipeline.augment
    if part is None:
        return None, 0.0
    options = candidates_of(part)
    if len(options) == 1:
        return options[0], 0.0
    stage = Stage(part, split, context)
    stage.prepare(options)

    def quality(settings: Settings) -> float:
        outputs = stage.outputs(settings, split.batch)
        alone = assess(split.batch, {"embedder": outputs}, pipeline.segmenter, split.n_seen, 0)
        return metrics.measure(alone.ungated(), "gzsl")["ausuc"]

    return max(options, key=quality), _seconds(stage, options, split)
