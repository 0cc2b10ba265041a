"""Calibrated stacking: one offset comes off every seen class's score. The control for all gates."""

from collections.abc import Sequence
from dataclasses import dataclass

from gzsl_bench.api import Candidate, Citation, Decision, Evidence, SearchSpace, Segmenter
from gzsl_methods.segmenters.gating import decide, margin, offsets


@dataclass
class Stacking(Segmenter):
    """Calibrated stacking: the embedder alone, with an offset against seen classes."""

    offset: float = 0.0

    name = "stacking"
    display_name = "Calibrated stacking"
    citation = Citation(
        title="An Empirical Study and Analysis of Generalized Zero-Shot Learning "
        "for Object Recognition in the Wild",
        authors=("Wei-Lun Chao", "Soravit Changpinyo", "Boqing Gong", "Fei Sha"),
        venue="ECCV",
        year=2016,
        url="https://arxiv.org/abs/1605.04253",
    )
    checked = "From a description alone."
    needs_embedder = True
    seen_candidate = Candidate.BEST_SEEN
    search = {"offset": (0.0, 0.1, 0.2)}

    @classmethod
    def propose(cls, validation: Sequence[Evidence]) -> SearchSpace:
        return {"offset": offsets(validation)}

    def segment(self, evidence: Evidence) -> Decision:
        novelty = margin(evidence) + self.offset
        return decide(
            evidence, novelty, novelty <= 0, novelty > 0, self.seen_candidate, self.offset
        )
