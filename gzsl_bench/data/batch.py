"""Rows to label, and the classes to choose among."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from gzsl_bench.data.arrays import row_blocks
from gzsl_bench.data.checks import Floats, Ints
from gzsl_bench.digests import digest


@dataclass(frozen=True, eq=False)
class Batch:
    """Some `rows` of `features`. A method gets copies of them, and never the rest."""

    features: Floats
    rows: Ints
    semantics: Floats | None
    """The seen classes' vectors, then the unseen ones'."""
    n_classes: int
    labels: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    """For metrics only, where they are known. A row of no class has `n_classes`."""

    def blocks(self, whole: bool) -> Iterator[Floats]:
        yield from [self.features[self.rows]] if whole else row_blocks(self.features, self.rows)

    def vectors(self) -> Floats:
        assert self.semantics is not None
        return self.semantics.copy()

    @cached_property
    def digest(self) -> str:
        return rows_digest(self.features, self.rows)


def rows_digest(features: Floats, rows: Ints) -> str:
    blocks = np.array_split(rows, len(rows) // 1024 + 1)
    return digest([digest(features[block]) for block in blocks])
