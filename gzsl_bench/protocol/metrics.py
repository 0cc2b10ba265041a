"""The metrics, in percent. Classes weigh equally unless said, and unseen is the positive side."""

from dataclasses import dataclass, replace

import numpy as np

from gzsl_bench.api import Domain, Floats, Mask, Outcome, Task

OBJECTIVES: dict[Task, str] = {"gzsl": "H", "open-set": "open_f1", "zsl": "zsl"}
HEADLINE: dict[Task, tuple[str, ...]] = {
    "gzsl": ("U", "S", "H", "zsl", "ausuc"),
    "open-set": ("open_f1", "open_f1_rows", "auroc", "aupr", "fpr95", "oscr"),
    "zsl": ("zsl",),
}
"""The metrics that tables show."""
OUT_OF_SCOPE = ("oos_auroc", "oos_recall")
"""Shown too, where the test has rows of no class."""
_FALSE_REJECTS = 0.05


def harmonic(left: float, right: float) -> float:
    return 2 * left * right / (left + right) if left + right else 0.0


def _class_averaged(outcome: Outcome, hit: Mask) -> tuple[float, float]:
    """The rate of `hit` over the seen classes and over the unseen ones."""
    cells = 2 * outcome.labels + hit
    misses, hits = np.bincount(cells, minlength=2 * (cells.max() // 2 + 1)).reshape(-1, 2).T
    (present,) = (rows := misses + hits).nonzero()
    rate = 100 * hits[present] / rows[present]
    n_seen = int(present.searchsorted(outcome.n_seen))
    seen, unseen = rate[:n_seen], rate[n_seen:]
    return float(seen.sum() / max(n_seen, 1)), float(unseen.sum() / len(unseen))


def scored_rows(outcome: Outcome, task: Task) -> Mask:
    """Rows of no class count only in the open-set task, and seen rows not in the conventional."""
    scored = np.ones(len(outcome.labels), bool)
    if task != "open-set" and outcome.out_of_scope is not None:
        scored &= ~outcome.out_of_scope
    if task == "zsl":
        scored &= outcome.labels >= outcome.n_seen
    return scored


def scored(outcome: Outcome, task: Task) -> Outcome:
    """What the task's metrics are computed on."""
    if task == "zsl":
        outcome = replace(outcome, predicted=outcome.best_unseen)
    elif task == "open-set" or outcome.out_of_scope is None:
        return outcome
    return outcome.of_rows(scored_rows(outcome, task))


def correct_rows(outcome: Outcome, task: Task) -> Mask:
    """In the open-set task, an unseen row is correct under any unseen label."""
    exact = outcome.predicted == outcome.labels
    if task != "open-set":
        return exact
    return np.where(outcome.labels < outcome.n_seen, exact, outcome.predicted >= outcome.n_seen)


def side_accuracies(outcome: Outcome, task: Task) -> tuple[float, float]:
    """Of the seen classes, and of the unseen ones."""
    outcome = scored(outcome, task)
    return _class_averaged(outcome, correct_rows(outcome, task))


def objective(outcome: Outcome, task: Task) -> float:
    """What tuning maximises: `H`, `open_f1` or `zsl`."""
    seen, unseen = side_accuracies(outcome, task)
    return unseen if task == "zsl" else harmonic(seen, unseen)


@dataclass(frozen=True)
class Sweep:
    """Rates from 0 to 1 as the novelty threshold falls, from no row called novel to all."""

    seen_rejected: Floats
    unseen_rejected: Floats
    seen_correct: Floats
    unseen_correct: Floats


def sweep(outcome: Outcome) -> Sweep:
    order = np.argsort(-outcome.novelty, kind="stable")
    labels, novelty = outcome.labels[order], outcome.novelty[order]
    is_seen = labels < outcome.n_seen
    weight = 1 / np.bincount(labels)[labels]
    weight /= np.where(is_seen, weight[is_seen].sum(), weight[~is_seen].sum())
    # Rows of equal novelty cross the threshold together.
    ends = np.flatnonzero(np.append(novelty[1:] != novelty[:-1], True))

    def running(hit: Mask) -> Floats:
        return np.append(0.0, np.cumsum(weight * hit)[ends])

    seen_lost = running(outcome.best_seen[order] == labels)
    return Sweep(
        seen_rejected=running(is_seen),
        unseen_rejected=running(~is_seen),
        seen_correct=seen_lost[-1] - seen_lost,
        unseen_correct=running(outcome.best_unseen[order] == labels),
    )


def measure(outcome: Outcome, task: Task) -> dict[str, float]:
    """Every built-in metric of the task. A G-ZSL run gets the open-set ones too."""
    if task == "zsl":
        return {"zsl": objective(outcome, task)}
    out_of_scope, outcome = _out_of_scope_metrics(outcome, task), scored(outcome, task)
    curve = sweep(outcome)
    gzsl = _gzsl_metrics(outcome, curve) if task == "gzsl" else {}
    return gzsl | _open_set_metrics(outcome, curve) | out_of_scope | _domain_shares(outcome)


def _area(heights: Floats, positions: Floats) -> float:
    return 100 * float(np.trapezoid(heights, positions))


def _gzsl_metrics(outcome: Outcome, curve: Sweep) -> dict[str, float]:
    seen, unseen = side_accuracies(outcome, "gzsl")
    return {
        "U": unseen,
        "S": seen,
        "H": harmonic(seen, unseen),
        "zsl": _class_averaged(outcome, outcome.best_unseen == outcome.labels)[1],
        "ausuc": _area(curve.seen_correct, curve.unseen_correct),
    }


def _open_set_metrics(outcome: Outcome, curve: Sweep) -> dict[str, float]:
    correct, is_seen = correct_rows(outcome, "open-set"), outcome.labels < outcome.n_seen
    seen, unseen = _class_averaged(outcome, correct)
    found = curve.unseen_rejected[1:] * len(np.unique(outcome.labels[~is_seen]))
    false_alarms = curve.seen_rejected[1:] * len(np.unique(outcome.labels[is_seen]))
    precision = found / (found + false_alarms)
    # The allowance keeps a rate of exactly 95% from missing by a rounding error.
    at_95 = np.searchsorted(curve.unseen_rejected, 0.95 - 1e-9)
    return {
        "open_seen": seen,
        "open_unseen": unseen,
        "open_f1": harmonic(seen, unseen),
        "open_f1_rows": 100 * harmonic(correct[is_seen].mean(), correct[~is_seen].mean()),
        "auroc": _area(curve.unseen_rejected, curve.seen_rejected),
        "aupr": 100 * float(np.diff(curve.unseen_rejected) @ precision),
        "aupr_rows": _average_precision(outcome.novelty, ~is_seen),
        "fpr95": 100 * float(curve.seen_rejected[at_95]),
        "oscr": _area(curve.seen_correct, curve.unseen_rejected),
    }


def _average_precision(scores: Floats, is_positive: Mask) -> float:
    positive = np.sort(scores[is_positive])
    found = len(positive) - np.searchsorted(positive, positive)
    called = len(scores) - np.searchsorted(np.sort(scores), positive)
    return 100 * float(np.mean(found / called))


def _out_of_scope_metrics(outcome: Outcome, task: Task) -> dict[str, float]:
    """By rows, against those that the task should accept: the seen, and in G-ZSL the unseen too."""
    if outcome.out_of_scope is None or not outcome.out_of_scope.any():
        return {}
    if task == "gzsl" and outcome.misfit is not None:
        scores, in_scope = outcome.misfit, ~outcome.out_of_scope
    else:
        scores, in_scope = outcome.novelty, outcome.labels < outcome.n_seen
    accepted, outside = np.sort(scores[in_scope]), scores[outcome.out_of_scope]
    below = sum(np.searchsorted(accepted, outside, side) for side in ("left", "right")) / 2
    threshold = accepted[-1 - int(_FALSE_REJECTS * len(accepted))]
    return {
        "oos_auroc": 100 * float(np.mean(below)) / len(accepted),
        "oos_recall": 100 * float(np.mean(outside > threshold)),
    }


def _domain_shares(outcome: Outcome) -> dict[str, float]:
    is_seen = outcome.labels < outcome.n_seen
    return {
        f"{side}_to_{domain.name.lower()}": 100 * float((outcome.domain[rows] == domain).mean())
        for side, rows in (("seen", is_seen), ("unseen", ~is_seen))
        for domain in Domain
    }
