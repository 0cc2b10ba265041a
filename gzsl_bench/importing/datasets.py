"""Makes a dataset of a user's files, arrays or data frames."""

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import fields
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gzsl_bench.data.arrays import gathered, row_blocks
from gzsl_bench.data.checks import Ints
from gzsl_bench.data.copies import source_groups
from gzsl_bench.data.dataset import NO_CLASS, Dataset
from gzsl_bench.data.official import is_official, read_folder
from gzsl_bench.data.stored import store
from gzsl_bench.errors import UsageError
from gzsl_bench.files import require_unused
from gzsl_bench.importing import rows
from gzsl_bench.importing.classes import read_classes
from gzsl_bench.importing.formats import split_key, uncompressed
from gzsl_bench.importing.partition import Unseen, given_test_rows, partition
from gzsl_bench.importing.roles import Reader, require_measurements
from gzsl_bench.progress import Progress, no_progress


def _to_stderr(reading: str) -> None:
    print(reading, file=sys.stderr)


def import_dataset(
    folder: str | Path | None,
    features: Any,
    *,
    labels: Any = None,
    semantics: Any = None,
    class_names: Any = None,
    splits: Any = None,
    groups: Any = None,
    test: Any = None,
    test_labels: Any = None,
    unseen: Unseen = None,
    out_of_scope: str | int | None = None,
    shared_space: bool | None = None,
    label_column: str | None = None,
    group_column: str | None = None,
    id_column: str | None = None,
    ignore: str | Sequence[str] | None = None,
    keep: str | Sequence[str] | None = None,
    dimensions: int | None = None,
    seed: int = 0,
    dry_run: bool = False,
    report: Callable[[str], object] = _to_stderr,
    progress: Progress = no_progress,
) -> Dataset:
    """Check and join your data, and store it as a dataset. docs/importing.md has the rules.

    Each input is a path (`FILE`, or `FILE:KEY` for one array or column), an array, a list or a
    pandas object.

    Args:
        folder: The new folder to store it in. With None, the dataset stays in memory.
        features: A row for each item, or a folder with a file for each class.
        labels: Each row's class, unless `features` holds them.
        semantics: A vector for each class. It may also be a dict from names to vectors.
        class_names: The names of numbered classes, or of the rows of a matrix without names.
        splits: `train` or `test` for each row. By default a fifth of each class is drawn.
        groups: Each row's source, such as its subject. A drawn split keeps a group whole.
        test: The test rows' features, if they are kept apart. A list of paths is several files.
        test_labels: Their labels, unless `test` holds them.
        unseen: The unseen classes' names, a file of them, or how many to draw.
        out_of_scope: The label of the rows that belong to no class.
        shared_space: Whether rows and class vectors can be compared directly.
        label_column: The column of labels, by name or by number from 1.
        group_column: The column of groups.
        id_column: The column that joins the files.
        ignore: Columns, or a folder's files, to leave out.
        keep: Columns that are features, whatever they look like.
        dimensions: The length of a row, for a matrix that could be read either way.
        seed: For drawing the unseen classes and the test rows.
        dry_run: Check everything, and store nothing.
        report: Is given the reading: what became of each file and column.
        progress: Is told how many rows are done.

    Example:
        dataset = import_dataset(None, X, labels=y, semantics={"cat": [1, 0], ...}, unseen=["cat"])
    """
    target = None if folder is None or dry_run else Path(folder).expanduser()
    if target:
        require_unused(target)
    sides = {"label": labels, "split": splits, "group": groups}
    sides = {role: given for role, given in sides.items() if given is not None}
    if isinstance(features, str | Path) and is_official(place := Path(features).expanduser()):
        if sides or test or class_names or unseen or out_of_scope or shared_space is not None:
            raise UsageError(f"{place} has the official layout, so it takes only --semantics")
        report(f"{place}: the official layout, with its own labels and splits")
        return _stored(read_folder(place, place.name, None, semantics, bool(semantics)), target)

    reader = Reader(label_column, None, group_column, id_column, _listed(ignore), _listed(keep))
    train = rows.read_parts(reader, features, "features", sides, rows.Expected(dimensions))
    held = _test_parts(reader, test, test_labels, train[0].expected())
    names, given, named = rows.combined([p.facts for p in train], [p.facts for p in held])
    classes = read_classes(
        names, semantics, class_names=class_names, out_of_scope=out_of_scope, reader=reader
    )
    reader.require_all_found()
    require_measurements([part.source for part in train + held], classes.labels)
    matrix = _gathered(train + held, target, progress)
    whole = source_groups(matrix, classes.labels, named) if given_test_rows(given) is None else None
    trainval, test_rows = partition(classes, unseen, given, seed, whole)
    report("\n".join(reader.reading() + _outcome(classes.labels, trainval, test_rows, whole)))
    dataset = Dataset(
        name=Path(folder).name if folder else "custom",
        features=matrix,
        labels=classes.labels,
        class_names=classes.names,
        semantics=classes.vectors,
        groups=named,
        shared_space=shared_space,
        trainval_rows=trainval,
        test_rows=test_rows,
        feature_names=train[0].expected().names,
        features_name=_stem(features),
        semantics_name="none" if semantics is None else _stem(semantics),
    )
    return _stored(dataset, target)


