"""Joins scores that were computed elsewhere to a split's batch."""

from collections.abc import Sequence
from functools import cache
from typing import Any, Literal

import numpy as np

from gzsl_bench.api import Floats, ScoreTable
from gzsl_bench.data import checks
from gzsl_bench.data.batch import Batch
from gzsl_bench.data.splits import Split
from gzsl_bench.digests import digest
from gzsl_bench.errors import DataError, Declined
from gzsl_bench.fitting import guards
from gzsl_bench.fitting.context import Arrays
from gzsl_bench.fitting.pipeline import Part, Settings


def score_table(part: Part[Any], stage: Literal["validation", "test"]) -> ScoreTable | None:
    with guards.blame(part):
        return part.method(**part.base_settings).table(stage)


class OutsideStage:
    """Stands in for an embedder's stage. It is keyed by the scores, not by their file's name."""

    device = "cpu"

    def __init__(self, part: Part[Any], split: Split) -> None:
        self._part, self._split = part, split
        self._scores = cache(self._joined)

    def key(self, settings: Settings, batch: Batch) -> str:
        return digest(self._scores(batch))

    def prepare(self, candidates: Sequence[Settings]) -> None:
        """Nothing is fitted."""

    def outputs(self, settings: Settings, batch: Batch) -> Arrays:
        return {"scores": self._scores(batch), "seconds": np.array(0.0)}

    def _joined(self, batch: Batch) -> Floats:
        split, dataset = self._split, self._split.dataset
        table = score_table(self._part, "test" if split.is_final else "validation")
        if table is None:
            raise Declined(f"'{self._part.method.name}' was given no {split.name} scores")
        rows = checks.distinct_rows(table.rows, f"{table.source}: 'rows'", len(dataset.labels))
        scores = checks.finite_matrix(table.scores, f"{table.source}: 'scores'", np.float64)
        shape = (len(rows), int(dataset.labels.max()) + 1)
        if scores.shape != shape:
            raise DataError(
                f"{table.source}: 'scores' has shape {scores.shape}, "
                f"not {shape} (its rows × the classes of {dataset.name})"
            )
        position = np.full(len(dataset.labels), -1)
        position[rows] = np.arange(len(rows))
        absent = np.sort(batch.rows[position[batch.rows] < 0])
        if len(absent):
            raise DataError(
                f"{table.source}: no scores for {len(absent)} of the {len(batch.rows)} "
                f"{split.name} rows (the first is {absent[0]}). Rows count from 0; "
                "`gzsl-bench data split` lists them for each seed"
            )
        return scores[np.ix_(position[batch.rows], split.classes)]
