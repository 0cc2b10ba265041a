"""Joins scores that were computed elsewhere to a split's batch."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any, Literal

import numpy as np

from gzsl_bench.api import Floats, ScoreTable
from gzsl_bench.data import checks
from gzsl_bench.data.batch import Batch
from gzsl_bench.data.checks import Ints
from gzsl_bench.data.copies import numbered_by_first
from gzsl_bench.data.splits import Split, Splits
from gzsl_bench.digests import derive_seed, digest
from gzsl_bench.errors import DataError, Declined, GzslError
from gzsl_bench.fitting import guards
from gzsl_bench.fitting.context import Arrays
from gzsl_bench.fitting.pipeline import Part, Settings

_MOST_HELD_OUT = 0.75
"""Of a seen class's rows. A class with more, but not all, is likely unseen with rows missing."""


def score_table(part: Part[Any], stage: Literal["validation", "test"]) -> ScoreTable | None:
    with guards.blame(part):
        return part.method(**part.base_settings).table(stage)


def scored_fold(part: Part[Any], splits: Splits) -> Split:
    """The first validation fold if the outside scores cover it, and else their author's own."""
    fold = splits.validation[0]
    try:
        table = score_table(part, "validation")
        if table is None or np.isin(fold.batch_rows, table.rows).all():
            return fold
        return _own_fold(splits.test, table)
    except GzslError:
        # The stage reports it, so that it costs only the runs that use these scores.
        return fold


def _rows(table: ScoreTable, split: Split) -> Ints:
    return checks.distinct_rows(table.rows, f"{table.source}: 'rows'", len(split.dataset.labels))


def _own_fold(split: Split, table: ScoreTable) -> Split:
    """The scored rows are held out, and the classes that they leave no row play unseen."""
    dataset, scored = split.dataset, _rows(table, split)
    rows, groups = dataset.trainval_rows, dataset.trainval_groups
    if len(others := np.setdiff1d(scored, rows)):
        raise DataError(f"row {others[0]} is not in trainval")
    labels, is_held = dataset.labels[rows], np.isin(rows, scored)
    seen = np.unique(labels[~is_held])
    unseen = np.setdiff1d(labels, seen)
    share = np.bincount(labels, is_held)[seen] / np.bincount(labels)[seen]
    if (share > _MOST_HELD_OUT).any():
        raise DataError(
            f"class {seen[share.argmax()]} has scores for most of its rows, but not all"
        )
    # A copy of a training row is not held out.
    in_batch = np.isin(labels, unseen) | ~np.isin(groups, groups[~is_held])
    if len(seen) < 2 or not len(unseen) or not np.isin(labels[in_batch], seen).any():
        raise DataError("they must be all the rows of some classes, and some rows of the others")
    return replace(
        split,
        fold=1,
        train_rows=rows[~is_held],
        train_groups=numbered_by_first(groups[~is_held]),
        batch_rows=np.random.default_rng(derive_seed(split.seed, "outside")).permutation(
            rows[in_batch]
        ),
        classes=np.concatenate([seen, unseen]),
        n_seen=len(seen),
    )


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
        rows = _rows(table, split)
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
                "`gzsl-bench data split` lists them for each seed" + self._why_not_own(table)
            )
        return scores[np.ix_(position[batch.rows], split.classes)]

    def _why_not_own(self, table: ScoreTable) -> str:
        try:
            if not self._split.is_final:
                _own_fold(self._split, table)
        except DataError as error:
            return f". Nor are its rows a validation split of your own: {error}"
        return ""
