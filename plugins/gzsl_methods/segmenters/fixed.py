"""Dong et al.'s variant C, the plain W-SVM rule: one confidence threshold for all (Eq. 2)."""

from dataclasses import dataclass

from gzsl_bench.api import Decision, Evidence, Mask, ScorerEvidence, Segmenter, Share
from gzsl_methods.common.citations import SCHEIRER
from gzsl_methods.segmenters.gating import decide


@dataclass
class Fixed(Segmenter):
    """One confidence threshold for every class."""

    threshold: Share = 0.1

    name = "fixed"
    display_name = "Fixed threshold"
    citation = SCHEIRER
    checked = "On Dong et al.'s own W-SVM scores for AWA1, it gives their open-set F1 of 80.2."
    default_scorer = "wsvm"
    default_embedder = "dm"
    search = {"threshold": (0.001, 0.01, *(step / 20 for step in range(1, 20)), 0.98, 0.99, 0.999)}

    def accepts(self, evidence: Evidence, rows: ScorerEvidence) -> Mask:
        return rows.confidence[:, 0] > self.threshold

    def segment(self, evidence: Evidence) -> Decision:
        accepted = self.accepts(evidence, evidence.batch)
        return decide(evidence, evidence.batch.novelty, accepted, ~accepted)
