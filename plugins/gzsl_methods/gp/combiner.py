"""A conditional logit: it weighs several cues about each row and class into one log-posterior."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gzsl_bench.api import Floats, Ints
from gzsl_methods.common.classifier import log_softmax

_NEWTON_STEPS = 40


@dataclass(frozen=True)
class Choices:
    """Rows × alternatives × cues, with the right alternative and each row's weight."""

    cues: Floats
    offsets: Floats
    right: Ints
    weights: Floats


def fit_weights(episodes: Sequence[Choices], prior: Floats, doubt: Floats | float = 0.0) -> Floats:
    """By Newton's method. A weak penalty, and `doubt` more for each cue, pulls towards `prior`."""
    episodes = [choices for choices in episodes if len(choices.right)]
    if not episodes:
        return prior
    centred = [e.cues - e.cues.mean(axis=1, keepdims=True) for e in episodes]
    total = sum(choices.weights.sum() for choices in episodes)
    variance = np.mean([np.square(cues).mean(axis=(0, 1)) for cues in centred], axis=0)
    penalty = (variance + 1e-8) * (doubt + max(1e-4, 0.2 / sum(len(e.right) for e in episodes)))

    def assess(weights: Floats) -> tuple[float, Floats, Floats]:
        gradient, hessian = penalty * (weights - prior), np.diag(penalty).astype(np.float64)
        loss = float(gradient @ (weights - prior)) / 2
        for cues, choices in zip(centred, episodes, strict=True):
            rows, share = np.arange(len(cues)), (choices.weights / total).astype(np.float32)
            flat = cues.reshape(-1, len(weights))
            scores = (flat @ weights.astype(np.float32)).reshape(cues.shape[:2]) + choices.offsets
            logs = log_softmax(scores.astype(np.float32))
            chance = np.exp(np.maximum(logs, -30))
            expected = (chance[:, None] @ cues)[:, 0]
            spread = (cues - expected[:, None]) * np.sqrt(chance * share[:, None])[..., None]
            spread = spread.reshape(flat.shape)
            loss -= float(share @ logs[rows, choices.right])
            gradient += share @ (expected - cues[rows, choices.right])
            hessian += spread.T @ spread
        return loss, gradient, hessian

    # From a confident start, Newton's steps overshoot.
    weights, shrink = prior / 2, 1.0
    loss, gradient, hessian = assess(weights)
    for _ in range(_NEWTON_STEPS):
        step = np.linalg.solve(hessian, gradient)
        if step @ gradient < 2e-4:
            break
        tried = assess(weights - shrink * step)
        if tried[0] < loss:
            weights, shrink, (loss, gradient, hessian) = weights - shrink * step, 1.0, tried
        else:
            shrink /= 3
    return weights


def shortlist(scores: Floats, count: int) -> Ints:
    """Each row's best few columns, in no order."""
    count = min(count, scores.shape[1])
    return np.argpartition(-scores, count - 1, axis=1)[:, :count]


def among(cues: Floats, offsets: Floats, listed: Ints, labels: Ints, weights: Floats) -> Choices:
    """From the cues of `listed` classes. A row whose class is not listed teaches nothing."""
    is_right = listed == labels[:, None]
    kept = is_right.any(axis=1)
    return Choices(cues[kept], offsets[listed][kept], is_right[kept].argmax(axis=1), weights[kept])
