"""One-vs-rest SVMs in the form that suits the data's size, with out-of-fold decision values."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np

from gzsl_bench.api import (
    Floats,
    Ints,
    Mask,
    Positive,
    Reference,
    Scorer,
    SeenScores,
    Size,
    TrainingSet,
    fully_trained,
)
from gzsl_methods.common.geometry import LARGE_CELLS, row_blocks
from gzsl_methods.common.scaling import Scaling, fitted_scaler
from gzsl_methods.svm.kernels import Kernel, KernelSums
from gzsl_methods.svm.linear import LinearProblem
from gzsl_methods.svm.rbf import fit_one_vs_rest

MAX_RBF_ROWS = 32_000
"""A Gram matrix of this many rows takes 4.1 GB."""
_FOLDS = 3
_FULL_SEARCH_ROWS = 12_000
_ENOUGH_HELD_ROWS = 30


@dataclass(frozen=True)
class LinearSums:
    weights: Floats

    def __call__(self, rows: Floats) -> Floats:
        return rows @ self.weights


@dataclass
class OnSvm(Scorer):
    """`held_out_` has the decision values of the training rows `held_rows_`."""

    kernel: Literal["auto", "rbf", "linear"] = "auto"
    """By default RBF up to `MAX_RBF_ROWS` training rows, and linear beyond, on every machine."""
    scaling: Scaling = "l2"
    gamma: Positive = 1.0
    C: Positive = 10.0

    search = {"scaling": ("l2", "centred-l2"), "gamma": (0.5, 1.0, 2.0), "C": (1.0, 10.0)}

    def adapt(self, size: Size) -> Mapping[str, Any]:
        if self.kernel == "rbf" or (self.kernel == "auto" and size.rows <= MAX_RBF_ROWS):
            few_candidates = {"scaling": "centred-l2", "C": 3.0}
            return {"kernel": "rbf"} | (few_candidates if size.rows > _FULL_SEARCH_ROWS else {})
        linear = {"kernel": "linear", "gamma": self.gamma}
        is_large = size.rows * size.classes > LARGE_CELLS
        return linear | ({"scaling": "centred-l2", "C": 1.0} if is_large else {})

    def memory(self, size: Size) -> int:
        if self.kernel == "linear":
            solver = min(20 * size.rows * size.classes, 2 * 10**9)
            return 2 * size.transformed_bytes + solver + 3 * size.rows * size.classes
        return 4 * size.rows * (size.rows + 3 * size.classes) + 3 * size.feature_bytes

    def fit(self, train: TrainingSet) -> Self:
        self.scaler_ = fitted_scaler(train, self.scaling)
        fold, count = train.fold_of_rows(_FOLDS), _FOLDS
        if self.kernel == "linear":
            # Large classes get enough held-out rows from fewer folds.
            count = min(-(-_ENOUGH_HELD_ROWS * _FOLDS * train.n_classes // len(fold)), _FOLDS)
        # The last is for `fully_trained`.
        folds = [*(fold == number for number in range(count)), train.fold_of_rows(9) == 0]
        solve = self._fit_linear if self.kernel == "linear" else self._fit_rbf
        *thirds, self.ninth_ = solve(train, folds)
        self.ninth_rows_ = np.flatnonzero(folds[-1])
        # A class's only group of rows cannot be held out.
        kept = np.flatnonzero(fold < 0)
        in_sample = [self.decisions(train.features[b]) for b in row_blocks(kept, train.n_classes)]
        self.held_rows_ = np.concatenate([*map(np.flatnonzero, folds[:-1]), kept])
        self.held_out_ = np.concatenate([*thirds, *in_sample])
        return self

    def _prepared(self, train: TrainingSet, prepare: Any) -> Any:
        """Kept for the next candidate, but one at a time, because it is large."""
        slot: dict[object, Any] = train.shared("prepared rows", dict)
        if (key := (self.kernel, self.gamma, self.scaling)) not in slot:
            slot.clear()
            slot[key] = prepare(train.transformed(self.scaler_))
        return slot[key]

    def _fit_rbf(self, train: TrainingSet, folds: list[Mask]) -> list[Floats]:
        kernel = self._prepared(train, lambda rows: Kernel(self.gamma, rows))
        weights, self.intercepts_, held_out = fit_one_vs_rest(kernel, train.labels, self.C, folds)
        self.sums_: KernelSums | LinearSums = kernel.sums(weights)
        return held_out

    def _fit_linear(self, train: TrainingSet, folds: list[Mask]) -> list[Floats]:
        problem = self._prepared(train, lambda rows: LinearProblem(rows, train.labels))
        solutions = [problem.solve(self.C, ~held) for held in folds[:-1]]
        solutions.append(problem.solve(self.C, ~folds[-1], start=np.mean(solutions, axis=0)))
        whole = problem.solve(self.C, start=solutions[-1])
        self.sums_, self.intercepts_ = LinearSums(whole[:-1]), whole[-1]
        return [problem.decisions(*pair) for pair in zip(solutions, folds, strict=True)]

    def decisions(self, features: Floats) -> Floats:
        return self.sums_(self.scaler_(features)) + self.intercepts_

    def reference_from(
        self, train: TrainingSet, score: Callable[[Floats, Ints], SeenScores]
    ) -> Reference:
        """With no refit. `score` is given out-of-fold decision values, and their rows."""

        def scored(decisions: Floats, rows: Ints) -> SeenScores:
            blocks = (row_blocks(array, train.n_classes) for array in (decisions, rows))
            return SeenScores.concatenate(list(map(score, *blocks, strict=True)))

        scores = scored(self.held_out_, self.held_rows_)
        _, here, there = np.intersect1d(self.held_rows_, self.ninth_rows_, return_indices=True)
        if len(here):
            ninth = scored(self.ninth_, self.ninth_rows_).novelty[there]
            novelty = fully_trained(scores.novelty, scores.novelty[here], ninth)
            scores = replace(scores, novelty=novelty)
        return Reference(scores, train.labels[self.held_rows_])
