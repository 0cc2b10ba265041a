"""Registers the built-in scorers."""

from gzsl_bench.api import Scorer, hookimpl
from gzsl_methods.scorers.attribute_baseline import AttributeBaseline
from gzsl_methods.scorers.binary_svm import BinarySvm
from gzsl_methods.scorers.energy import Energy
from gzsl_methods.scorers.gp import GpScorer
from gzsl_methods.scorers.knn import NearestNeighbours
from gzsl_methods.scorers.lof import LocalOutlierFactor
from gzsl_methods.scorers.mahalanobis import Mahalanobis
from gzsl_methods.scorers.max_logit import MaximumLogit
from gzsl_methods.scorers.msp import MaximumSoftmax
from gzsl_methods.scorers.one_class_svm import OneClassSvm
from gzsl_methods.scorers.openmax import OpenMax
from gzsl_methods.scorers.rmd import RelativeMahalanobis
from gzsl_methods.scorers.softmax_evt import SoftmaxEvt
from gzsl_methods.scorers.wsvm import WSvm


@hookimpl
def gzsl_scorers() -> list[type[Scorer]]:
    return [
        AttributeBaseline,
        BinarySvm,
        Energy,
        GpScorer,
        LocalOutlierFactor,
        Mahalanobis,
        MaximumLogit,
        MaximumSoftmax,
        NearestNeighbours,
        OneClassSvm,
        OpenMax,
        RelativeMahalanobis,
        SoftmaxEvt,
        WSvm,
    ]
