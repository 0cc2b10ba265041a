"""`gp`, with the unseen prototypes moved towards the unlabelled rows that they attract.

It assumes no seen share, and a prototype that attracts few rows stays where it was. docs/gp.md has
the derivation.
"""

from dataclasses import dataclass
from typing import Self

from gzsl_bench.api import Floats, Positive, Size, TrainingSet
from gzsl_methods.common.geometry import unit_rows
from gzsl_methods.embedders.gp import Gp
from gzsl_methods.gp.batch import adapted


@dataclass
class GpTransductive(Gp):
    """`gp`, adapted to the mixed and unlabelled batch."""

    strength: Positive = 32.0
    """The log-odds that one unit of cosine to a re-estimated prototype is worth."""

    name = "gp-transductive"
    display_name = "GP, transductive"
    transductive = True
    search = {"strength": (16.0, 32.0)}

    def memory(self, size: Size) -> int:
        return super().memory(size) + 2 * size.feature_bytes

    def fit(self, train: TrainingSet) -> Self:
        self.inductive_ = train.shared(self.without, lambda: Gp(self.without).fit(train))
        return self

    def score(self, features: Floats, semantics: Floats) -> Floats:
        fitted, n_seen = self.inductive_, self.inductive_.n_seen_
        inductive = fitted.score(features, semantics)
        if n_seen == len(semantics):
            return inductive
        _, prototypes = fitted.model_.prototypes(fitted.vectors(semantics[n_seen:]))
        whiten = fitted.model_.sharp.factor.whiten
        points = unit_rows(whiten(fitted.prepare_(features)))
        logits = adapted(inductive, points, unit_rows(whiten(prototypes)), n_seen, self.strength)
        # Rows of no class form clusters too, so the best score stays the inductive one.
        return logits + (inductive.max(axis=1) - logits.max(axis=1))[:, None]
