"""Turns any pipeline's scores into probabilities, and sets the threshold for rejecting a row.

The logit of a class is a weighted sum of five cues: its score's gap to the best of its side (one
weight a side), the row's novelty and a constant if it is unseen, and whether the pipeline chose it.
The weights maximise the likelihood of the validation rows, with every class weighing the same.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from gzsl_bench.api import Floats, Ints, Outcome
from gzsl_bench.fitting.assessment import Assessment

_MAX_CELLS = 2**19
"""Rows × classes of one validation fold that the fit looks at."""
_PRIOR = np.array([1.0, 1.0, 1.0, 0.0, 0.0])
_PRIOR_ROWS = 1.0
_SMALLEST_CONFIDENCE = 1e-6


@dataclass(frozen=True)
class Calibration:
    weights: list[float]
    gap_scale: float
    novelty_centre: float
    novelty_scale: float
    misfit_quantiles: list[float]
    """Of validation rows, all of which have a class, from 0 to 100% in steps of 0.1%."""

    @classmethod
    def fit(cls, folds: Sequence[tuple[Assessment, Outcome]], unseen_share: float) -> Self:
        """`unseen_share` is the share of unseen classes among the rows to come."""
        from scipy.optimize import minimize

        novelty = np.concatenate([outcome.novelty for _, outcome in folds])
        samples = [_sample(*fold) for fold in folds]
        runners_up = np.concatenate([np.sort(_sides(s, o)[0])[:, -2] for s, o in samples])
        scaled = cls(
            weights=[],
            gap_scale=_positive(-np.mean(runners_up) / 4),
            novelty_centre=float(np.median(novelty)),
            novelty_scale=_positive(np.subtract(*np.quantile(novelty, [0.75, 0.25])) / 4),
            misfit_quantiles=_misfit_quantiles([outcome for _, outcome in folds], unseen_share),
        )
        problems = [(scaled._cues(s, o), o.labels, _balanced(o, unseen_share)) for s, o in samples]
        bounds = np.array([(least, np.inf) for least in (0, 0, 0, -np.inf, 0)])
        if all((outcome.labels < outcome.n_seen).all() for _, outcome in folds):
            # Without unseen rows, nothing can be learnt about that side.
            bounds[1:4] = _PRIOR[1:4, None]
        found = minimize(_loss, _PRIOR, (problems,), "L-BFGS-B", jac=True, bounds=bounds)
        return replace(scaled, weights=found.x.tolist())

    def logits(self, assessment: Assessment, outcome: Outcome) -> Floats:
        """Rows × classes. Without an embedder, the last class is "novel"."""
        return _weighted(self.weights, self._cues(_scores(assessment), outcome))

    def rejection(self, misfit: Floats, false_rejects: float) -> Floats:
        """The log-odds that a row is of no class: above 0 for that share of validation rows."""
        shares = [1 - false_rejects, 0.25, 0.75]
        grid = np.linspace(0, 1, len(self.misfit_quantiles))
        threshold, low, high = np.interp(shares, grid, self.misfit_quantiles)
        return (misfit - threshold) / _positive((high - low) / 8)

    def _cues(self, scores: Floats, outcome: Outcome) -> list[Floats]:
        seen, unseen = (side / np.float32(self.gap_scale) for side in _sides(scores, outcome))
        is_unseen = (np.arange(scores.shape[1]) >= outcome.n_seen).astype(np.float32)
        # Bounded growth, since some scorers' novelty has very long tails.
        novelty = np.arcsinh((outcome.novelty - self.novelty_centre) / self.novelty_scale / 8) * 8
        return [
            np.hstack([seen, np.zeros_like(unseen)]),
            np.hstack([np.zeros_like(seen), unseen]),
            np.outer(novelty, is_unseen).astype(np.float32),
            np.broadcast_to(is_unseen, scores.shape),
            (outcome.predicted[:, None] == np.arange(scores.shape[1])).astype(np.float32),
        ]


def log_softmax(logits: Floats) -> Floats:
    shifted = logits - logits.max(axis=1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))


def _weighted(weights: Iterable[float], cues: Sequence[Floats]) -> Floats:
    total = np.zeros(cues[0].shape)
    for weight, cue in zip(weights, cues, strict=True):
        total += weight * cue
    return total


def _positive(value: float) -> float:
    return float(value) if value > 0 else 1.0


def _scores(assessment: Assessment) -> Floats:
    if assessment.scores is not None:
        return assessment.scores
    listed, n_seen = assessment.evidence.batch, assessment.evidence.n_seen
    confidence = np.zeros((len(listed.novelty), n_seen + 1), np.float32)
    np.put_along_axis(confidence, listed.classes[:, ::-1], listed.confidence[:, ::-1], axis=1)
    return np.log(confidence + _SMALLEST_CONFIDENCE)


def _sides(scores: Floats, outcome: Outcome) -> list[Floats]:
    """Each score less the best of its side."""
    sides = np.split(scores, [outcome.n_seen], axis=1)
    return [side - side.max(axis=1, keepdims=True) for side in sides]


def _sample(assessment: Assessment, outcome: Outcome) -> tuple[Floats, Outcome]:
    """A batch is shuffled, so its first rows are a sample of it."""
    scores = _scores(assessment)
    first = np.arange(len(scores)) < max(_MAX_CELLS // scores.shape[1], 500)
    return scores[first], outcome.of_rows(first)


def _balanced(outcome: Outcome, unseen_share: float) -> Floats:
    """Row weights with the mean 1, under which the classes of a side weigh the same."""
    weights, is_seen = (
        1 / np.bincount(outcome.labels)[outcome.labels],
        outcome.labels < outcome.n_seen,
    )
    for side, share in ((is_seen, 1 - unseen_share), (~is_seen, unseen_share)):
        if side.any():
            weights[side] *= share / weights[side].sum()
    return weights / weights.mean()


def _misfit_quantiles(outcomes: Sequence[Outcome], unseen_share: float) -> list[float]:
    misfits = [outcome.misfit for outcome in outcomes if outcome.misfit is not None]
    if not misfits:
        return []
    weights = np.concatenate([_balanced(outcome, unseen_share) for outcome in outcomes])
    shares = np.linspace(0, 1, 1001)
    values = np.concatenate(misfits)
    return np.quantile(values, shares, weights=weights, method="inverted_cdf").tolist()


def _loss(
    weights: Floats, problems: Sequence[tuple[list[Floats], Ints, Floats]]
) -> tuple[float, Floats]:
    """The negative log-likelihood a row, with a weak pull towards `_PRIOR`, and its gradient."""
    loss = _PRIOR_ROWS * np.square(weights - _PRIOR).sum() / 2
    gradient = _PRIOR_ROWS * (weights - _PRIOR)
    for cues, labels, balance in problems:
        log_p = log_softmax(_weighted(weights, cues))
        truth = np.arange(len(log_p)), np.minimum(labels, log_p.shape[1] - 1)
        errors = np.exp(log_p)
        errors[truth] -= 1
        loss -= balance @ log_p[truth]
        gradient = gradient + [balance @ (errors * cue).sum(axis=1) for cue in cues]
    rows = sum(len(labels) for _, labels, _ in problems)
    return float(loss / rows), gradient / rows
