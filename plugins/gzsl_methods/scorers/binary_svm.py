"""One-vs-rest SVMs without calibration: a row is novel if no class's machine claims it."""

from dataclasses import dataclass

from gzsl_bench.api import Floats, Reference, SeenScores, TrainingSet
from gzsl_methods.common.citations import DONG
from gzsl_methods.common.ranking import by_best_class
from gzsl_methods.svm.machines import OnSvm


@dataclass
class BinarySvm(OnSvm):
    """The largest decision value of one-vs-rest SVMs."""

    name = "binary-svm"
    display_name = "Binary SVM"
    citation = DONG
    version = 2
    checked = "From a description alone. Its decisions equal scikit-learn's SVC's to 1e-3."

    def score(self, features: Floats) -> SeenScores:
        return by_best_class(self.decisions(features))

    def reference(self, train: TrainingSet) -> Reference:
        return self.reference_from(train, lambda decisions, _: by_best_class(decisions))
