"""Makes a stored dataset of a user's files."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gzsl_bench.data.arrays import row_blocks
from gzsl_bench.data.checks import Ints
from gzsl_bench.data.dataset import Dataset
from gzsl_bench.data.stored import store
from gzsl_bench.errors import DataError
from gzsl_bench.files import require_unused
from gzsl_bench.importing.classes import read_classes
from gzsl_bench.importing.inputs import LABEL_NAMES, SPLIT_NAMES, Source
from gzsl_bench.importing.partition import Unseen, partition
from gzsl_bench.importing.tables import Table
from gzsl_bench.progress import Progress, no_progress


def import_dataset(
    folder: str | Path,
    features: str | Path,
    *,
    labels: str | Path | None = None,
    label_column: str | None = None,
    semantics: str | Path | None = None,
    unseen: Unseen = None,
    splits: str | Path | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Dataset:
    """Check and join the files, and store them in the new `folder`. See docs/data.md."""
    target = Path(folder).expanduser()
    require_unused(target)
    of_labels = None if labels is None else Source.parse(labels, label_column)
    if of_labels and of_labels.path == Source.parse(features).path:
        label_column, of_labels = of_labels.key or label_column, None
    source = Source.parse(features, None if of_labels else label_column)
    matrix = source.features()
    names = of_labels.column(LABEL_NAMES, matrix.shape) if of_labels else source.included_labels()
    if names is None:
        raise DataError(f"{source.path} holds no labels; give --labels FILE or --label-column NAME")
    matrix = _one_row_per_label(matrix, source, len(names), (of_labels or source).path)

    of_splits = Source.parse(splits) if splits else of_labels or source
    given = of_splits.column(SPLIT_NAMES, [len(names)]) if splits else of_splits.included_splits()
    given = given or source.included_splits()
    if given is not None and len(given) != len(names):
        raise DataError(f"{of_splits.path} has {len(given)} splits for {len(names)} rows")
    table = None if semantics is None else Path(semantics).expanduser()
    classes = read_classes(names, table)
    if isinstance(source.content, Table):
        _require_no_label_column(matrix, classes.labels, source.path)
    trainval, test = partition(classes, unseen, given, seed)
    return store(
        target,
        (len(matrix), matrix.shape[1]),
        _checked_blocks(matrix, source.path, progress),
        labels=classes.labels,
        class_names=classes.names,
        semantics=classes.vectors,
        trainval_rows=trainval,
        test_rows=test,
        features_name=source.path.stem,
        semantics_name=table.stem if table else "none",
    )


def _one_row_per_label(
    matrix: NDArray[Any], source: Source, count: int, labels: Path
) -> NDArray[Any]:
    """Arrays are often stored as dimensions × rows; tables never are."""
    may_turn = isinstance(source.content, dict) and matrix.shape[1] == count
    if may_turn and len(matrix) == count and source.path.suffix.lower() == ".mat":
        raise DataError(f"{source.path}: a square matrix may hold rows either way; save it as .npy")
    if len(matrix) != count and not may_turn:
        raise DataError(f"{source.path} has {len(matrix)} rows, but {labels} has {count} labels")
    return matrix if len(matrix) == count else matrix.T


def _require_no_label_column(matrix: NDArray[Any], labels: Ints, path: Path) -> None:
    """A table often has its labels twice, as names and as numbers."""
    examples = matrix[np.unique(labels, return_index=True)[1]]
    distinct = np.diff(np.sort(examples, axis=0), axis=0).all(axis=0)
    for column in np.flatnonzero(distinct) if len(examples) < len(labels) else ():
        if np.array_equal(matrix[:, column], examples[labels, column]):
            raise DataError(
                f"{path}: column {column + 1} of its numbers has one value for each class, "
                "so it gives the labels away; remove it"
            )


def _checked_blocks(matrix: NDArray[Any], path: Path, progress: Progress) -> Iterator[NDArray[Any]]:
    done = 0
    for block in row_blocks(matrix):
        single = block.astype(np.float32, copy=False)
        if not (finite := np.isfinite(single).all(axis=1)).all():
            raise DataError(
                f"{path}: row {done + finite.argmin() + 1} holds NaN or infinite values"
            )
        yield single
        done += len(block)
        progress("importing", done, len(matrix))
