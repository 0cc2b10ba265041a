"""Condenses an evaluation into its record and its per-row predictions."""

import platform
from base64 import b64encode
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

import numpy as np

from gzsl_bench.api import NO_CLASS, Outcome, Task
from gzsl_bench.data.splits import Split
from gzsl_bench.fitting.context import Arrays, Context
from gzsl_bench.fitting.pipeline import Pipeline
from gzsl_bench.fitting.provenance import library_versions, source_digest
from gzsl_bench.fitting.tracking.inputs import data_digests, inputs_of
from gzsl_bench.protocol import metrics
from gzsl_bench.protocol.evaluation import PROTOCOL_VERSION, Evaluation
from gzsl_bench.protocol.warnings import dataset_notes
from gzsl_bench.store.records import Record

_CURVE_POINTS = 41


def make_record(pipeline: Pipeline, split: Split, context: Context, result: Evaluation) -> Record:
    dataset, parts = split.dataset, pipeline.parts
    names = {part.role: part.method.name for part in parts}
    reasons = {"outside scores": pipeline.outside, "pinned settings": bool(pipeline.pinned)}
    return Record(
        dataset=dataset.name,
        fingerprint=dataset.fingerprint,
        features=dataset.features_name,
        semantics=dataset.semantics_name if dataset.semantics is not None else "none",
        notes=list(dataset_notes(dataset)),
        redraw=dataset.redraw,
        task=pipeline.task,
        scorer=names.get("scorer"),
        segmenter=names["segmenter"],
        embedder=names.get("embedder"),
        augment=names.get("augment"),
        seed=split.seed,
        settings={part.role: result.tuned.choice[part.role] for part in parts},
        pinned=pipeline.pinned,
        unranked=[reason for reason, applies in reasons.items() if applies],
        declarations={
            name: any(getattr(part.method, name, False) for part in parts)
            for name in ("transductive", "uses_unseen_semantics")
        },
        selection={
            "objective": metrics.OBJECTIVES[pipeline.task],
            "folds": len(result.tuned.assessments),
            "classes": dataset.validation_source,
        },
        validation=_rounded(result.validation),
        metrics=_rounded(result.metrics),
        details={} if result.outcome is None else _details(result.outcome, split, pipeline.task),
        timings=_rounded(result.timings),
        versions={
            "protocol": PROTOCOL_VERSION,
            "methods": {part.role: part.method.version for part in parts},
            "python": platform.python_version(),
            **library_versions(),
        },
        device=context.device if any(part.method.uses_device for part in parts) else "cpu",
        sources=_sources(pipeline, context),
        origins={part.role: part.origin for part in parts},
        warnings=result.warnings,
        created=datetime.now(UTC).isoformat(timespec="microseconds"),
    )


def _sources(pipeline: Pipeline, context: Context) -> dict[str, str]:
    sources: dict[str, str] = {}
    for part in pipeline.parts:
        sources[part.role] = source_digest(part.method)
        inputs = (
            inputs_of(part.method) if part.role == "segmenter" else context.inputs.get(part.role)
        )
        for name, value in data_digests(part.method, inputs or {}).items():
            sources[f"{part.role}:{name}"] = value
    return sources


def _rounded(figures: dict[str, float]) -> dict[str, float]:
    return {name: round(value, 4) for name, value in figures.items()}


def _details(outcome: Outcome, split: Split, task: Task) -> dict[str, Any]:
    rows = split.batch_rows[metrics.scored_rows(outcome, task)]
    outcome, classes = metrics.scored(outcome, task), split.classes.tolist()
    if outcome.labels.max() == len(classes):
        classes.append(NO_CLASS)
    correct = metrics.correct_rows(outcome, task)
    by_class = np.lexsort((rows, outcome.labels))
    return {
        "correct": b64encode(np.packbits(correct[by_class]).data).decode(),
        "classes": classes,
        "n_seen": split.n_seen,
        "class_rows": np.bincount(outcome.labels, minlength=len(classes)).tolist(),
        "class_correct": np.bincount(outcome.labels[correct], minlength=len(classes)).tolist(),
        "curves": {} if task == "zsl" else _curves(outcome, task),
    }


def _curves(outcome: Outcome, task: Task) -> dict[str, list[float]]:
    curve = metrics.sweep(outcome)
    # Evenly spaced along the ROC curve, so that its steep parts keep their points.
    along = curve.seen_rejected + curve.unseen_rejected
    kept = np.searchsorted(along, np.linspace(0, along[-1], _CURVE_POINTS))
    return {
        name: np.round(100 * rates[np.unique(kept)], 1).tolist()
        for name, rates in asdict(curve).items()
        if task == "gzsl" or name != "unseen_correct"
    }


def per_row_predictions(outcome: Outcome, split: Split, task: Task) -> Arrays:
    """In the dataset's own row and class numbers, in row order."""
    chosen = outcome.best_unseen if task == "zsl" else outcome.predicted
    predicted = np.append(split.classes, NO_CLASS)[chosen]
    if task == "open-set":
        predicted[outcome.predicted >= split.n_seen] = NO_CLASS
    order = np.argsort(split.batch_rows)
    return {
        "rows": split.batch_rows[order],
        "labels": split.dataset.labels[split.batch_rows[order]],
        "predicted": predicted[order],
        "domain": outcome.domain[order].astype(np.int8),
        "novelty": outcome.novelty[order],
    }
