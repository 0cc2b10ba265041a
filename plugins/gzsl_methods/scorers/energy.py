"""The free energy of a softmax classifier's logits: -T · log Σ exp(logit / T)."""

from dataclasses import dataclass

from gzsl_bench.api import Floats, Positive, Scorer, SeenScores
from gzsl_methods.common.classifier import OnSoftmax, log_sum_exp
from gzsl_methods.common.geometry import top_classes


@dataclass
class Energy(OnSoftmax, Scorer):
    """The energy of a softmax classifier's logits."""

    temperature: Positive = 1.0

    name = "energy"
    citation = "Liu et al., NeurIPS 2020"

    def score(self, features: Floats) -> SeenScores:
        logits = self.logits(features)
        energy = -self.temperature * log_sum_exp(logits / self.temperature)
        return SeenScores(energy, top_classes(logits))
