"""Lets candidates share the work of `score`, as `train.shared` does for `fit`."""

from collections.abc import Callable
from hashlib import sha256
from typing import Any

import numpy as np

from gzsl_bench.api import Floats


class LastBatch:
    """One result, kept until other rows come. Candidates get it from `train.shared`."""

    def __init__(self) -> None:
        self.kept: tuple[str, Any] = ("", None)

    def result[T](self, rows: Floats, compute: Callable[[], T]) -> T:
        digest = sha256(np.ascontiguousarray(rows).data).hexdigest()
        kept = self.kept
        if kept[0] != digest:
            kept = self.kept = digest, compute()
        result: T = kept[1]
        return result
