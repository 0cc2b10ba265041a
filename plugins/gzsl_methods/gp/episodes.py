"""Rehearsals of the test inside the training set: rows are held out, and classes play unseen."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle
from typing import Self

import numpy as np

from gzsl_bench.api import Floats, Ints, Mask, TrainingSet
from gzsl_methods.common.geometry import class_means, row_blocks

FEWEST_CLASSES = 6
"""With fewer, an episode says more about the classes at hand than about new ones."""
_CLASS_FOLDS = 4
_ROW_FOLDS = 8
_QUERIES_A_SIDE = 400
_FEW_ROWS = 2000
_WIDE, _ENOUGH_PLAYED = 3000, 50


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
        covariance = weighted.T @ weighted
        np.subtract(self.moment, covariance, out=covariance)
        covariance /= np.float32(len(self.labels))
        return covariance


@dataclass(frozen=True)
class Episode:
    """What is left to fit on, and the held-out queries."""

    sample: Sample
    classes: Ints
    """The training classes, reordered so that those which play unseen come last."""
    queries: Ints
    """Positions among the training rows."""
    labels: Ints
    """The queries' positions in `classes`."""

    @property
    def n_seen(self) -> int:
        return len(self.sample.means)

    @property
    def weights(self) -> Floats:
        """Both sides weigh the same, and so do the classes of a side."""
        weights, is_seen = 1 / np.bincount(self.labels)[self.labels], self.labels < self.n_seen
        return weights / np.where(is_seen, weights[is_seen].sum(), weights[~is_seen].sum())


def episodes(whole: Sample, train: TrainingSet) -> Iterator[Episode]:
    """Each class plays unseen once, or thrice if rows are few. If classes are few, none does."""
    folds = query_folds(train, _ROW_FOLDS)
    if train.n_classes < FEWEST_CLASSES:
        yield from (holdout(whole, train, fold) for fold in folds)
        return
    rng = np.random.default_rng(train.seed)
    rounds = 3 if len(train.labels) < _FEW_ROWS else 1
    draws = [rng.permutation(train.n_classes) % _CLASS_FOLDS for _ in range(rounds)]
    casts = [draw == number for draw in draws for number in range(_CLASS_FOLDS)]
    if len(whole.moment) > _WIDE:
        # An episode's cost grows with the cube of the width, and its worth does not.
        casts = casts[: max(-(-_ENOUGH_PLAYED * _CLASS_FOLDS // train.n_classes), 2)]
    for plays, fold in zip(casts, cycle(folds)):
        is_played = plays[train.labels]
        seen, unseen = fold[~is_played[fold]], rng.permutation(np.flatnonzero(is_played))
        if len(seen):
            queries = np.concatenate([seen[:_QUERIES_A_SIDE], unseen[:_QUERIES_A_SIDE]])
            is_gone = is_played | _with_copies(train, seen[:_QUERIES_A_SIDE])
            yield _episode(whole, train, is_gone, queries)


def query_folds(train: TrainingSet, count: int) -> list[Ints]:
    """The rows of each fold, shuffled. Every class has rows outside any one of them."""
    fold, rng = train.fold_of_rows(count), np.random.default_rng(train.seed)
    return [rng.permutation(np.flatnonzero(fold == n)) for n in np.unique(fold[fold >= 0])]


def holdout(whole: Sample, train: TrainingSet, fold: Ints, also: Ints | None = None) -> Episode:
    """An episode in which every class stays seen. It lacks as much of the fold `also`, too."""
    queries = fold[:_QUERIES_A_SIDE]
    is_gone = _with_copies(train, queries)
    if also is not None:
        more = is_gone | _with_copies(train, also[:_QUERIES_A_SIDE])
        is_gone |= more & np.isin(train.labels, train.labels[~more])
    return _episode(whole, train, is_gone, queries)


def _with_copies(train: TrainingSet, rows: Ints) -> Mask:
    """A query's copies must go with it, or it would look far more familiar than a test row."""
    return np.isin(train.groups, train.groups[rows])


def _episode(whole: Sample, train: TrainingSet, is_gone: Mask, queries: Ints) -> Episode:
    """Means and moments are updated for the rows left out, not recomputed."""
    members = np.flatnonzero(~is_gone)
    counts = np.bincount(train.labels[members], minlength=train.n_classes)
    classes, is_seen = np.argsort(counts == 0, kind="stable"), counts > 0
    moment = whole.moment.copy()
    for block in row_blocks(np.flatnonzero(is_gone), len(moment) // 4 + 1):
        removed = whole.rows[block]
        moment -= removed.T @ removed
    sums = whole.means * np.bincount(train.labels)[:, None].astype(np.float32)
    for row in np.flatnonzero(is_gone & is_seen[train.labels]):
        sums[train.labels[row]] -= whole.rows[row]
    means = np.divide(sums[is_seen], counts[is_seen, None], dtype=np.float32)
    positions = np.argsort(classes)[train.labels]
    sample = Sample(whole.rows, members, positions[members], means, moment)
    return Episode(sample, classes, queries, positions[queries])


def spread_over_classes(labels: Ints, seed: int) -> tuple[Ints, Ints]:
    """All positions in a seeded order that takes the classes in turn, and each one's turn."""
    order = np.random.default_rng(seed).permutation(len(labels))
    by_class = np.argsort(labels[order], kind="stable")
    ranked, turns = labels[order[by_class]], np.empty_like(order)
    turns[by_class] = np.arange(len(order)) - np.searchsorted(ranked, ranked)
    by_turn = np.argsort(turns, kind="stable")
    return order[by_turn], turns[by_turn]
