"""From the stages' outputs to a segmenter's evidence, and from its decision to labels."""

from dataclasses import dataclass, replace

import numpy as np

from gzsl_bench.api import (
    Candidate,
    Decision,
    Domain,
    Embedding,
    Evidence,
    Floats,
    Ints,
    Outcome,
    Reference,
    ScorerEvidence,
    SeenScores,
    Segmenter,
)
from gzsl_bench.data.arrays import BLOCK_ROWS
from gzsl_bench.fitting import guards
from gzsl_bench.fitting.pipeline import Part, Settings

_NO_ROWS = ScorerEvidence(
    novelty=np.empty(0),
    classes=np.empty((0, 1), np.int64),
    confidence=np.empty((0, 1)),
    outlier=np.empty((0, 1)),
)


@dataclass(frozen=True, eq=False)
class Batch:
    """A split's evidence, with what the segmenter does not get: true and candidate labels."""

    labels: Ints
    evidence: Evidence
    candidates: Ints
    """One row for each `Candidate`."""

    def recognise(self, segmenter: Part[Segmenter], settings: Settings) -> Outcome:
        rows = self.candidates.shape[1]
        with guards.blame(segmenter):
            decision = guards.decision(segmenter.method(**settings).segment(self.evidence), rows)
        if self.evidence.embedding is None:
            is_seen = decision.domain == Domain.SEEN
            choice = np.where(is_seen, Candidate.SCORER_TOP, Candidate.BEST_UNSEEN)
            decision = replace(decision, candidate=choice)
        return self._outcome(decision, segmenter.method.seen_candidate)

    def ungated(self) -> Outcome:
        """The embedder's own best class for every row."""
        embedding = self.evidence.embedding
        assert embedding is not None
        margin = embedding.best_unseen - embedding.best_seen
        choice = np.where(margin > 0, Candidate.BEST_UNSEEN, Candidate.BEST_SEEN)
        domain = np.full(len(margin), Domain.UNCERTAIN)
        return self._outcome(Decision(domain, margin, choice), Candidate.BEST_SEEN)

    def _outcome(self, decision: Decision, seen_candidate: Candidate) -> Outcome:
        rows = len(decision.candidate)
        return Outcome(
            labels=self.labels,
            n_seen=self.evidence.n_seen,
            predicted=self.candidates.take(rows * decision.candidate + np.arange(rows)),
            best_seen=self.candidates[seen_candidate],
            best_unseen=self.candidates[Candidate.BEST_UNSEEN],
            domain=decision.domain,
            novelty=decision.novelty,
        )


def assemble(
    n_seen: int,
    labels: Ints,
    scored: tuple[SeenScores, Reference] | None,
    scores: Floats | None,
    seed: int,
) -> Batch:
    """Reduce a scorer's output and an embedder's score matrix to a few numbers a row."""
    top = None if scored is None or scored[0].classes is None else scored[0].classes[:, 0]
    if scores is not None:
        candidates, embedding = _reduce(scores, n_seen, top)
    else:
        assert top is not None
        candidates, embedding = np.stack([top, top, np.full_like(top, n_seen)]), None

    batch = reference = _NO_ROWS
    reference_labels: Ints = np.empty(0, np.int64)
    if scored is not None:
        seen_scores, held_out = scored
        ranked = np.sort(held_out.scores.novelty)
        batch = _complete(seen_scores, ranked, candidates[Candidate.SCORER_TOP])
        reference = _complete(held_out.scores, ranked, held_out.labels)
        reference_labels = guards.read_only(held_out.labels)
    evidence = Evidence(
        batch=batch,
        reference=reference,
        reference_labels=reference_labels,
        embedding=embedding,
        n_seen=n_seen,
        seed=seed,
    )
    return Batch(labels, evidence, candidates)


def _reduce(scores: Floats, n_seen: int, top: Ints | None) -> tuple[Ints, Embedding]:
    labels = np.empty((len(Candidate), len(scores)), np.int64)
    values = np.empty(labels.shape)
    for start in range(0, len(scores), BLOCK_ROWS):
        rows = slice(start, start + BLOCK_ROWS)
        block = scores[rows]
        best_seen = block[:, :n_seen].argmax(axis=1)
        labels[Candidate.SCORER_TOP, rows] = best_seen if top is None else top[rows]
        labels[Candidate.BEST_SEEN, rows] = best_seen
        labels[Candidate.BEST_UNSEEN, rows] = n_seen + block[:, n_seen:].argmax(axis=1)
        values[:, rows] = block[np.arange(len(block)), labels[:, rows]]
    scorer_top, best_seen_score, best_unseen = guards.read_only(values)
    return labels, Embedding(best_seen_score, best_unseen, scorer_top)


def _complete(scores: SeenScores, ranked_novelty: Floats, fallback_class: Ints) -> ScorerEvidence:
    """Derive what the scorer left out from its novelty's rank in the reference."""
    classes = fallback_class[:, None] if scores.classes is None else scores.classes
    confidence, outlier = scores.confidence, scores.outlier
    if confidence is None or outlier is None:
        rank = np.broadcast_to(_ranks(scores.novelty, ranked_novelty)[:, None], classes.shape)
        confidence = 1 - rank if confidence is None else confidence
        outlier = rank if outlier is None else outlier
    return ScorerEvidence(
        novelty=guards.read_only(scores.novelty),
        classes=guards.read_only(classes),
        confidence=guards.read_only(confidence),
        outlier=guards.read_only(outlier),
    )


def _ranks(values: Floats, ranked: Floats) -> Floats:
    """From 0 to 1, with ties counting half. Searching in order is several times as fast."""
    order, ranks = np.argsort(values), np.empty(len(values))
    below, not_above = (np.searchsorted(ranked, values[order], side) for side in ("left", "right"))
    ranks[order] = (below + not_above) / (2 * len(ranked))
    return ranks
