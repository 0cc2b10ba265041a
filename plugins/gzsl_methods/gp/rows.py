"""Prepared training rows, and the episodes in which some of their classes play unseen."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from gzsl_bench.api import Floats, Ints, TrainingSet
from gzsl_methods.common.geometry import class_means, row_blocks, squared_norms

EPISODES = 4
_ROW_FOLDS = 8
_QUERIES_A_SIDE = 400


@dataclass(frozen=True)
class Preparation:
    """Square roots of non-negative features; then centring and unit length."""

    roots: bool
    centre: Floats

    @classmethod
    def fit(cls, features: Floats, roots: bool = True) -> Self:
        roots = roots and bool(features.min() >= 0)
        blocks = row_blocks(features, features.shape[1])
        sums = [(np.sqrt(b) if roots else b).sum(axis=0, dtype=np.float64) for b in blocks]
        return cls(roots, (np.sum(sums, axis=0) / len(features)).astype(features.dtype))

    def __call__(self, features: Floats) -> Floats:
        if self.roots:
            rows = np.abs(features)
            np.copysign(np.sqrt(rows, out=rows), features, out=rows)
            rows -= self.centre
        else:
            rows = features - self.centre
        rows /= np.maximum(np.sqrt(squared_norms(rows)), 1e-12)[:, None]
        return rows


@dataclass(frozen=True)
class Sample:
    """Some of the prepared `rows`, with what the model needs of them."""

    rows: Floats
    members: Ints
    labels: Ints
    """Of the members."""
    means: Floats
    moment: Floats

    @classmethod
    def of(cls, rows: Floats, labels: Ints) -> Self:
        return cls(rows, np.arange(len(rows)), labels, class_means(rows, labels), rows.T @ rows)

    def within_class_covariance(self) -> Floats:
        weighted = self.means * np.sqrt(np.bincount(self.labels), dtype=np.float32)[:, None]
        return (self.moment - weighted.T @ weighted) / np.float32(len(self.labels))


@dataclass(frozen=True)
class Episode:
    """A rehearsal of the test, inside the training set."""

    sample: Sample
    classes: Ints
    """The training classes, reordered so that those which play unseen come last."""
    queries: Floats
    labels: Ints
    """The queries' positions in `classes`."""

    @property
    def weights(self) -> Floats:
        """Both sides weigh the same, and so do the classes of a side."""
        weights, is_seen = 1 / np.bincount(self.labels)[self.labels], self.is_seen
        return weights / np.where(is_seen, weights[is_seen].sum(), weights[~is_seen].sum())

    @property
    def is_seen(self) -> np.ndarray:
        return self.labels < len(self.sample.means)


def episodes(whole: Sample, train: TrainingSet) -> Iterator[Episode]:
    """Each class plays unseen once. Moments are updated for the rows left out, not recomputed."""
    if train.n_classes < 3:
        return
    rng = np.random.default_rng(train.seed)
    class_fold = rng.permutation(train.n_classes) % EPISODES
    row_fold, counts = train.fold_of_rows(_ROW_FOLDS), np.bincount(train.labels)
    for number in np.unique(class_fold):
        plays = class_fold == number
        classes = np.argsort(plays, kind="stable")
        position, seen = np.argsort(classes), classes[: np.count_nonzero(~plays)]
        unseen_rows = rng.permutation(np.flatnonzero(plays[train.labels]))
        held = np.flatnonzero(~plays[train.labels] & (row_fold == number))
        held = rng.permutation(held)[:_QUERIES_A_SIDE]
        if not len(held):
            continue
        gone = np.concatenate([held, unseen_rows])
        members, moment = np.setdiff1d(whole.members, gone), whole.moment.copy()
        for removed in (whole.rows[block] for block in row_blocks(gone, len(moment) // 4 + 1)):
            moment -= removed.T @ removed
        sums: Floats = whole.means * counts[:, None].astype(np.float32)
        sums -= (train.labels[held] == np.arange(len(sums))[:, None]) @ whole.rows[held]
        labels = position[train.labels[members]]
        means = np.divide(sums[seen], np.bincount(labels)[:, None], dtype=np.float32)
        sample = Sample(whole.rows, members, labels, means, moment)
        queries = gone[: len(held) + _QUERIES_A_SIDE]
        yield Episode(sample, classes, whole.rows[queries], position[train.labels[queries]])
