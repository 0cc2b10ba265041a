"""Wang et al.'s domain segmentation (Eq. 7-9) and adjustment (Eq. 14-15).

seen:    confidence > β_in   and the top class's outlier probability < α_in
unseen:  confidence < β_out  and the top k classes' outlier probabilities all > α_out

The rest are uncertain, and are settled by calibrated stacking. For a distance embedder the offset
is log γ. Each β is stated as a quantile of the reference's confidence.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gzsl_bench.api import (
    Candidate,
    Count,
    Decision,
    Evidence,
    Floats,
    Mask,
    SearchSpace,
    Segmenter,
    Share,
)
from gzsl_methods.common.citations import WANG
from gzsl_methods.segmenters.gating import decide, offsets


@dataclass
class ThresholdDistribution(Segmenter):
    """Confidence and outlier thresholds, with calibrated stacking for uncertain rows."""

    beta_in: Share = 0.7
    beta_out: Share = 0.1
    alpha_in: Share = 0.9
    alpha_out: Share = 0.9
    top_k: Count = 3
    offset: float = 0.0

    name = "threshold-dist"
    display_name = "Domain segmentation"
    citation = WANG
    checked = "From a description alone: the paper's equations. No code is public."
    default_scorer = "softmax-evt"
    default_embedder = "mlp-prototype"
    seen_candidate = Candidate.BEST_SEEN
    search = {
        "offset": (0.0, 0.1, 0.2),
        "beta_in": (0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9),
        "alpha_in": (0.1, 0.3, 0.5, 0.7, 0.9, 0.99, 1.0),
        "beta_out": (0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5),
        "alpha_out": (0.0, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99),
    }
    # The extreme-value test stays on, and γ is above 1.
    presets = {
        "paper": {
            **search,
            "offset": tuple(round(0.005 * 1.25**step, 4) for step in range(25)),
            "alpha_in": search["alpha_in"][:-1],
            "alpha_out": search["alpha_out"][1:],
        }
    }

    @classmethod
    def propose(cls, validation: Sequence[Evidence]) -> SearchSpace:
        if validation[0].embedding is None:
            # Uncertain rows are novel too, so only the seen domain's boundary matters.
            return {name: cls.search[name] for name in ("beta_in", "alpha_in")}
        return {**cls.search, "offset": offsets(validation)}

    def segment(self, evidence: Evidence) -> Decision:
        batch, shared = evidence.batch, evidence.shared

        def reaches(beta: float) -> Mask:
            reference = evidence.reference.confidence[:, 0]
            return shared(
                ("β", beta), lambda: batch.confidence[:, 0] >= np.quantile(reference, beta)
            )

        def outlier(top: int) -> Floats:
            return shared(("outlier", top), lambda: batch.outlier[:, :top].min(axis=1))

        is_seen = reaches(self.beta_in) & (outlier(1) <= self.alpha_in)
        is_unseen = ~reaches(self.beta_out) & (outlier(self.top_k) >= self.alpha_out)
        return decide(evidence, batch.novelty, is_seen, is_unseen, self.seen_candidate, self.offset)
