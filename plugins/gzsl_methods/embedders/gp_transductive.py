"""`gp`, with the unseen prototypes moved towards the unlabelled rows that they attract.

It assumes no class balance and no seen share: the share is estimated from the batch, and a
prototype that attracts few rows stays where it was. docs/gp.md has the derivation.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from gzsl_bench.api import Floats, Positive, Size, TrainingSet
from gzsl_methods.common.classifier import log_softmax
from gzsl_methods.common.geometry import squared_norms, unit_rows
from gzsl_methods.embedders.gp import Gp

_STEPS = 6
_PRIOR_ROWS = 5.0
_TRUSTED_ROWS = 5.0
_MAX_CAUTION = 0.5


@dataclass
class GpTransductive(Gp):
    """`gp`, adapted to the mixed and unlabelled batch."""

    strength: Positive = 20.0
    """The log-odds that one unit of gained cosine is worth."""

    name = "gp-transductive"
    display_name = "GP, transductive"
    transductive = True
    search = {"strength": (5.0, 10.0, 15.0, 20.0, 30.0)}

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
        whiten = fitted.model_.sharp.factor.whiten
        points = unit_rows(whiten(fitted.prepare_(features)))
        prior = unit_rows(
            whiten(fitted.model_.prototypes(fitted.vectors(semantics[n_seen:]))[1][n_seen:])
        )
        before, scores, unseen_odds = points @ prior.T, inductive.copy(), np.float32(1)
        for _ in range(_STEPS):
            scores[:, n_seen:] += np.log(unseen_odds)
            shares = np.exp(np.maximum(log_softmax(scores)[:, n_seen:], -30))
            unseen_odds = (shares.sum() + 1) / (len(shares) - shares.sum() + 1)
            gain = _cosines_to_others(points, shares, prior) - before
            others = shares.sum(axis=0) - shares
            gain *= others / (others + _TRUSTED_ROWS)
            scores[:, n_seen:] = inductive[:, n_seen:] + self.strength * gain
        scores[:, n_seen:] -= _drift(inductive, scores, n_seen)[:, None]
        # In a mostly seen batch, more of the rows that look unseen are false alarms.
        scores[:, n_seen:] += np.clip(np.log(unseen_odds), -_MAX_CAUTION, 0)
        return log_softmax(scores)


def _cosines_to_others(points: Floats, shares: Floats, prior: Floats) -> Floats:
    """To each re-estimated prototype, less the row's own pull on it."""
    sums = shares.T @ points + _PRIOR_ROWS * prior
    dots = points @ sums.T
    lengths = np.sqrt(np.maximum(squared_norms(sums) - 2 * shares * dots + shares**2, 1e-12))
    return (dots - shares) / lengths


def _drift(before: Floats, after: Floats, n_seen: int) -> Floats:
    """Shifts that keep the new order of the rows' novelty, but give it the old distribution.

    Any offset then calls as many rows unseen as it would without adaptation, whatever the batch.
    """
    old, new = (s[:, n_seen:].max(axis=1) - s[:, :n_seen].max(axis=1) for s in (before, after))
    return new - np.sort(old)[np.searchsorted(np.sort(new), new)]