def _stored(dataset: Dataset, target: Path | None) -> Dataset:
    if target is None:
        return dataset
    kept = {field.name: getattr(dataset, field.name) for field in fields(dataset)}
    del kept["name"], kept["features"]
    kept["identity"] = dataset.identity and dataset.fingerprint
    count, width = dataset.features.shape
    return store(target, (count, width), row_blocks(dataset.features), **kept)


def _listed(columns: str | Sequence[str] | None) -> str | None:
    return columns if isinstance(columns, str) else ",".join(map(str, columns or ())) or None


def _stem(given: Any) -> str:
    return uncompressed(split_key(given)[0]).stem if isinstance(given, str | Path) else "custom"


def _test_parts(reader: Reader, test: Any, labels: Any, expected: rows.Expected) -> list[rows.Part]:
    def several(given: Any) -> list[Any]:
        is_list = isinstance(given, list | tuple) and all(isinstance(g, str | Path) for g in given)
        return [] if given is None else list(given) if is_list else [given]

    files = several(test)
    # One test file's labels may be a list of names.
    is_one = isinstance(labels, list) and len(files) == 1 and len(labels) > 1
    label_files = [labels] if is_one else several(labels)
    if len(label_files) > len(files):
        raise UsageError("each --test-labels needs a --test")
    parts = []
    for number, given in enumerate(files):
        sides = {"label": label_files[number]} if number < len(label_files) else {}
        parts += rows.read_parts(reader, given, "test", sides, expected)
    return parts


def _gathered(parts: Sequence[rows.Part], target: Path | None, progress: Progress) -> NDArray[Any]:
    """All rows as one checked matrix. One that is to be stored is not copied without need."""
    shape = sum(part.matrix.shape[0] for part in parts), parts[0].matrix.shape[1]

    def blocks() -> Iterator[NDArray[Any]]:
        done = 0
        for block in chain.from_iterable(part.matrix.blocks() for part in parts):
            yield block
            progress("importing", done := done + len(block), shape[0])

    only = parts[0].matrix.stored
    is_ready = isinstance(only, np.ndarray) and only.dtype == np.float32 and only.flags.c_contiguous
    if not (target and is_ready and only.shape == shape and not parts[0].matrix.is_turned):
        # A large one goes to a scratch file, on the disk that is to hold it anyway.
        beside = (
            next((p for p in target.absolute().parents if p.exists()), None) if target else None
        )
        return gathered(shape, blocks(), beside)
    for _ in blocks():
        pass
    return np.asarray(only)


def _outcome(labels: Ints, trainval: Ints, test: Ints, whole: Ints | None) -> list[str]:
    lines = [f"{len(labels):,} rows: {len(trainval):,} train and {len(test):,} test"]
    if whole is not None:
        sources = np.count_nonzero(whole == np.arange(len(whole)))
        lines[0] += ", drawn by seed"
        if sources < len(whole):
            lines[0] += f" from {sources:,} groups and sets of copies"
    if unused := len(labels) - len(trainval) - len(test):
        lines.append(f"  {unused:,} training rows of an unseen class or of no class are left out")
    if NO_CLASS in labels:
        lines.append(f"  {np.count_nonzero(labels[test] == NO_CLASS):,} test rows have no class")
    return lines
