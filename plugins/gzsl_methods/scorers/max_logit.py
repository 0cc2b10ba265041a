"""The largest logit of a softmax classifier. Unlike a probability, it ignores the rival classes."""

from dataclasses import dataclass

from gzsl_bench.api import Citation, Floats, Scorer, SeenScores
from gzsl_methods.common.classifier import OnSoftmax
from gzsl_methods.common.ranking import by_best_class


@dataclass
class MaximumLogit(OnSoftmax, Scorer):
    """The largest logit of a softmax classifier."""

    name = "max-logit"
    display_name = "MaxLogit"
    citation = Citation(
        title="Scaling Out-of-Distribution Detection for Real-World Settings",
        authors=(
            "Dan Hendrycks",
            "Steven Basart",
            "Mantas Mazeika",
            "Andy Zou",
            "Joe Kwon",
            "Mohammadreza Mostajabi",
            "Jacob Steinhardt",
            "Dawn Song",
        ),
        venue="ICML",
        year=2022,
        url="https://arxiv.org/abs/1911.11132",
        code="https://github.com/hendrycks/anomaly-seg",
    )
    checked = "From a description alone."

    def score(self, features: Floats) -> SeenScores:
        return by_best_class(self.logits(features))
