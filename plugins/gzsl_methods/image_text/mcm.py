"""Maximum concept matching: a row is as known as the largest softmax(x·t/τ) over seen classes."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from gzsl_bench.api import (
    Citation,
    Floats,
    Positive,
    Reference,
    Scorer,
    SeenScores,
    Size,
    TrainingSet,
)
from gzsl_methods.common.classifier import log_softmax
from gzsl_methods.common.geometry import pick, row_blocks, top_classes
from gzsl_methods.image_text.cosines import cosines


@dataclass
class Mcm(Scorer):
    """The largest softmax of the untrained cosines to the seen classes' vectors."""

    temperature: Positive = 1.0
    """τ, on raw cosines."""

    name = "mcm"
    display_name = "MCM"
    citation = Citation(
        title="Delving into Out-of-Distribution Detection with Vision-Language Representations",
        authors=("Yifei Ming", "Ziyang Cai", "Jiuxiang Gu", "Yiyou Sun", "Wei Li", "Yixuan Li"),
        venue="NeurIPS",
        year=2022,
        url="https://arxiv.org/abs/2211.13445",
        code="https://github.com/deeplearning-wisc/MCM",
    )
    checked = "From a description alone."
    needs_shared_space = True
    uses_semantics = True
    search = {"temperature": (0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 10.0)}

    def memory(self, size: Size) -> int:
        return 0

    def fit(self, train: TrainingSet) -> Self:
        self.vectors_ = train.semantics
        return self

    def score(self, features: Floats) -> SeenScores:
        logits = cosines(features, self.vectors_).astype(np.float64) / self.temperature
        classes = top_classes(logits)
        best = pick(log_softmax(logits), classes)
        # Less the uniform share, so that a threshold holds for another number of classes.
        return SeenScores(-best[:, 0] - np.log(logits.shape[1]), classes)

    def reference(self, train: TrainingSet) -> Reference:
        """Nothing was learnt from the training rows, so they need not be held out."""
        blocks = row_blocks(train.features, max(self.vectors_.shape))
        return Reference(SeenScores.concatenate([self.score(b) for b in blocks]), train.labels)
