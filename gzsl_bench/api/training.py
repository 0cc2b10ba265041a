"""What a method learns from."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from gzsl_bench.api.sharing import Sharing, share_through
from gzsl_bench.data.arrays import MAPPED_FROM_BYTES, gathered, row_blocks
from gzsl_bench.data.checks import Floats, Ints, Mask
from gzsl_bench.data.copies import numbered_by_first


@dataclass(frozen=True)
class Size:
    """The size of a run's largest training set."""

    rows: int
    features: int
    classes: int
    memory: int
    """The bytes that the run may use. `adapt` is told no limit: results ignore the machine."""
    maps_count: bool = False
    """Mapped files count as memory, as they do under `ulimit -v`."""

    @property
    def feature_bytes(self) -> int:
        return 4 * self.rows * self.features

    @property
    def transformed_bytes(self) -> int:
        """The memory that one result of `TrainingSet.transformed` can take."""
        return self.feature_bytes if self.maps_count else min(self.feature_bytes, MAPPED_FROM_BYTES)


@dataclass(frozen=True, eq=False, kw_only=True)
class TrainingSet(Sharing):
    """What `fit` is given. The arrays are read-only, and every class has a row."""

    features: Floats
    labels: Ints
    semantics: Floats = field(default_factory=lambda: np.empty((0, 0)))
    """The training classes' vectors. Empty for a scorer that does not declare `uses_semantics`."""
    unseen_semantics: Floats = field(default_factory=lambda: np.empty((0, 0)))
    """Empty unless the embedder declares `uses_unseen_semantics`."""
    groups: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    """Equal for rows that share a source, such as copies. Hold out a group whole or not at all."""
    shared_space: bool = False
    """Whether rows and class vectors can be compared directly, as an image-text model's can."""
    seed: int = 0
    device: str = "cpu"
    workspace: Path | None = None
    """A folder for checkpoints, private to this method, training set, seed and device."""
    scratch: Path | None = None
    """Where large copies of the rows are mapped from; by default the temporary folder."""
    progress: Callable[[float], None] = field(default=lambda share: None)
    """A long fit reports the share of it that is done."""

    def __post_init__(self) -> None:
        if not len(self.groups):
            object.__setattr__(self, "groups", np.arange(len(self.labels)))

    @property
    def n_classes(self) -> int:
        return int(self.labels.max()) + 1

    def transformed(self, function: Callable[[Floats], Floats]) -> Floats:
        """`function` of the features, block by block. A large result is mapped and read-only."""
        shape = len(self.features), function(self.features[:1]).shape[1]
        return gathered(shape, map(function, row_blocks(self.features)), self.scratch)

    def resumed[T](self, key: Hashable, start: Callable[[], Iterator[T]], steps: int) -> T:
        """What a training run yields at its step number `steps`, counted from 1.

        `start()` begins the run. Candidates with the same `key` share it, so one with more steps
        goes on where the last stopped. Search the steps last, and in rising order.
        """
        progress: dict[str, Any] = self.shared(("resumed", key), dict)
        if progress.get("done", steps + 1) > steps:
            progress.update(run=start(), done=0)
        while progress["done"] < steps:
            progress.update(last=next(progress["run"]), done=progress["done"] + 1)
        return progress["last"]

    def fold_of_rows(self, folds: int) -> Ints:
        """A seeded, stratified fold for each row, the same for the rows of a group.

        Rows that a class cannot do without get -1, and are never held out.
        """
        first = numbered_by_first(self.groups)
        leaders = np.unique(first)
        order = leaders[np.random.default_rng(self.seed).permutation(len(leaders))]
        order = order[np.argsort(self.labels[order], kind="stable")]
        fold = np.empty_like(first)
        fold[order] = np.arange(len(order)) % folds
        fold = fold[first]
        class_folds = np.unique(self.labels * folds + fold) // folds
        in_one_fold = np.bincount(class_folds)[self.labels] == 1
        return np.where(np.isin(first, first[in_one_fold]), -1, fold)

    def cross_fit(self, folds: int) -> Iterator[tuple[Self, Mask]]:
        """For each fold, the training set without it, and which rows it holds."""
        fold = self.fold_of_rows(folds)
        for number in np.unique(fold[fold >= 0]):
            held = fold == number
            rows = np.flatnonzero(~held)
            shape = len(rows), self.features.shape[1]
            features = gathered(shape, row_blocks(self.features, rows), self.scratch)
            labels, groups = self.labels[rows], self.groups[rows]
            rest = replace(self, features=features, labels=labels, groups=groups, workspace=None)
            # A fold's shared results outlive its copy of the rows.
            share_through(rest, self.shared(("fold", folds, number), dict))
            yield rest, held
