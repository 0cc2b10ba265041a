"""Reduces a scorer's output and an embedder's scores to a segmenter's evidence."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from gzsl_bench.api import (
    Candidate,
    Embedding,
    Evidence,
    Floats,
    Ints,
    Mask,
    Reference,
    ScorerEvidence,
    SeenScores,
)
from gzsl_bench.data.arrays import BLOCK_ROWS
from gzsl_bench.fitting import guards

_NO_ROWS = ScorerEvidence(
    novelty=np.empty(0),
    classes=np.empty((0, 1), np.int64),
    confidence=np.empty((0, 1)),
    outlier=np.empty((0, 1)),
)


def evidence_of(
    n_seen: int,
    scored: tuple[SeenScores, Reference] | None,
    scores: Floats | None,
    seed: int,
    sources: Mapping[str, Callable[[], Floats]],
) -> tuple[Evidence, Ints]:
    """A few numbers a row, and the class of each row's `Candidate`s."""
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
        sources=sources,
    )
    return evidence, candidates


def some_rows(evidence: Evidence, rows: Mask) -> Evidence:
    def cut(part: Any) -> Any:
        return replace(part, **{n: guards.read_only(a[rows]) for n, a in vars(part).items()})

    def read(name: str) -> Floats:
        return guards.read_only(getattr(evidence, name)[rows])

    return replace(
        evidence,
        batch=cut(evidence.batch) if len(evidence.batch.novelty) else evidence.batch,
        embedding=evidence.embedding and cut(evidence.embedding),
        sources={name: partial(read, name) for name in evidence.sources},
    )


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
