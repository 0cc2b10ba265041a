"""A checked dataset: features, labels, class semantics and a split."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from gzsl_bench.data import checks
from gzsl_bench.data.checks import Floats, Ints
from gzsl_bench.data.copies import numbered_by_first, source_groups
from gzsl_bench.digests import digest
from gzsl_bench.errors import DataError

NO_CLASS = -1
"""The label of a test row that belongs to no class, seen or unseen."""


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Dataset:
    """Rows of features with their labels, divided into training and test rows.

    Rows and classes count from 0. The unseen classes are the test classes that have no row in
    `trainval_rows`. A dataset is frozen; `dataclasses.replace` makes a changed copy.

    Example:
        Dataset(name="mine", features=X, labels=y, semantics=vectors,
                trainval_rows=train, test_rows=test)
    """

    name: str
    features: Floats
    labels: Ints
    """A test row that is out of scope has `NO_CLASS`."""
    trainval_rows: Ints
    test_rows: Ints
    semantics: Floats | None = None
    """One vector a class. The open-set task can do without."""
    groups: Ints | None = None
    """Each row's source, such as its subject. No split that the harness draws parts a group."""
    shared_space: bool | None = None
    """Whether rows and class vectors can be compared directly. By default, if equally wide."""
    validation_classes: Ints | None = None
    """The seen classes that play unseen in validation. By default, a seeded third."""
    holdout_rows: Ints | None = None
    """If given, validation scores only these rows and trains only on the others."""
    features_name: str = "custom"
    semantics_name: str = "custom"
    validation_source: str = "given"
    note: str = ""
    """A caveat, printed under the dataset's tables."""
    class_names: list[str] | None = None
    feature_names: list[str] | None = None
    """The columns' names, by which a saved model finds them in new tables."""
    encoder: dict[str, Any] | None = None
    """How raw items became the rows, so that a saved model can encode new ones."""
    identity: dict[str, str] | None = None
    """Set by `identified_as`."""
    redraw: dict[str, Any] | None = None
    """Which re-draw of another dataset's unseen classes this is, if it is one."""

    def __post_init__(self) -> None:
        self._keep("features", checks.finite_matrix(self.features, "features", np.float32))
        n_rows = n_classes = len(self.features)
        if self.semantics is not None:
            self._keep("semantics", checks.finite_matrix(self.semantics, "semantics", np.float64))
            n_classes = len(self.semantics)
        self._keep("labels", checks.labels(self.labels, n_classes, NO_CLASS))
        if len(self.labels) != n_rows:
            raise DataError(f"there are {len(self.labels)} labels for {n_rows} rows of features")
        if self.groups is not None:
            self._keep("groups", checks.groups(self.groups, n_rows))
        if self.class_names is not None and len(self.class_names) <= self.labels.max():
            raise DataError(f"there are only {len(self.class_names)} class names")
        if self.shared_space and self.semantics is not None and not self._equally_wide:
            raise DataError(
                f"rows of {self.features.shape[1]} numbers and class vectors of "
                f"{self.semantics.shape[1]} cannot share a space"
            )
        self._keep_rows("trainval_rows")
        if NO_CLASS in self.seen_classes:
            raise DataError(f"only test rows may have the label {NO_CLASS}, which means no class")
        self._check_split()
        self._check_validation(n_classes)

    def __repr__(self) -> str:
        rows, width = self.features.shape
        classes = f"{len(self.seen_classes)} seen and {len(self.unseen_classes)} unseen classes"
        return f"<Dataset {self.name}: {rows:,} rows of {width:,} features, {classes}>"

    def _keep(self, name: str, array: NDArray[Any]) -> None:
        view = array.view()
        view.flags.writeable = False
        object.__setattr__(self, name, view)

    def _keep_rows(self, name: str) -> None:
        # Sorted, because the order in which a file lists its test rows reveals their domain.
        self._keep(name, np.sort(checks.distinct_rows(getattr(self, name), name, len(self.labels))))

    def _check_split(self) -> None:
        if len(self.seen_classes) < 3:
            raise DataError("validation needs at least 3 seen classes")
        self._keep_rows("test_rows")
        checks.require_disjoint(
            self.trainval_rows, self.test_rows, "trainval_rows and test_rows", "rows"
        )
        if not 0 < np.isin(self.labels[self.test_rows], self.seen_classes).mean() < 1:
            raise DataError("the test rows must include both seen and unseen classes")

    def _check_validation(self, n_classes: int) -> None:
        if self.holdout_rows is not None:
            self._keep_rows("holdout_rows")
            if not np.isin(self.holdout_rows, self.trainval_rows).all():
                raise DataError("holdout_rows must all be trainval rows")
        if self.validation_classes is None:
            object.__setattr__(self, "validation_source", "seeded")
            return
        played = np.unique(checks.indices(self.validation_classes, "validation_classes", n_classes))
        self._keep("validation_classes", played)
        if not np.isin(played, self.seen_classes).all():
            raise DataError("the validation classes must all be seen classes")
        if len(self.seen_classes) - len(played) < 2:
            raise DataError("the validation classes must leave at least 2 classes to train on")

    @cached_property
    def seen_classes(self) -> Ints:
        return np.unique(self.labels[self.trainval_rows])

    @cached_property
    def unseen_classes(self) -> Ints:
        return np.setdiff1d(self.labels[self.test_rows], np.append(self.seen_classes, NO_CLASS))

    @property
    def _equally_wide(self) -> bool:
        return self.semantics is not None and self.semantics.shape[1] == self.features.shape[1]

    @property
    def shares_space(self) -> bool:
        return self._equally_wide and self.shared_space is not False

    @cached_property
    def digest(self) -> str:
        """Of the bytes that results depend on."""
        # Left out when unset, so that data without them has the digest that format 1 gave it.
        optional = [part for part in (self.groups, self.shared_space) if part is not None]
        split = self.trainval_rows, self.test_rows, self.validation_classes, self.holdout_rows
        return digest(self.features, self.labels, self.semantics, *split, *optional)

    @property
    def fingerprint(self) -> str:
        """Results are comparable only if this is equal."""
        if self.identity and self.identity["digest"] == self.digest:
            return self.identity["fingerprint"]
        return self.digest

    def identified_as(self, fingerprint: str) -> Self:
        """A copy with a fingerprint that rounding does not move. Any change to it drops that."""
        return replace(self, identity={"fingerprint": fingerprint, "digest": self.digest})

    def groups_of(self, rows: Ints) -> Ints:
        """The named groups and the copies among these rows, numbered by their first member."""
        named = None if self.groups is None else self.groups[rows]
        if self.identity and self.fingerprint != self.digest:
            # Every build of one identity must get the same splits, however its rows were rounded.
            return np.arange(len(rows)) if named is None else numbered_by_first(named)
        return source_groups(self.features, self.labels[rows], named, rows)

    @cached_property
    def trainval_groups(self) -> Ints:
        return self.groups_of(self.trainval_rows)

    @cached_property
    def duplicate_test_rows(self) -> int:
        """How many test rows have exactly the features of a trainval row."""
        checksum = self.features.view(np.uint32).sum(axis=1, dtype=np.uint64)
        train, test = self.trainval_rows, self.test_rows
        suspects = test[np.isin(checksum[test], checksum[train])]
        sources = train[np.isin(checksum[train], checksum[suspects])]
        known = {self.features[row].tobytes() for row in sources}
        return sum(self.features[row].tobytes() in known for row in suspects)

    @cached_property
    def crossing_test_rows(self) -> int:
        """How many seen test rows share a group with a trainval row, or nearly copy one."""
        tested = self.test_rows[np.isin(self.labels[self.test_rows], self.seen_classes)]
        groups = self.groups_of(np.append(self.trainval_rows, tested))
        return int(np.count_nonzero(groups[len(self.trainval_rows) :] < len(self.trainval_rows)))
