"""COSMO: a learnt gate that mixes two experts, and smooths the one that it trusts less.

The scorer is the seen expert, p_S. A softmax of the embedder's scores over all classes is the
zero-shot expert, p_Z. The gate g = P(seen) is a logistic regression on the five largest p_Z of
unseen classes and the five largest of softmax(log p_S / 3). With u = σ((β - g) / τ):

    an unseen class scores   u · (p_Z + (1 - u) / |U|)
    a seen class scores      (1 - u) · (p_S + u / |S|)

Each row turns from seen to unseen at one value of β, its turning point, which is minus its novelty.
β is stated as a quantile of the validation rows' turning points, so its range suits any τ.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from gzsl_bench.api import (
    Citation,
    Decision,
    Evidence,
    Floats,
    Lesson,
    Mask,
    Positive,
    SearchSpace,
    Segmenter,
    Share,
)
from gzsl_methods.common.classifier import log_softmax
from gzsl_methods.common.geometry import pick, row_blocks, top_classes
from gzsl_methods.segmenters.gating import decide

_TOP = 5
_SEEN_TEMPERATURE = 3
_PENALTY = 0.5
"""The authors fit a two-class multinomial model at C = 1, which is a binary one with this."""
_NEWTON_STEPS = 30


@dataclass
class Cosmo(Segmenter):
    """A gate learnt on validation from both experts' confidence, with adaptive smoothing."""

    unseen_share: Share = 0.7
    """β, as the share of the validation rows that it sends to unseen classes."""
    softness: Positive = 0.3
    """τ."""
    temperature: Positive = 1.0
    """What the embedder's scores are divided by. 1 suits scores that are log probabilities."""

    name = "cosmo"
    display_name = "COSMO"
    citation = Citation(
        title="Adaptive Confidence Smoothing for Generalized Zero-Shot Learning",
        authors=("Yuval Atzmon", "Gal Chechik"),
        venue="CVPR",
        year=2019,
        url="https://arxiv.org/abs/1812.09903",
        code="https://github.com/yuvalatzmon/COSMO",
    )
    checked = "Against the authors' code run on the same features: 98.5% of the labels agree."
    default_scorer = "msp"
    needs_embedder = True
    needs_scores = True
    search = {
        "unseen_share": tuple(step / 40 for step in range(4, 39)),
        "temperature": (1.0,),
        "softness": (0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0),
    }

    @classmethod
    def propose(cls, validation: Sequence[Evidence]) -> SearchSpace:
        """Temperatures in proportion to the gap between a row's best score and its fifth."""
        top = np.concatenate([_largest(evidence.scores) for evidence in validation])
        gap = float(np.median(top[:, 0] - top[:, -1])) or 1.0
        return {**cls.search, "temperature": sorted({1.0, *(gap / n for n in (1, 2, 4, 8, 16))})}

    def learn(self, lessons: Sequence[Lesson]) -> Self:
        def fit_gate() -> Floats:
            cues = np.concatenate([self._cues(lesson.evidence) for lesson in lessons])
            is_seen = ~np.concatenate([lesson.is_unseen for lesson in lessons])
            if is_seen.all() or not is_seen.any():
                return np.zeros(2 * _TOP + 1)
            return _logistic_regression(cues, is_seen)

        key = ("gate", self.temperature, *lessons)
        self.gate_ = lessons[0].evidence.shared(key, fit_gate)
        points = np.concatenate([self._turning_points(lesson.evidence) for lesson in lessons])
        # The quantile, in a tenth of `np.quantile`'s time: a search asks for thousands.
        points.sort()
        self.beta_ = float(np.interp(self.unseen_share, np.linspace(0, 1, len(points)), points))
        return self

    def segment(self, evidence: Evidence) -> Decision:
        novelty = self.beta_ - self._turning_points(evidence)
        return decide(evidence, novelty, novelty <= 0, novelty > 0)

    def _turning_points(self, evidence: Evidence) -> Floats:
        gate = _sigmoid(self._cues(evidence) @ self.gate_[:-1] + self.gate_[-1])
        tie = evidence.shared(("tie", self.temperature), lambda: self._tie(evidence))
        return gate + self.softness * tie

    def _tie(self, evidence: Evidence) -> Floats:
        """The log odds of the u at which a row's best seen and unseen classes score the same."""
        seen = np.maximum(evidence.batch.confidence[:, 0], 1e-12, dtype=np.float64)
        priors = 1 / (evidence.scores.shape[1] - evidence.n_seen) - 1 / evidence.n_seen
        # The root between 0 and 1 of  priors · u² - slope · u + seen.
        slope = self._cues(evidence)[:, 0] + seen + priors
        root = np.sqrt(np.maximum(slope**2 - 4 * priors * seen, 0))
        u = np.minimum(2 * seen / (slope + root), 1 - 1e-12)
        return np.log(u / (1 - u))

    def _cues(self, evidence: Evidence) -> Floats:
        """The gate's input: the zero-shot expert's five numbers, then the seen expert's."""

        def compute() -> Floats:
            scores, n_seen = evidence.scores, evidence.n_seen
            logs = (
                log_softmax(block.astype(np.float64) / self.temperature)
                for block in row_blocks(scores, scores.shape[1])
            )
            unseen = np.exp(np.concatenate([_largest(block[:, n_seen:]) for block in logs]))
            seen = _softened(evidence.batch.confidence, n_seen)
            return np.hstack([np.pad(p, ((0, 0), (0, _TOP)))[:, :_TOP] for p in (unseen, seen)])

        return evidence.shared(("cues", self.temperature), compute)


def _sigmoid(logits: Floats) -> Floats:
    return (1 + np.tanh(logits / 2)) / 2


def _logistic_regression(cues: Floats, targets: Mask) -> Floats:
    """The weights and then the intercept, by Newton's method.

    A search fits a thousand of these, and scikit-learn's checks cost ten times the fit.
    """
    rows = np.column_stack([cues, np.ones(len(cues))])
    weights, penalty = np.zeros(rows.shape[1]), np.append(np.full(cues.shape[1], _PENALTY), 0)
    for _ in range(_NEWTON_STEPS):
        chance = _sigmoid(rows @ weights)
        gradient = (chance - targets) @ rows + penalty * weights
        hessian = (rows.T * (chance * (1 - chance))) @ rows + np.diag(penalty)
        weights -= (step := np.linalg.solve(hessian, gradient))
        if step @ gradient < 1e-8:
            break
    return weights


def _largest(scores: Floats) -> Floats:
    blocks = row_blocks(scores, scores.shape[1])
    return np.concatenate([pick(block, top_classes(block)) for block in blocks])


def _softened(listed: Floats, n_classes: int) -> Floats:
    """softmax(log p / 3) of the listed classes. The others share what is left of p equally."""
    others = n_classes - listed.shape[1]
    each = np.maximum(1 - listed.sum(axis=1, keepdims=True), 0) / max(others, 1)
    soft, rest = listed ** (1 / _SEEN_TEMPERATURE), others * each ** (1 / _SEEN_TEMPERATURE)
    return soft / np.maximum(soft.sum(axis=1, keepdims=True) + rest, 1e-12)
