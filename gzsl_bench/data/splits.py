"""Cuts a dataset into what is trained on and what is scored, for validation and for the test."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gzsl_bench.data.batch import Batch, rows_digest
from gzsl_bench.data.checks import Floats, Ints, Mask
from gzsl_bench.data.copies import numbered_by_first
from gzsl_bench.data.dataset import NO_CLASS, Dataset
from gzsl_bench.digests import derive_seed, digest
from gzsl_bench.errors import DataError

HOLDOUT_SHARE = 0.2
# With fewer validation classes than this, one fold makes the choice of settings noisy.
_ENOUGH_CLASSES = 20
_FOLDS = 3


@dataclass(frozen=True, eq=False, kw_only=True)
class Split:
    """Training rows, and one shuffled batch of seen and unseen rows.

    Plugins see a class as its position in `classes`: the seen ones first, then the unseen.
    """

    dataset: Dataset
    seed: int
    fold: int | None = None
    """Which validation fold it is, from 1. The final split, which trains on all, has none."""
    train_rows: Ints
    train_groups: Ints
    batch_rows: Ints
    classes: Ints
    n_seen: int

    @property
    def is_final(self) -> bool:
        return self.fold is None

    @property
    def name(self) -> str:
        return "test" if self.is_final else f"validation {self.fold}"

    def _positions(self, rows: Ints) -> Ints:
        # The spare last entry is where `NO_CLASS` points.
        position = np.full(self.classes.max() + 2, len(self.classes))
        position[self.classes] = np.arange(len(self.classes))
        return position[self.dataset.labels[rows]]

    @cached_property
    def train_labels(self) -> Ints:
        return self._positions(self.train_rows)

    @cached_property
    def batch_labels(self) -> Ints:
        """For metrics only. A row of no class has the position after the last class."""
        return self._positions(self.batch_rows)

    @property
    def semantics(self) -> Floats | None:
        """In single precision, like the features."""
        vectors = self.dataset.semantics
        return None if vectors is None else vectors[self.classes].astype(np.float32)

    @cached_property
    def batch(self) -> Batch:
        features, n_classes = self.dataset.features, len(self.classes)
        return Batch(features, self.batch_rows, self.semantics, n_classes, self.batch_labels)

    @cached_property
    def train_digest(self) -> str:
        rows = rows_digest(self.dataset.features, self.train_rows)
        return digest(rows, self.train_labels, self.train_groups, self.dataset.shares_space)


@dataclass(frozen=True)
class Splits:
    """A dataset's splits for one seed, which all pipelines share."""

    validation: list[Split]
    test: Split

    @classmethod
    def of(cls, dataset: Dataset, seed: int) -> Splits:
        return cls(validation_splits(final := final_split(dataset, seed)), final)


def final_split(dataset: Dataset, seed: int) -> Split:
    """All of trainval against the test rows."""
    rng = np.random.default_rng(derive_seed(seed, "test batch"))
    return Split(
        dataset=dataset,
        seed=seed,
        train_rows=dataset.trainval_rows,
        train_groups=dataset.trainval_groups,
        batch_rows=rng.permutation(dataset.test_rows),
        classes=np.concatenate([dataset.seen_classes, dataset.unseen_classes]),
        n_seen=len(dataset.seen_classes),
    )


def validation_splits(final: Split) -> list[Split]:
    """Splits of the final split's training rows alone, in which some seen classes play unseen."""
    rng = np.random.default_rng(derive_seed(final.seed, "validation"))
    folds = _class_folds(final.dataset, rng)
    return [_validation_split(final, fold, played, rng) for fold, played in enumerate(folds, 1)]


