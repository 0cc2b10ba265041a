"""No segmentation: an embedder as it was published, without calibration."""

from gzsl_bench.api import Candidate, Decision, Evidence, Segmenter
from gzsl_methods.segmenters.stacking import Stacking


class NoSegmenter(Segmenter):
    """No gate: every row takes the embedder's best class."""

    name = "none"
    display_name = "No gate"
    citation = "gzsl-bench, docs/methods.md"
    checked = "It has no paper: it is the arg max of the embedder's scores."
    needs_embedder = True
    seen_candidate = Candidate.BEST_SEEN

    def segment(self, evidence: Evidence) -> Decision:
        return Stacking(offset=0.0).segment(evidence)
