"""Reads files of features, each with its labels, splits and ids."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from gzsl_bench.data.checks import Ints
from gzsl_bench.errors import DataError
from gzsl_bench.importing import folders, matrices
from gzsl_bench.importing.columns import Column, Source
from gzsl_bench.importing.formats import FORMATS, split_key, uncompressed
from gzsl_bench.importing.groups import find_groups
from gzsl_bench.importing.joins import Facts, read_side
from gzsl_bench.importing.matrices import Matrix
from gzsl_bench.importing.names import IS_TEST, listing, name_key, words
from gzsl_bench.importing.roles import Reader, assign_rows, choose, the_array

_FEATURE_WORD = re.compile("(?<![a-z])(features?|feats|embeddings?|data|x)(?![a-z])")


@dataclass(frozen=True)
class Expected:
    """What an earlier file, an option or a model says of a file's rows."""

    width: int | None = None
    names: list[str] | None = None
    one_row: bool = False
    """A single column is one row."""
    ignored: tuple[str, ...] = ()
    """The roles that are of no use."""


@dataclass
class Part:
    """One file's rows."""

    source: Source
    matrix: Matrix
    facts: Facts

    def expected(self) -> Expected:
        """Of later files. The names count only if each is that of one feature."""
        names = [column.name for column in self.source.having("feature")]
        width = self.matrix.shape[1]
        is_named = self.source.is_table and len(set(filter(None, names))) == width
        return Expected(width, names if is_named else None)


def read_parts(
    reader: Reader, given: Any, what: str, sides: dict[str, Any], expected: Expected
) -> list[Part]:
    """A file, or a folder of files for each class. `sides` holds each role's own file, if any."""
    if isinstance(given, str | Path) and (root := Path(given).expanduser()).is_dir():
        if sides:
            raise DataError(f"{root}: a folder's files give the labels, so it takes no other file")
        return _read_folder(reader, root, expected)
    part = read_part(reader, given, what, sides, expected)
    if part.facts.labels is None:
        option = "--test-labels" if what == "test" else "--labels"
        raise DataError(
            f"{part.source.name} holds no labels; give {option} FILE or --label-column NAME"
        )
    return [part]


def _read_folder(reader: Reader, root: Path, expected: Expected) -> list[Part]:
    files, report = folders.list_files(
        root, lambda file: uncompressed(file).suffix.lower() in FORMATS, reader.ignore
    )
    if not files:
        raise DataError(f"{root}: no feature files in a format that is read ({' '.join(FORMATS)})")
    parts, opened = [], len(reader.sources)
    expected = replace(expected, width=expected.width or _common_width(root, files))
    for member in folders.members(root, files, report):
        expected = replace(expected, one_row=member.in_class_folder)
        part = read_part(reader, member.path, "features", {}, expected)
        if not part.source.is_table:
            # A process may hold only so many files open.
            part.matrix = replace(part.matrix, stored=np.array(part.matrix.stored))
            part.source.close()
        count, facts = part.matrix.shape[0], part.facts
        split = member.split or (words(member.label) if facts.labels else None)
        facts.labels = facts.labels or [member.label] * count
        facts.splits = facts.splits or ([split] * count if split in IS_TEST else None)
        parts.append(part)
        expected = expected if len(parts) > 1 else part.expected()
    # One of each reading stands for the files that were read alike.
    readings = {tuple(s.reading()[1:]): s for s in reversed(reader.sources[opened:])}
    reader.sources[opened:] = [report, *reversed(readings.values())]
    return parts


def _common_width(root: Path, files: Sequence[Path]) -> int | None:
    """MATLAB's matrices lie either way, but classes of different sizes share only their width."""
    shared: set[int] = set()
    for file in (file for file in files if file.suffix.lower() == ".mat"):
        lengths = set(the_array(Reader().open(root / file, ""), "feature").values.shape)
        if len(shared := shared & lengths or lengths) == 1:
            return shared.pop()
    return None


def read_part(
    reader: Reader, given: Any, what: str, sides: dict[str, Any], expected: Expected
) -> Part:
    inside = {r: key for r, side in sides.items() if (key := _key_in(side, given)) is not None}
    sides = {role: side for role, side in sides.items() if role not in inside}
    label_column = None if "label" in sides or inside.get("label") else reader.label_column
    source = replace(reader, label_column=label_column).open(given, what)
    for role, key in (inside | {"feature": source.key}).items():
        choose(source, role, key)
    _choose_partner_labels(source)
    assign_rows(source, elsewhere=[*sides, *expected.ignored])
    if source.is_table:
        stored = matrices.from_columns(source, _features(source, expected.names), np.float32)
        matrix = Matrix(source.name, stored, is_turned=expected.one_row and stored.shape[1] == 1)
    else:
        matrix = matrices.from_array(source, "feature", one_row=not sides)
        for column in source.having("id"):
            if np.size(column.values) not in matrix.shape:
                column.assign("ignored", "not one for each row")
    facts, counts = Facts.of(source), matrix.shape[:1] if source.is_table else matrix.shape
    for role, side in sides.items():
        facts.add(read_side(reader, side, role, facts, source.name, counts))
    if not source.is_table:
        matrix = matrices.oriented(matrix, source, len(facts.labels or ()) or None, expected.width)
    rows, width = matrix.shape
    for values in (facts.labels, facts.splits, *facts.ids.values()):
        if values is not None and len(values) != rows:
            raise DataError(f"{source.name} has {rows} rows, but {len(values)} labels or splits")
    if expected.width not in (None, width):
        raise DataError(f"{source.name} has {width} features a row, not {expected.width}")
    return Part(source, matrix, facts)


def _key_in(side: Any, given: Any) -> str | None:
    """The key of a `side` that is in the `given` file itself. It is empty if there is none."""
    if not (isinstance(given, str | Path) and isinstance(side, str | Path)):
        return None
    path, key = split_key(side)
    return (key or "") if path == split_key(given)[0] else None


def _choose_partner_labels(source: Source) -> None:
    """`labels_val` goes with `features_val`, and `y_test` with `X_test`."""
    if source.key and not source.is_table and not source.having("label"):
        for word in ("labels", "label", "y"):
            for column in source.select(_FEATURE_WORD.sub(word, source.key.lower())):
                column.role = column.role or "label"


def _features(source: Source, names: Sequence[str] | None) -> list[Column]:
    """Those of `FILE:COLUMNS`, and of these the ones with the expected `names`, in their order."""
    found = source.having("feature")
    wanted = [column for column in found if column.chosen or not source.key]
    if names and source.has_header and all(column.kind != "lists" for column in wanted):
        column_of = {key(c.name): c for key in (name_key, str) for c in source.columns}
        if missing := [name for name in names if name_key(name) not in column_of]:
            raise DataError(f"{source.name} lacks the features {listing(missing)}")
        wanted = [column_of.get(name) or column_of[name_key(name)] for name in names]
    for column in found:
        column.assign("ignored", "not among the features")
    for column in wanted:
        column.assign("feature")
    return wanted


def combined(
    train: Sequence[Facts], test: Sequence[Facts]
) -> tuple[list[str], list[str] | None, Ints | None]:
    """The labels, splits and groups of all rows."""
    labels = list(chain.from_iterable(part.labels or () for part in (*train, *test)))
    splits = None
    if test or any(part.splits for part in train):
        splits = [split for part in train for split in part.splits or ["train"] * len(part)]
        splits += ["test"] * (len(labels) - len(splits))
    return labels, splits, find_groups([*train, *test], labels)
