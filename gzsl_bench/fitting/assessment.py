"""A batch once its scorer and embedder have answered, and the labels that a segmenter gives it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gzsl_bench.api import (
    Candidate,
    Decision,
    Domain,
    Evidence,
    Floats,
    Ints,
    Lesson,
    Mask,
    Outcome,
    Segmenter,
)
from gzsl_bench.data.arrays import gathered
from gzsl_bench.data.batch import Batch
from gzsl_bench.fitting import guards
from gzsl_bench.fitting.context import Arrays
from gzsl_bench.fitting.evidence import evidence_of, some_rows
from gzsl_bench.fitting.methods import unpack_scorer
from gzsl_bench.fitting.pipeline import Part, Role, Settings

_LEARNING_FOLDS = 3


@dataclass(frozen=True, eq=False)
class Assessment:
    """The segmenter's evidence, beside what it does not get."""

    batch: Batch
    part: Part[Segmenter]
    evidence: Evidence
    candidates: Ints
    """The class of each `Candidate`, for each row."""
    scores: Floats | None

    def decided_by(self, segmenter: Segmenter) -> Outcome:
        with guards.blame(self.part):
            decision = segmenter.segment(self.evidence)
            n_labels = self.evidence.n_seen + 1 if self.scores is None else self.batch.n_classes
            return self._outcome(guards.decision(decision, len(self.batch.rows), n_labels))

    def rehearsed(self, settings: Settings) -> Outcome:
        """On validation. A segmenter that learns decides each row without having learnt from it."""
        if not learns(self.part.method):
            return self.decided_by(taught(self.part, settings, ()))
        lessons, fold = self._lessons_by_fold
        outcomes = [self.decided_by(taught(self.part, settings, [lesson])) for lesson in lessons]
        return replace(
            outcomes[0],
            predicted=np.choose(fold, [outcome.predicted for outcome in outcomes]),
            domain=np.choose(fold, [outcome.domain for outcome in outcomes]),
            novelty=np.choose(fold, [outcome.novelty for outcome in outcomes]),
        )

    def ungated(self) -> Outcome:
        """The embedder's own best class for every row."""
        embedding = self.evidence.embedding
        assert embedding is not None
        margin = embedding.best_unseen - embedding.best_seen
        choice = np.where(margin > 0, Candidate.BEST_UNSEEN, Candidate.BEST_SEEN)
        return self._outcome(Decision(np.full(len(margin), Domain.UNCERTAIN), margin, choice))

    @cached_property
    def lesson(self) -> Lesson:
        """Only validation batches are asked for this."""
        return Lesson(self.evidence, guards.read_only(self.batch.labels >= self.evidence.n_seen))

    @cached_property
    def _lessons_by_fold(self) -> tuple[list[Lesson], Ints]:
        """Folds hold whole classes where they can, since the test brings new ones."""
        is_unseen, fold = self.lesson.is_unseen, np.empty(len(self.batch.rows), np.int64)
        for side in (is_unseen, ~is_unseen):
            classes, units = np.unique(self.batch.labels[side], return_inverse=True)
            fold[side] = (units if len(classes) > 1 else np.arange(len(units))) % _LEARNING_FOLDS
        kept = [fold != number for number in range(fold.max() + 1)]
        return [Lesson(some_rows(self.evidence, rows), is_unseen[rows]) for rows in kept], fold

    @cached_property
    def _out_of_scope(self) -> Mask | None:
        rows = self.batch.labels == self.batch.n_classes
        return rows if rows.any() else None

    @cached_property
    def _misfit(self) -> Floats | None:
        if (embedding := self.evidence.embedding) is None:
            return None
        return -np.maximum(embedding.best_seen, embedding.best_unseen)

    def _outcome(self, decision: Decision) -> Outcome:
        rows = len(self.batch.rows)
        if decision.candidate is None:
            predicted = decision.label
        elif self.scores is None:
            predicted = self.candidates[Candidate.SCORER_TOP]
        else:
            predicted = self.candidates.take(rows * decision.candidate + np.arange(rows))
        assert predicted is not None
        if self.scores is None:
            predicted = np.where(decision.domain == Domain.SEEN, predicted, self.evidence.n_seen)
        return Outcome(
            labels=self.batch.labels,
            n_seen=self.evidence.n_seen,
            predicted=predicted,
            best_seen=self.candidates[self.part.method.seen_candidate],
            best_unseen=self.candidates[Candidate.BEST_UNSEEN],
            domain=decision.domain,
            novelty=decision.novelty,
            misfit=self._misfit,
            out_of_scope=self._out_of_scope,
        )


def assess(
    batch: Batch, outputs: Mapping[Role, Arrays], part: Part[Segmenter], n_seen: int, seed: int
) -> Assessment:
    scored = unpack_scorer(outputs["scorer"]) if "scorer" in outputs else None
    scores = guards.read_only(outputs["embedder"]["scores"]) if "embedder" in outputs else None
    sources: dict[str, Callable[[], Floats]] = {}
    if part.method.needs_scores and scores is not None:
        sources["scores"] = lambda: scores
    if part.method.needs_features:
        shape, read = (len(batch.rows), batch.features.shape[1]), batch.blocks
        sources["features"] = lambda: guards.read_only(gathered(shape, read(whole=False)))
    evidence, candidates = evidence_of(n_seen, scored, scores, seed, sources)
    return Assessment(batch, part, evidence, candidates, scores)


def learns(segmenter: type[Segmenter]) -> bool:
    return segmenter.learn is not Segmenter.learn


def taught(part: Part[Segmenter], settings: Settings, lessons: Sequence[Lesson]) -> Segmenter:
    with guards.blame(part):
        segmenter = part.method(**settings)
        segmenter.learn(lessons)
    return segmenter
