"""Dong et al.'s attribute baseline: the direct mapping alone, with no domain division.

A row is projected to semantic space, and is as novel as it is far from every seen class's vector.
"""

from dataclasses import dataclass

from gzsl_bench.api import Floats, Scorer, SeenScores
from gzsl_methods.common.citations import DONG
from gzsl_methods.common.mapping import OnMapping
from gzsl_methods.common.ranking import by_best_class


@dataclass
class AttributeBaseline(OnMapping, Scorer):
    """The distance to the nearest seen class's vector, after direct mapping."""

    name = "attribute-baseline"
    display_name = "Attribute baseline"
    citation = DONG
    version = 2
    checked = (
        "From a description alone: Table 4's text. Its regression equals scikit-learn's ridge."
    )
    uses_semantics = True

    def score(self, features: Floats) -> SeenScores:
        return by_best_class(self.closeness(features, self.seen_vectors_))
