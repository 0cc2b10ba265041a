"""Chooses every setting of a pipeline on validation splits, one role at a time."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np

from gzsl_bench.data.splits import Split
from gzsl_bench.digests import digest
from gzsl_bench.fitting import guards
from gzsl_bench.fitting.context import Context
from gzsl_bench.fitting.outside import OutsideStage
from gzsl_bench.fitting.pipeline import Part, Pipeline, Role, Settings
from gzsl_bench.fitting.provenance import harness_digest, method_digest
from gzsl_bench.fitting.recognition import Batch, assemble
from gzsl_bench.fitting.stages import EmbedderStage, Stage
from gzsl_bench.fitting.trial import Choice, Trial
from gzsl_bench.protocol import metrics, search


@dataclass(frozen=True)
class Tuned:
    choice: Choice
    batches: list[Batch]
    """The validation batches that the choice produces."""
    fit_seconds: float
    """What all the candidates took when they were computed, cached or not."""


def candidates_of(part: Part[Any]) -> list[Settings]:
    return search.grid(part.base_settings, part.unpinned())


def tune(pipeline: Pipeline, splits: Sequence[Split], context: Context) -> Tuned:
    augment, seconds = _tune_augmenter(pipeline, splits[0], context)
    trials = [Trial(pipeline, split, context, augment) for split in splits]
    candidates = {p.role: candidates_of(p) for p in (pipeline.embedder, pipeline.scorer) if p}
    segmenter = pipeline.segmenter
    key = digest(
        harness_digest(),
        pipeline.task,
        context.seed,
        [method_digest(segmenter.method), segmenter.base_settings, dict(segmenter.unpinned())],
        {part.role: part.base_settings for part in pipeline.parts},
        candidates,
        [t.stages[role].key({}) for t in trials for role in candidates],
        *(split.batch_labels for split in splits),
    )
    stored = context.cache.load(key)
    if stored is None:
        text = json.dumps(_search(pipeline, trials, candidates))
        spent = sum(_seconds(t.stages[r], candidates[r]) for t in trials for r in candidates)
        arrays = {"choice": np.array(text), "seconds": np.array(spent)}
        stored = context.cache.store(key, lambda _: arrays)
    choice: dict[Role, Settings] = json.loads(stored["choice"].item())
    if augment is not None:
        choice["augment"] = augment
    return Tuned(choice, [t.batch(choice) for t in trials], seconds + float(stored["seconds"]))


def _seconds(stage: Stage | OutsideStage, options: Sequence[Settings]) -> float:
    return sum(float(stage.outputs(settings)["seconds"]) for settings in options)


def _search(
    pipeline: Pipeline, trials: Sequence[Trial], candidates: dict[Role, list[Settings]]
) -> Choice:
    """The embedder beside the default scorer, then the scorer beside that embedder."""
    for trial in trials:
        for role, options in candidates.items():
            trial.stages[role].prepare(options)

    defaults = {part.role: part.base_settings for part in pipeline.parts}
    choice: Choice = {
        role: defaults[role] if defaults[role] in options else options[0]
        for role, options in candidates.items()
    }
    open_roles = [role for role, options in candidates.items() if len(options) > 1]
    for role in open_roles or list(candidates)[:1]:
        options = candidates[role]
        tried = ({**choice, role: option} for option in options)
        results = [with_best_segmenter(pipeline, trials, attempt) for attempt in tried]
        choice, _ = max(results, key=lambda result: result[1])
    return choice


def with_best_segmenter(
    pipeline: Pipeline, trials: Sequence[Trial], choice: Choice
) -> tuple[Choice, float]:
    batches = [trial.batch(choice) for trial in trials]
    part = pipeline.segmenter

    def objective(settings: Settings) -> float:
        outcomes = (batch.recognise(part, settings) for batch in batches)
        return fmean(metrics.objective(outcome, pipeline.task) for outcome in outcomes)

    with guards.blame(part):
        proposed = part.method.propose([batch.evidence for batch in batches])
        space = {name: np.array(v, object).tolist() for name, v in part.unpinned(proposed).items()}
        json.dumps(space, allow_nan=False)
    settings, value = search.maximise(objective, part.base_settings, space)
    return {**choice, "segmenter": settings}, value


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
    stage = EmbedderStage(part, split, context)
    stage.prepare(options)

    def quality(settings: Settings) -> float:
        scores = stage.outputs(settings)["scores"]
        batch = assemble(split.n_seen, split.batch_labels, None, scores, context.seed)
        return metrics.measure(batch.ungated(), "gzsl")["ausuc"]

    return max(options, key=quality), _seconds(stage, options)
