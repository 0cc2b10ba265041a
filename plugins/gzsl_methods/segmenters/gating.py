"""What segmenters share: the choice of label in each domain, and the reference's confidence."""

from collections.abc import Sequence

import numpy as np

from gzsl_bench.api import Candidate, Decision, Domain, Evidence, Floats, Mask


def margin(evidence: Evidence, seen: Candidate = Candidate.BEST_SEEN) -> Floats:
    """By how much the embedder prefers its best unseen class to the `seen` candidate."""
    embedding = evidence.embedding
    if embedding is None:
        return np.zeros_like(evidence.batch.novelty)
    rival = embedding.best_seen if seen is Candidate.BEST_SEEN else embedding.scorer_top
    return evidence.shared(("margin", seen), lambda: embedding.best_unseen - rival)


def offsets(validation: Sequence[Evidence]) -> list[float]:
    """Stacking offsets that suit an embedder's scale, since they are quantiles of its margins."""
    margins = np.concatenate([margin(evidence) for evidence in validation])
    return [0.0, *(-np.quantile(margins, np.linspace(0.02, 0.98, 49))).tolist()]


def decide(
    evidence: Evidence,
    novelty: Floats,
    is_seen: Mask,
    is_unseen: Mask,
    seen: Candidate = Candidate.SCORER_TOP,
    offset: float = 0.0,
) -> Decision:
    """Other rows are uncertain: the embedder decides, with `offset` taken off the seen score."""
    domain = np.where(is_seen, Domain.SEEN, np.where(is_unseen, Domain.UNSEEN, Domain.UNCERTAIN))
    takes_unseen = ~is_seen & (is_unseen | (margin(evidence, seen) > -offset))
    return Decision(domain, novelty, np.where(takes_unseen, Candidate.BEST_UNSEEN, seen))


def own_confidence(evidence: Evidence) -> Floats:
    """Each reference row's confidence in its true class; 0 if that is not among its top few."""

    def compute() -> Floats:
        is_own = evidence.reference.classes == evidence.reference_labels[:, None]
        return (evidence.reference.confidence * is_own).max(axis=1)

    return evidence.shared("own confidence", compute)
