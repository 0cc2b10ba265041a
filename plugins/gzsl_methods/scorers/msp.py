"""The maximum softmax probability: the baseline of out-of-distribution detection."""

from dataclasses import dataclass

import numpy as np

from gzsl_bench.api import Citation, Floats, Scorer, SeenScores
from gzsl_methods.common.classifier import OnSoftmax, log_softmax
from gzsl_methods.common.geometry import pick, top_classes


@dataclass
class MaximumSoftmax(OnSoftmax, Scorer):
    """The maximum softmax probability."""

    name = "msp"
    display_name = "MSP"
    citation = Citation(
        title="A Baseline for Detecting Misclassified and Out-of-Distribution Examples "
        "in Neural Networks",
        authors=("Dan Hendrycks", "Kevin Gimpel"),
        venue="ICLR",
        year=2017,
        url="https://arxiv.org/abs/1610.02136",
        code="https://github.com/hendrycks/error-detection",
    )
    version = 2
    checked = "From a description alone. On CUB it reaches the AUROC of pytorch-ood's."

    def score(self, features: Floats) -> SeenScores:
        log_probability = log_softmax(self.logits(features))
        classes = top_classes(log_probability)
        best = pick(log_probability, classes)
        return SeenScores(-best[:, 0], classes, np.exp(best))
