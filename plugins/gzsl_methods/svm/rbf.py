"""One-vs-rest SVMs that share a kernel matrix.

Few rows are support vectors of any one class. So libsvm solves a small working set, the optimality
conditions are checked on all rows, and the violators join the set until there are none: the result
is the full problem's solution.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from gzsl_bench.api import Declined, Floats, Ints, Mask
from gzsl_methods.svm.kernels import Kernel

MAX_WORKING_ROWS = 12_000
_TOLERANCE = 1e-3
"""libsvm's default. Decision values are then right to about half of it."""
_FOLD_TOLERANCE = 2e-2
"""Out-of-fold values only feed tails and quantiles, whose sampling error is far larger."""
_SPARE_ROWS = 96
_MAX_FIRST_ROWS = 600
_MAX_LEAP_ROWS = 950
_CACHE_MB = 600
_ROUNDS_WITH_PRUNING = 6


def for_each_class[T](solve: Callable[[int], T], n_classes: int) -> list[T]:
    """On as many threads as BLAS uses, since libsvm releases the interpreter lock."""
    from threadpoolctl import threadpool_info, threadpool_limits

    threads = max((pool["num_threads"] for pool in threadpool_info()), default=1)
    with threadpool_limits(1), ThreadPoolExecutor(threads) as pool:
        return list(pool.map(solve, range(n_classes)))


def fit_one_vs_rest(
    kernel: Kernel, labels: Ints, cost: float, folds: Sequence[Mask]
) -> tuple[Floats, Floats, list[Floats]]:
    """Dual weights, intercepts, and each fold's decision values from machines without it.

    Each has a column for each class.
    """
    n_rows, n_classes = len(labels), int(labels.max()) + 1
    weights = np.zeros((n_classes, n_rows), np.float32)
    held_out = [np.empty((n_classes, held.sum()), np.float32) for held in folds]

    def fit_class(label: int) -> float:
        signs = np.where(labels == label, 1, -1)
        members = np.flatnonzero(signs > 0)
        # The first guess at the hard rows: negatives like the class, and positives unlike it.
        likeness = kernel.expansion(members, np.ones(len(members)))
        guess = signs * (likeness - np.median(likeness[members]))
        problem = _Problem(kernel, cost, signs, np.ones(n_rows, bool), _TOLERANCE)
        spare = min(len(members), _MAX_FIRST_ROWS)
        support, dual, intercept, values = problem.solve(members[:0], guess, spare)
        weights[label, support] = dual
        for held, decisions in zip(folds, held_out, strict=True):
            # About as many rows join the support as leave it with the fold.
            gone = held[support]
            guess = signs * (values - kernel.expansion(support[gone], dual[gone]))
            without = replace(problem, allowed=~held, tolerance=_FOLD_TOLERANCE)
            *_, without_fold = without.solve(support[~gone], guess, int(gone.sum()) * 4 // 5)
            decisions[label] = without_fold[held]
        return intercept

    intercepts = np.array(for_each_class(fit_class, n_classes), np.float32)
    return weights.T, intercepts, [decisions.T for decisions in held_out]


@dataclass(frozen=True)
class _Problem:
    """One class against the rest, among the `allowed` rows."""

    kernel: Kernel
    cost: float
    signs: Ints
    allowed: Mask
    tolerance: float

    def solve(self, kept: Ints, margins: Floats, spare: int) -> tuple[Ints, Floats, float, Floats]:
        """The support, its weights, the intercept and all rows' decision values.

        Starts from the rows `kept`, and each side's `spare` with the lowest guessed `margins`.
        """
        kernel, signs, allowed, rounds = self.kernel, self.signs, self.allowed, 0
        while True:
            working = _working_set(signs, allowed, kept, margins, max(spare, _SPARE_ROWS))
            if len(working) > MAX_WORKING_ROWS:
                raise Declined(f"one class's SVM needs more than {MAX_WORKING_ROWS:,} working rows")
            positions, dual, intercept = _libsvm(
                kernel.among(working), signs[working], self.cost, self.tolerance
            )
            support = working[positions]
            values = kernel.expansion(support, dual) + intercept
            margins = signs * values
            violating = allowed & (margins < 1 - self.tolerance)
            violating[working] = False
            if not violating.any():
                return support, dual, intercept, values
            rounds += 1
            # Room for the violators and for a few rows that they will push inside the margin.
            # A small set may leap, which saves rounds. A large one costs too much to overshoot.
            most = max(min(len(support) * 3, _MAX_LEAP_ROWS), len(support) * 3 // 4)
            spare = min(int(violating.sum()) + len(support) // 10, most)
            # After a few rounds the set only grows, which rules out cycling.
            kept = support if rounds < _ROUNDS_WITH_PRUNING else working


def _libsvm(gram: Floats, signs: Ints, cost: float, tolerance: float) -> tuple[Ints, Floats, float]:
    """The support, its weights and the intercept, for one kernel matrix."""
    from sklearn import svm

    targets = (signs > 0).astype(np.float64)
    options = {"C": cost, "tol": tolerance, "shrinking": False, "cache_size": _CACHE_MB}
    try:
        # scikit-learn's private binding: at this size, `SVC.fit` spends most of its time on checks.
        svm._libsvm.set_verbosity_wrap(0)
        fitted = svm._libsvm.fit(gram, targets, kernel="precomputed", **options)
        support, _, _, dual, intercept, *_ = fitted
        # libsvm's positive side is the lower label.
        return support, -dual[0], -float(intercept[0])
    except AttributeError, TypeError, ValueError:
        machine = svm.SVC(kernel="precomputed", **options).fit(gram, targets)
        return machine.support_, machine.dual_coef_[0], float(machine.intercept_[0])


def _working_set(signs: Ints, allowed: Mask, kept: Ints, margins: Floats, spare: int) -> Ints:
    """The rows `kept`, and each side's `spare` others with the lowest margins."""
    free = allowed.copy()
    free[kept] = False
    chosen = [kept]
    for sign in (1, -1):
        rows = np.flatnonzero(free & (signs == sign))
        if len(rows) > spare:
            rows = rows[np.argpartition(margins[rows], spare)[:spare]]
        chosen.append(rows)
    return np.sort(np.concatenate(chosen))
