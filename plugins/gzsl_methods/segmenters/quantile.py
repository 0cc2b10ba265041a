"""The plain gate of open-set detectors: a threshold on novelty, stated as a reference quantile."""

from dataclasses import dataclass

import numpy as np

from gzsl_bench.api import Decision, Evidence, Segmenter, Share
from gzsl_methods.segmenters.gating import decide


@dataclass
class Quantile(Segmenter):
    """A novelty threshold that accepts a given share of the reference."""

    accept: Share = 0.8

    name = "quantile"
    display_name = "Novelty threshold"
    citation = "gzsl-bench, docs/methods.md"
    checked = "It has no paper. Its rate is measured on held-out rows, with every scorer."
    default_scorer = "msp"
    search = {"accept": tuple(step / 40 for step in range(8, 40))}

    def segment(self, evidence: Evidence) -> Decision:
        novelty = evidence.batch.novelty
        accepted = novelty <= np.quantile(evidence.reference.novelty, self.accept)
        return decide(evidence, novelty, accepted, ~accepted)
