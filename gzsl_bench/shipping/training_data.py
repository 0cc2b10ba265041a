"""What a model is fitted on: a dataset whose test rows come later."""

from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from gzsl_bench.api import Dataset, Floats, Ints
from gzsl_bench.data.arrays import gathered, row_blocks
from gzsl_bench.data.copies import numbered_by_first
from gzsl_bench.errors import DataError


class TrainingData(Dataset):
    """Its seen classes are numbered first. Every further class vector is an unseen class's."""

    @classmethod
    def of(
        cls, features: Floats, labels: Ints, groups: Ints, semantics: Floats | None, **fields: Any
    ) -> Self:
        """`groups` already joins the copies, so that every later refit draws the same splits."""
        return cls(
            name="the training set",
            features=features,
            labels=labels,
            groups=groups,
            semantics=_with_an_unseen_class(semantics, int(labels.max()) + 1),
            trainval_rows=np.arange(len(labels)),
            test_rows=np.empty(0, np.int64),
            **fields,
        )

    @classmethod
    def from_dataset(cls, dataset: Dataset, classes: Ints, with_semantics: bool) -> Self:
        """The trainval rows, for `classes`: the dataset's seen ones in order, then any others."""
        rows, seen = dataset.trainval_rows, dataset.seen_classes
        played, held, vectors = dataset.validation_classes, dataset.holdout_rows, dataset.semantics
        return cls.of(
            gathered((len(rows), dataset.features.shape[1]), row_blocks(dataset.features, rows)),
            np.searchsorted(seen, dataset.labels[rows]),
            dataset.trainval_groups,
            vectors[classes] if with_semantics and vectors is not None else None,
            validation_classes=None if played is None else np.searchsorted(seen, played),
            holdout_rows=None if held is None else np.searchsorted(rows, held),
            shared_space=dataset.shared_space,
            encoder=dataset.encoder,
            feature_names=dataset.feature_names,
        )

    def with_vectors(self, n_kept: int, vectors: Floats) -> Self:
        assert self.semantics is not None
        if vectors.shape[1] != self.semantics.shape[1]:
            widths = f"{vectors.shape[1]} numbers, not {self.semantics.shape[1]}"
            raise DataError(f"the new class vectors have {widths}")
        return replace(self, semantics=np.vstack([self.semantics[:n_kept], vectors]))

    def _check_split(self) -> None:
        if len(self.seen_classes) < 2:
            raise DataError("it takes rows of two classes to fit a model, but there is 1 class")

    @cached_property
    def unseen_classes(self) -> Ints:
        n_classes = 0 if self.semantics is None else len(self.semantics)
        return np.arange(len(self.seen_classes), n_classes)

    def groups_of(self, rows: Ints) -> Ints:
        assert self.groups is not None
        return numbered_by_first(self.groups[rows])


def _with_an_unseen_class(semantics: Floats | None, n_seen: int) -> Floats | None:
    """Methods count on one. Until the user adds it, the mean stands in, and labels no row."""
    if semantics is None or len(semantics) > n_seen:
        return semantics
    return np.vstack([semantics, semantics.mean(axis=0)])
