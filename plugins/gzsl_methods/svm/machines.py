"""One-vs-rest SVMs in the form that suits the data's size, with out-of-fold decision values."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np

from gzsl_bench.api import Floats, Ints, Positive, Scorer, Size, TrainingSet
from gzsl_methods.common.geometry import LARGE_CELLS, row_blocks
from gzsl_methods.common.scaling import Scaling, fitted_scaler
from gzsl_methods.svm.kernels import Kernel, KernelSums
from gzsl_methods.svm.linear import LinearProblem
from gzsl_methods.svm.rbf import FOLDS, fit_one_vs_rest

MAX_RBF_ROWS = 32_000
"""A Gram matrix of this many rows takes 4.1 GB."""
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
        if self.kernel == "linear":
            self._fit_linear(train)
            return self
        kernel = self._prepared(train, lambda rows: Kernel(self.gamma, rows))
        weights, self.intercepts_, self.held_out_ = fit_one_vs_rest(kernel, train, self.C)
        self.sums_: KernelSums | LinearSums = kernel.sums(weights)
        self.held_rows_ = np.arange(len(train.labels))
        self.support_counts_ = (weights > 0).sum(axis=0), (weights < 0).sum(axis=0)
        return self

    def _prepared(self, train: TrainingSet, prepare: Any) -> Any:
        """Kept for the next candidate, but one at a time, because it is large."""
        slot: dict[object, Any] = train.shared("prepared rows", dict)
        if (key := (self.kernel, self.gamma, self.scaling)) not in slot:
            slot.clear()
            slot[key] = prepare(train.transformed(self.scaler_))
        return slot[key]

    def _fit_linear(self, train: TrainingSet) -> None:
        problem = self._prepared(train, lambda rows: LinearProblem(rows, train.labels))
        fold = train.fold_of_rows(FOLDS)
        # Large classes get enough held-out rows from fewer folds.
        count = min(-(-_ENOUGH_HELD_ROWS * FOLDS * train.n_classes // len(fold)), FOLDS)
        held: list[Ints] = [np.flatnonzero(fold == number) for number in range(count)]
        solutions = [problem.solve(self.C, fold != number) for number in range(count)]
        whole = problem.solve(self.C, start=np.mean(solutions, axis=0))
        self.sums_, self.intercepts_ = LinearSums(whole[:-1]), whole[-1]
        # A class's only group of rows cannot be held out.
        pairs = zip([*held, np.flatnonzero(fold < 0)], [*solutions, whole], strict=True)
        self.held_rows_ = np.concatenate([*held, np.flatnonzero(fold < 0)])
        self.held_out_ = np.concatenate(
            [
                problem.rows[block] @ solution[:-1] + solution[-1]
                for rows, solution in pairs
                for block in row_blocks(rows, len(solution))
            ]
        )
        is_own = train.labels[self.held_rows_, None] == np.arange(train.n_classes)
        inside = np.where(is_own, self.held_out_ < 1, self.held_out_ > -1)
        self.support_counts_ = (inside & is_own).sum(axis=0), (inside & ~is_own).sum(axis=0)

    def decisions(self, features: Floats) -> Floats:
        return self.sums_(self.scaler_(features)) + self.intercepts_
