"""Dong et al.'s variant B: bootstrapped thresholds (Algorithm 1), without the K-S test."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np

from gzsl_bench.api import Decision, Evidence, Floats, Ints, Mask, ScorerEvidence, Segmenter, Share
from gzsl_methods.common.citations import DONG
from gzsl_methods.segmenters.gating import decide, own_confidence


@dataclass
class Bootstrap(Segmenter):
    """A bootstrapped confidence threshold for each class."""

    quantile: Share = 0.05
    classes: Literal["top", "any"] = "top"
    """A row is accepted by its top class's threshold, or, as in Eq. 2, by any listed class's."""

    name = "bootstrap"
    display_name = "Bootstrap"
    citation = DONG
    version = 2
    checked = "Against the authors' demo as read. It departs from their paper, which is followed."
    default_scorer = "wsvm"
    default_embedder = "dm"
    search = {"quantile": (0.01, *(step / 20 for step in range(1, 9)), 0.5, 0.6, 0.7, 0.8, 0.9)}
    presets = {"paper": {"quantile": (0.05,), "classes": ("any",)}}

    def accepts(self, evidence: Evidence, rows: ScorerEvidence) -> Mask:
        """`rows` are the evidence's batch or its reference."""
        resampling = evidence.shared(
            "resampling",
            lambda: Resampling(
                own_confidence(evidence), evidence.reference_labels, evidence.n_seen
            ),
        )
        tested = slice(1 if self.classes == "top" else None)
        thresholds = resampling.thresholds(self.quantile)[rows.classes[:, tested]]
        return np.any(rows.confidence[:, tested] > thresholds, axis=1)

    def segment(self, evidence: Evidence) -> Decision:
        accepted = self.accepts(evidence, evidence.batch)
        return decide(evidence, evidence.batch.novelty, accepted, ~accepted)


class Resampling:
    """The bootstrap of each class's scores, with exact means instead of sampled ones."""

    def __init__(self, scores: Floats, labels: Ints, n_classes: int) -> None:
        order = np.lexsort((scores, labels))
        self._scores, self._labels = scores[order], labels[order]
        self._counts = np.bincount(labels, minlength=n_classes)

    def thresholds(self, alpha: float) -> Floats:
        """Each class's mean α-quantile over resamples. A class without rows gets their mean."""
        has_rows = self._counts > 0
        weights = np.concatenate([_chances(n, alpha) for n in self._counts[has_rows].tolist()])
        thresholds = np.bincount(self._labels, weights * self._scores, len(has_rows))
        return np.where(has_rows, thresholds, thresholds[has_rows].mean())


@lru_cache(maxsize=4096)
def _chances(size: int, alpha: float) -> Floats:
    """Of each sorted score being a resample's α-quantile.

    The k-th smallest of n draws is at most the j-th score with chance I(j/n; k, n - k + 1).
    """
    from scipy.special import betainc

    rank = max(round(alpha * size), 1)
    return np.diff(betainc(rank, size - rank + 1, np.arange(size + 1) / size))
