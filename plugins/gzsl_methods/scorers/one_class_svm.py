"""A one-class SVM for each seen class: a row is novel if it lies outside all of them."""

from dataclasses import dataclass
from typing import Annotated, Self

from annotated_types import Interval

from gzsl_bench.api import Citation, Floats, Positive, Scorer, SeenScores, TrainingSet
from gzsl_methods.common.ranking import by_best_class
from gzsl_methods.common.scaling import Scaling, fitted_scaler
from gzsl_methods.svm.one_class import OneClassMachines


@dataclass
class OneClassSvm(Scorer):
    """The largest decision value of per-class one-class SVMs."""

    scaling: Scaling = "centred-l2"
    gamma: Positive = 0.3
    nu: Annotated[float, Interval(gt=0, lt=1)] = 0.5

    name = "one-class-svm"
    display_name = "One-class SVM"
    citation = Citation(
        title="Estimating the Support of a High-Dimensional Distribution",
        authors=(
            "Bernhard Schölkopf",
            "John C. Platt",
            "John Shawe-Taylor",
            "Alex J. Smola",
            "Robert C. Williamson",
        ),
        venue="Neural Computation",
        year=2001,
        url="https://doi.org/10.1162/089976601750264965",
    )
    version = 2
    checked = "From a description alone. The machines are scikit-learn's."
    search = {"gamma": (0.1, 0.3, 1.0)}

    def fit(self, train: TrainingSet) -> Self:
        scaler = fitted_scaler(train, self.scaling)
        self.machines_ = OneClassMachines(scaler, train, self.gamma, self.nu)
        return self

    def score(self, features: Floats) -> SeenScores:
        return by_best_class(self.machines_.decisions(features))
