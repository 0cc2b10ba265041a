"""The maximum softmax probability: the baseline of out-of-distribution detection."""

from dataclasses import dataclass

import numpy as np

from gzsl_bench.api import Floats, Scorer, SeenScores
from gzsl_methods.common.classifier import OnSoftmax, log_softmax
from gzsl_methods.common.geometry import pick, top_classes


@dataclass
class MaximumSoftmax(OnSoftmax, Scorer):
    """The maximum softmax probability."""

    name = "msp"
    citation = "Hendrycks and Gimpel, ICLR 2017"

    def score(self, features: Floats) -> SeenScores:
        log_probability = log_softmax(self.logits(features))
        classes = top_classes(log_probability)
        best = pick(log_probability, classes)
        return SeenScores(-best[:, 0], classes, np.exp(best))
