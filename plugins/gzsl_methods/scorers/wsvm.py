"""W-SVM: one-vs-rest SVMs, calibrated by two Weibull tails a class.

confidence_c = P(not below c's positives) · P(above c's negatives)   (Dong et al., Eq. 1)

Both factors rise with the decision value. The tails are fitted on out-of-fold decision values:
in-sample, nearly all positives lie on the margin, at exactly 1.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from gzsl_bench.api import Floats, Ints, Positive, Reference, SeenScores, TrainingSet
from gzsl_methods.common.citations import SCHEIRER
from gzsl_methods.common.geometry import pick, top_classes
from gzsl_methods.common.weibull import WeibullTails
from gzsl_methods.svm.kernels import KernelSums
from gzsl_methods.svm.machines import OnSvm
from gzsl_methods.svm.one_class import OneClassMachines

_GATE_PROBABILITY = 0.001


@dataclass
class WSvm(OnSvm):
    """One-vs-rest SVMs with Weibull-calibrated confidence."""

    tail: Positive = 1.5
    """Each tail's size, as a multiple of the number of support vectors on its side."""
    one_class_gate: bool = False
    """Scheirer's veto by a one-class SVM for each class, which Dong et al. omit."""

    name = "wsvm"
    display_name = "W-SVM"
    citation = SCHEIRER
    version = 2
    checked = (
        "From a description alone: Dong et al.'s. Its SVMs equal scikit-learn's, its tails scipy's."
    )
    presets = {"paper": {**OnSvm.search, "scaling": ("none",)}}

    def fit(self, train: TrainingSet) -> Self:
        super().fit(train)
        labels, held_out = train.labels[self.held_rows_], self.held_out_
        sizes = [np.ceil(self.tail * counts).astype(int) for counts in self._support_counts(labels)]
        classes = range(train.n_classes)
        self.positives_ = WeibullTails.fit([-held_out[labels == c, c] for c in classes], sizes[0])
        self.negatives_ = WeibullTails.fit([held_out[labels != c, c] for c in classes], sizes[1])
        self.gate_ = self._fit_gate(train) if self.one_class_gate else None
        return self

    def _support_counts(self, labels: Ints) -> list[Ints]:
        """Each class's positive support vectors, and its negative ones."""
        if isinstance(self.sums_, KernelSums):
            return [(self.sums_.weights > 0).sum(axis=0), (self.sums_.weights < 0).sum(axis=0)]
        is_own = labels[:, None] == np.arange(self.held_out_.shape[1])
        inside = np.where(is_own, self.held_out_ < 1, self.held_out_ > -1)
        return [(inside & is_own).sum(axis=0), (inside & ~is_own).sum(axis=0)]

    def _fit_gate(self, train: TrainingSet) -> OneClassMachines:
        return OneClassMachines(self.scaler_, train, self.gamma)

    def score(self, features: Floats) -> SeenScores:
        vetoed = self.gate_.inclusion(features) < _GATE_PROBABILITY if self.gate_ else None
        return self._calibrate(self.decisions(features), vetoed)

    def reference(self, train: TrainingSet) -> Reference:
        vetoed = None
        if self.gate_:
            vetoed = np.zeros((len(train.labels), train.n_classes), bool)
            for rest, held in train.cross_fit(3):
                inclusion = self._fit_gate(rest).inclusion(train.features[held])
                vetoed[held] = inclusion < _GATE_PROBABILITY
        return self.reference_from(
            train,
            lambda values, rows: self._calibrate(values, None if vetoed is None else vetoed[rows]),
        )

    def _calibrate(self, decisions: Floats, vetoed: np.ndarray | None) -> SeenScores:
        # In logarithms, so that rows far from every class still rank.
        log_confidence = np.log(self.negatives_.cdf(decisions)) - self.positives_.hazard(-decisions)
        if vetoed is not None:
            log_confidence[vetoed] -= 1e3
        classes = top_classes(log_confidence)
        best = pick(log_confidence, classes)
        return SeenScores(-best[:, 0], classes, np.exp(best))