def _class_folds(dataset: Dataset, rng: np.random.Generator) -> list[Ints]:
    first = dataset.validation_classes
    if first is None:
        first = rng.permutation(dataset.seen_classes)[: len(dataset.seen_classes) // 3]
    size = len(first)
    if size >= _ENOUGH_CLASSES:
        return [first]
    others = rng.permutation(np.setdiff1d(dataset.seen_classes, first))
    return list(np.resize(np.concatenate([first, others]), (_FOLDS, size)))


def held_out(
    labels: Ints,
    whole_classes: Ints,
    rng: np.random.Generator,
    groups: Ints | None = None,
    share: float = HOLDOUT_SHARE,
) -> Mask:
    """All rows of `whole_classes`, and a share of every other class's that leaves it a row.

    Among those other classes, a group is held out whole or not at all.
    """
    chosen = np.isin(labels, whole_classes)
    rest = np.flatnonzero(~chosen)
    labels = labels[rest]
    first = np.arange(len(rest)) if groups is None else numbered_by_first(groups[rest])
    spanning = np.isin(first, first[labels != labels[first]])
    taken = _held_out_across_classes(labels, first, spanning, rng, share)
    for label in np.unique(labels[~spanning]):
        in_class = labels == label
        members = np.unique(first[in_class & ~spanning])
        stays = not taken[in_class & spanning].all()
        count = min(max(round(share * len(members)), 1), len(members) - (not stays))
        taken[rng.choice(members, count, replace=False)] = True
    chosen[rest] = taken[first]
    return chosen


def _held_out_across_classes(
    labels: Ints, groups: Ints, spanning: Mask, rng: np.random.Generator, share: float
) -> Mask:
    """A share of the groups that span classes, but none that would take a class's last rows."""
    taken = np.zeros(len(labels), bool)
    if not spanning.any():
        return taken
    rows = np.flatnonzero(spanning)
    rows = rows[np.argsort(groups[rows], kind="stable")]
    members = np.split(rows, np.flatnonzero(np.diff(groups[rows])) + 1)
    left, wanted = np.bincount(labels), max(round(share * len(members)), 1)
    for number in rng.permutation(len(members)):
        classes, counts = np.unique(labels[members[number]], return_counts=True)
        if wanted and (left[classes] > counts).all():
            left[classes] -= counts
            taken[members[number]], wanted = True, wanted - 1
    return taken


def _validation_split(final: Split, fold: int, played: Ints, rng: np.random.Generator) -> Split:
    split = holding_out(final, fold, played, rng)
    if split.n_seen < 2 or len(np.unique(split.batch_labels < split.n_seen)) < 2:
        raise DataError(
            f"{final.dataset.name}: too few trainval rows to validate on; it takes two classes to "
            "train, and held-out rows of seen and of unseen classes. Copies, and the rows of one "
            "group, count as one row"
        )
    return split


def holding_out(
    final: Split, fold: int, played: Ints, rng: np.random.Generator, share: float = HOLDOUT_SHARE
) -> Split:
    """The classes `played` become unseen, and a `share` of the others' rows joins their batch."""
    dataset, rows = final.dataset, final.train_rows
    labels = dataset.labels[rows]
    is_played = np.isin(labels, played)
    if dataset.holdout_rows is None:
        in_batch = held_out(labels, played, rng, final.train_groups, share)
        in_training = ~in_batch
    else:
        in_batch = np.isin(rows, dataset.holdout_rows)
        in_training = ~is_played & ~in_batch
        in_batch &= is_played | ~np.isin(final.train_groups, final.train_groups[in_training])
    seen = np.unique(labels[in_training])
    unseen = np.setdiff1d(labels[in_batch], seen)
    return replace(
        final,
        fold=fold,
        train_rows=rows[in_training],
        train_groups=numbered_by_first(final.train_groups[in_training]),
        batch_rows=rng.permutation(rows[in_batch]),
        classes=np.concatenate([seen, unseen]),
        n_seen=len(seen),
    )


def redrawn(dataset: Dataset, number: int, inside_trainval: bool) -> Dataset:
    """The same rows with other unseen classes: a share as large, drawn by `number` alone."""
    rng = np.random.default_rng(derive_seed(number, "unseen classes"))
    shares_sources = dataset.holdout_rows is not None
    if shares_sources and inside_trainval:
        raise DataError(f"{dataset.name}'s rows share sources, so trainval cannot be cut again")
    rows = dataset.trainval_rows
    if not inside_trainval:
        rows = np.union1d(rows, dataset.test_rows)
    if shares_sources:
        # Each row stays on its side, so only the classes that have both sides take part.
        rows = rows[np.isin(dataset.labels[rows], dataset.seen_classes)]
    labels = dataset.labels[rows]
    classes = np.setdiff1d(labels, NO_CLASS)
    share = len(dataset.unseen_classes) / (len(dataset.unseen_classes) + len(dataset.seen_classes))
    unseen = rng.choice(classes, max(round(share * len(classes)), 1), replace=False)
    if shares_sources:
        in_test = np.isin(rows, dataset.test_rows)
    else:
        in_test = held_out(labels, np.append(unseen, NO_CLASS), rng, dataset.groups_of(rows))
    trainval = rows[~in_test & ~np.isin(labels, unseen)]
    holdout = (
        None if dataset.holdout_rows is None else np.intersect1d(dataset.holdout_rows, trainval)
    )
    return replace(
        dataset,
        trainval_rows=trainval,
        test_rows=rows[in_test],
        holdout_rows=holdout,
        validation_classes=None,
        redraw={"of": dataset.fingerprint, "number": number, "inside_trainval": inside_trainval},
    )
