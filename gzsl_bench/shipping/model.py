"""A model: a pipeline that is tuned, fitted and calibrated, with the names of its classes."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from gzsl_bench.api import Domain, Floats, Ints, Outcome, Segmenter
from gzsl_bench.data.batch import Batch
from gzsl_bench.data.splits import Splits, final_split
from gzsl_bench.errors import DataError, UsageError
from gzsl_bench.extraction.encoder import Encoder
from gzsl_bench.fitting.assessment import Assessment, learns
from gzsl_bench.fitting.context import Cache, Context
from gzsl_bench.fitting.fitted import FittedPipeline, Fitter, segmenter_seed
from gzsl_bench.fitting.methods import FittedMethod
from gzsl_bench.fitting.pipeline import Choice, Pipeline, Role
from gzsl_bench.fitting.sizing import prepared
from gzsl_bench.progress import Progress, no_progress
from gzsl_bench.protocol.evaluation import refitted, validate, validation_for
from gzsl_bench.protocol.tuning import Tuned, assessed
from gzsl_bench.shipping.calibration import Calibration, log_softmax
from gzsl_bench.shipping.descriptions import class_vectors
from gzsl_bench.shipping.rehearsals import rehearsals, untuned
from gzsl_bench.shipping.training_data import TrainingData
from gzsl_bench.store.cache import StageCache

_REHEARSALS = 4
_USUAL_UNSEEN_SHARE = 0.25
"""Of the rows to come, where the model has no unseen class to go by."""
_DOMAINS = np.array([*(domain.name.lower() for domain in Domain), "none"])


@dataclass(frozen=True)
class Recognition:
    label: NDArray[Any]
    domain: NDArray[np.str_]
    """Each is "seen", "unseen" or "uncertain"; with semantics, "none" for a rejected row."""
    novelty: Floats


@dataclass(frozen=True, eq=False, kw_only=True)
class Model:
    """It is never changed: each step returns a new one."""

    pipeline: Pipeline
    data: TrainingData
    classes: list[Any]
    """The labels of the seen classes, then those of the unseen."""
    descriptions: list[str | None]
    novel_label: Any
    false_rejects: float | None
    seed: int
    device: str
    choice: Choice = field(default_factory=dict)
    validation: dict[str, float] = field(default_factory=dict)
    calibration: Calibration | None = None
    methods: dict[Role, FittedMethod] = field(default_factory=dict)
    segmenter: Segmenter | None = None

    def __post_init__(self) -> None:
        if self.pipeline.outside:
            raise UsageError("a model needs an embedder that is trained here")
        if self.false_rejects is not None and not 0 <= self.false_rejects < 1:
            raise UsageError(f"false_rejects is a share from 0 to 1, not {self.false_rejects}")
        if self.rejects and self.novel_label in self.classes:
            raise UsageError(f"{self.novel_label!r} is a class's label; choose another novel_label")

    @property
    def n_seen(self) -> int:
        return len(self.data.seen_classes)

    @property
    def encoder(self) -> Encoder | None:
        return Encoder(**self.data.encoder) if self.data.encoder else None

    @property
    def rejects(self) -> bool:
        if self.false_rejects is None:
            return self.pipeline.task == "open-set"
        return self.false_rejects > 0

    @property
    def labels(self) -> NDArray[Any]:
        """All that can be predicted."""
        labels = [*self.classes, self.novel_label] if self.rejects else self.classes
        # NumPy would turn numbers beside text into text, and flags beside numbers into numbers.
        kinds = {float if type(label) is int else type(label) for label in labels}
        return np.array(labels, object if len(kinds) > 1 else None)

    def tuned(self, cache: Cache | None = None, progress: Progress = no_progress) -> Self:
        """Choose the settings and calibrate on validation, then fit on all the rows."""
        pipeline, splits = prepared(self.pipeline, self.data), self._splits()
        count = _REHEARSALS // 2 if pipeline.generative else _REHEARSALS
        rehearsed = rehearsals(final_split(self.data, self.seed), count, splits is not None)
        with self._context(cache, progress) as context:
            if splits is None:
                tuned, validation = Tuned(untuned(pipeline, rehearsed, context)), {}
            else:
                result = validate(pipeline, splits, context)
                tuned, validation = result.tuned, result.validation
            folds = []
            for split in rehearsed:
                fitted = refitted(pipeline, tuned, split, context)
                assessment = fitted.assess(split.batch)
                folds.append((assessment, self._outcome(assessment, fitted.segmenter)))
            share = 1 - self.n_seen / len(self.classes)
            calibration = Calibration.fit(folds, share or _USUAL_UNSEEN_SHARE)
            model = replace(self, choice=tuned.choice, validation=validation)
            return replace(model, calibration=calibration).refitted(context.cache, progress)

    def refitted(self, cache: Cache | None = None, progress: Progress = no_progress) -> Self:
        """Fit on all the rows, with the settings that were chosen."""
        pipeline, augment = prepared(self.pipeline, self.data), self.choice.get("augment")
        with self._context(cache, progress) as context:
            lessons = []
            if learns(pipeline.segmenter.method) and (splits := self._splits()):
                folds = validation_for(pipeline, splits)
                fitters = [Fitter(pipeline, fold, context, augment) for fold in folds]
                lessons = [each.lesson for each in assessed(fitters, self.choice)]
            fitter = Fitter(pipeline, final_split(self.data, self.seed), context, augment)
            segmenter = fitter.cached(self.choice, lessons).segmenter
            return replace(self, methods=fitter.methods(self.choice), segmenter=segmenter)

    def with_classes(self, table: Mapping[Any, Any]) -> Self:
        """`table` has a vector or a description for each new label."""
        if self.data.semantics is None:
            raise UsageError("a model that was fitted without semantics cannot gain classes")
        if known := [label for label in table if label in self.classes]:
            raise DataError(f"the model already has the class {known[0]!r}")
        # Without a text model, the class vectors were numbers, and words lie in another space.
        encoder = self.encoder if self.encoder and self.encoder.text_model else None
        vectors, descriptions = class_vectors(list(table.values()), encoder, self.device)
        model = replace(
            self,
            data=self.data.with_vectors(len(self.classes), vectors),
            classes=[*self.classes, *table],
            descriptions=[*self.descriptions, *descriptions],
        )
        methods = [part.method for part in self.pipeline.parts]
        must_refit = any(getattr(method, "uses_unseen_semantics", False) for method in methods)
        return model.refitted() if must_refit else model

    def recognise(self, features: Floats) -> Recognition:
        return self._recognition(self._assess(features)[1])

    def recognise_with_probabilities(self, features: Floats) -> tuple[Recognition, Floats]:
        """The logarithms, rows × `labels`. A row's largest is that of its label."""
        assessment, outcome = self._assess(features)
        return self._recognition(outcome), self._log_probabilities(assessment, outcome)

    def _recognition(self, outcome: Outcome) -> Recognition:
        chosen = self._chosen(outcome)
        domain = outcome.domain
        if outcome.misfit is not None:
            domain = np.where(chosen == outcome.predicted, domain, Domain.SEEN)
            domain = np.where(chosen == len(self.classes), -1, domain)
        return Recognition(self.labels[chosen], _DOMAINS[domain], np.array(outcome.novelty))

    def _log_probabilities(self, assessment: Assessment, outcome: Outcome) -> Floats:
        assert self.calibration is not None
        logits = self.calibration.logits(assessment, outcome)
        if outcome.misfit is None:
            logits = logits[:, : len(self.labels)]
        else:
            logits = log_softmax(logits[:, : len(self.classes)])
            if self.false_rejects:
                odds = self.calibration.rejection(outcome.misfit, self.false_rejects)
                logits = np.column_stack([logits, odds + logits.max(axis=1)])
        logits[np.arange(len(logits)), self._chosen(outcome)] = logits.max(axis=1) + 1e-6
        return log_softmax(logits)

    def _assess(self, features: Floats) -> tuple[Assessment, Outcome]:
        if features.shape[1] != (width := self.data.features.shape[1]):
            raise DataError(f"the rows have {features.shape[1]} features; the model takes {width}")
        assert self.segmenter is not None
        vectors = None if self.data.semantics is None else self.data.semantics.astype(np.float32)
        n_classes = self.n_seen if vectors is None else len(vectors)
        answers = {role: method.outputs for role, method in self.methods.items()}
        seed = segmenter_seed(self.pipeline, self.seed, "test")
        fitted = FittedPipeline(self.pipeline, self.choice, answers, self.n_seen, seed)
        assessment = fitted.assess(Batch(features, np.arange(len(features)), vectors, n_classes))
        return assessment, self._outcome(assessment, self.segmenter)

    def _outcome(self, assessment: Assessment, segmenter: Segmenter) -> Outcome:
        """In the open-set task, a rate that the user asks for takes the place of the tuned gate."""
        outcome = assessment.decided_by(segmenter)
        if self.false_rejects is None or outcome.misfit is not None:
            return outcome
        novelty, reference = assessment.evidence.batch.novelty, assessment.evidence.reference
        is_novel = novelty > np.quantile(reference.novelty, 1 - self.false_rejects)
        is_novel &= self.rejects
        return replace(
            outcome,
            predicted=np.where(is_novel, outcome.n_seen, outcome.best_seen),
            domain=np.where(is_novel, Domain.UNSEEN, Domain.SEEN),
            novelty=novelty,
        )

    def _chosen(self, outcome: Outcome) -> Ints:
        """Positions in `labels`."""
        if outcome.misfit is None:
            return outcome.predicted
        # The class that stands in while there is no unseen one labels no row.
        chosen = np.where(
            outcome.predicted < len(self.classes), outcome.predicted, outcome.best_seen
        )
        if self.false_rejects and self.calibration:
            rejected = self.calibration.rejection(outcome.misfit, self.false_rejects) > 0
            chosen[rejected] = len(self.classes)
        return chosen

    def _splits(self) -> Splits | None:
        """None if the classes or their rows are too few to validate on."""
        try:
            return Splits.of(self.data, self.seed)
        except DataError:
            return None

    @contextmanager
    def _context(self, cache: Cache | None, progress: Progress) -> Iterator[Context]:
        with TemporaryDirectory(prefix="gzsl-bench-", ignore_cleanup_errors=True) as folder:
            yield Context(self.data, cache or StageCache(Path(folder)), self.device, progress)


def default_novel_label(classes: Sequence[Any]) -> int | str:
    return -1 if all(isinstance(label, int | float) for label in classes) else "novel"


def top_labels(logs: Floats, labels: NDArray[Any], k: int) -> tuple[NDArray[Any], Floats]:
    """From log-probabilities, each row's likeliest `labels` and their probabilities."""
    if k < 1:
        raise UsageError(f"k must be at least 1, not {k}")
    best = np.argsort(-logs, axis=1, kind="stable")[:, :k]
    return labels[best], np.exp(np.take_along_axis(logs, best, axis=1))
