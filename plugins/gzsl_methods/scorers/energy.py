"""The free energy of a softmax classifier's logits: -T · log Σ exp(logit / T)."""

from dataclasses import dataclass

from gzsl_bench.api import Citation, Floats, Positive, Scorer, SeenScores
from gzsl_methods.common.classifier import OnSoftmax, log_sum_exp
from gzsl_methods.common.geometry import top_classes


@dataclass
class Energy(OnSoftmax, Scorer):
    """The energy of a softmax classifier's logits."""

    temperature: Positive = 1.0

    name = "energy"
    display_name = "Energy"
    citation = Citation(
        title="Energy-based Out-of-distribution Detection",
        authors=("Weitang Liu", "Xiaoyun Wang", "John D. Owens", "Yixuan Li"),
        venue="NeurIPS",
        year=2020,
        url="https://arxiv.org/abs/2010.03759",
        code="https://github.com/wetliu/energy_ood",
    )
    version = 2
    checked = "From a description alone. On CUB it reaches the AUROC of pytorch-ood's."

    def score(self, features: Floats) -> SeenScores:
        logits = self.logits(features)
        energy = -self.temperature * log_sum_exp(logits / self.temperature)
        return SeenScores(energy, top_classes(logits))
