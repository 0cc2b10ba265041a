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
from gzsl_bench.importing.joins import Facts, joined, read_side
from gzsl_bench.importing.matrices import Matrix
from gzsl_bench.importing.names import IS_TEST, listing, name_key, words
from gzsl_bench.importing.roles import Reader, assign_rows, choose, the_array


@dataclass
class Part:
    """One file's rows."""

    source: Source
    matrix: Matrix
    facts: Facts


def read_parts(
    reader: Reader, given: Any, what: str, sides: dict[str, Any], width: int | None
) -> list[Part]:
    """A file, or a folder of files for each class. `sides` holds each role's own file, if any."""
    if not isinstance(given, str | Path) or not (root := Path(given).expanduser()).is_dir():
        part = read_part(reader, given, what, sides, width)
        if part.facts.labels is None:
            option = "--test-labels" if what == "test" else "--labels"
            raise DataError(
                f"{part.source.name} holds no labels; give {option} FILE or --label-column NAME"
            )
        return [part]
    if sides:
        raise DataError(f"{root}: a folder's files give the labels, so it takes no other file")
    files, report = folders.list_files(
        root, lambda file: uncompressed(file).suffix.lower() in FORMATS, reader.ignore
    )
    if not files:
        raise DataError(f"{root}: no feature files in a format that is read ({' '.join(FORMATS)})")
    parts, known = [], len(reader.sources)
    members = folders.members(root, files, report)
    width = width or _common_width(members)
    for member in members:
        part = read_part(reader, member.path, what, {}, width, one_row=member.in_class_folder)
        if not part.source.is_table:
            part.source.close()
            stored = the_array(part.source, "feature").values.reshape(part.matrix.stored.shape)
            part.matrix = replace(part.matrix, stored=stored)
        count, facts = part.matrix.shape[0], part.facts
        split = member.split or (words(member.label) if facts.labels else None)
        facts.labels = facts.labels or [member.label] * count
        facts.splits = facts.splits or ([split] * count if split in IS_TEST else None)
        parts.append(part)
    # One of each reading stands for the files that were read alike.
    readings = {tuple(s.reading()[1:]): s for s in reversed(reader.sources[known:])}
    reader.sources[known:] = [report, *reversed(readings.values())]
    return parts


def _common_width(members: Sequence[folders.Member]) -> int | None:
    """The one length that all matrices share, if classes differ in size."""
    shared: set[int] | None = None
    for member in members:
        source = Reader().open(member.path, "") if member.path.suffix.lower() == ".mat" else None
        if source is None:
            return None
        assign_rows(source)
        lengths = set(the_array(source, "feature").values.shape)
        if len(shared := lengths if shared is None else shared & lengths) == 1:
            return shared.pop()
    return None


def read_part(
    reader: Reader,
    given: Any,
    what: str,
    sides: dict[str, Any],
    width: int | None,
    one_row: bool = False,
    labelled: bool = True,
    names: Sequence[str] | None = None,
) -> Part:
    inside = {
        role: key for role, side in sides.items() if (key := _key_in(side, given)) is not None
    }
    sides = {role: side for role, side in sides.items() if role not in inside}
    label_column = None if "label" in sides else inside.get("label") or reader.label_column
    group_column = inside.get("group") or reader.group_column
    source = replace(reader, label_column=label_column, group_column=group_column).open(given, what)
    for role, key in inside.items():
        for column in source.require(key) if key else ():
            column.role, column.chosen = role, True
    named = _named_features(source, names) if names and _has_named_numbers(source) else None
    _assign(source, sides)
    for column in () if labelled else source.having("label") + source.having("split"):
        column.assign("ignored")
    if source.is_table:
        columns = named or source.having("feature")
        for column in set(source.having("feature")) - set(columns):
            column.assign("ignored", "not among the model's features")
        matrix = Matrix(source.name, matrices.from_columns(source, columns, np.float32))
        matrix = replace(matrix, is_turned=one_row and matrix.shape[1] == 1)
    else:
        matrix = matrices.from_array(source, "feature", one_row or not sides)
    facts = _with_sides(reader, source, matrix, sides)
    if not source.is_table:
        matrix = matrices.oriented(matrix, source, len(facts.labels or ()) or None, width)
    _require_fit(source, matrix, facts, width)
    return Part(source, matrix, facts)


def feature_names(source: Source) -> list[str] | None:
    """If each feature is a column with a name of its own."""
    columns = source.having("feature")
    names = [column.name for column in columns]
    is_named = _has_named_numbers(source) and len(set(names)) == len(names)
    return names if is_named else None


def _has_named_numbers(source: Source) -> bool:
    is_named = source.is_table and source.has_header
    return is_named and not any(c.kind == "lists" and c.role != "ignored" for c in source.columns)


def _named_features(source: Source, names: Sequence[str]) -> list[Column]:
    column_of = {key(c.name): c for key in (name_key, str) for c in source.columns}
    found = {name: column_of.get(name, column_of.get(name_key(name))) for name in names}
    if missing := [name for name, column in found.items() if column is None]:
        raise DataError(f"{source.name}: no column {listing(missing)}, which the model needs")
    columns = list(filter(None, found.values()))
    for column in columns:
        column.role, column.chosen = "feature", True
    return columns


def _key_in(side: Any, given: Any) -> str | None:
    """The key of a `side` that is in the `given` file itself. It is empty if there is none."""
    if not (isinstance(given, str | Path) and isinstance(side, str | Path)):
        return None
    path, key = split_key(side)
    return key or "" if path == split_key(given)[0] else None


def _assign(source: Source, sides: dict[str, Any]) -> None:
    choose(source, "feature")
    if source.key and not source.is_table and "label" not in sides and not source.having("label"):
        # `labels_val` goes with `features_val`, `y_test` with `X_test`, and so on.
        others = "|".join(("features?", "feats", "embeddings?", "data", "x"))
        for word in ("labels", "label", "y"):
            partner = re.sub(rf"(?<![a-z])({others})(?![a-z])", word, source.key.lower())
            for column in source.select(partner):
                column.role = column.role or "label"
    assign_rows(source, labelled_elsewhere="label" in sides)
    for column in source.columns:
        if column.role == "feature" and source.key and not column.chosen:
            column.assign("ignored", f"not among '{source.key}'")
        elif column.role == "split" and "split" in sides:
            column.assign("ignored", "another split")
        elif column.role == "id" and not source.is_table and _is_not_a_row_each(column, source):
            column.assign("ignored")


def _is_not_a_row_each(column: Column, source: Source) -> bool:
    shape = np.shape(column.values)
    return not set(shape) & {*the_array(source, "feature").values.shape} or sorted(shape)[:-1] > [1]


def _with_sides(reader: Reader, source: Source, matrix: Matrix, sides: dict[str, Any]) -> Facts:
    facts = Facts.of(source)
    counts = matrix.shape[:1] if source.is_table else matrix.shape
    for role, given in sides.items():
        side = reader.open(given, f"{role}s", by_number=False)
        if role == "label" and reader.label_column and not side.key:
            side.key = reader.label_column
        theirs = joined(facts, read_side(side, role), side, counts)
        if len(theirs) not in counts:
            raise DataError(
                f"{source.name} has {counts[0]} rows, but {side.name} has {len(theirs)} {role}s"
            )
        counts = (len(theirs),)
        facts.add(theirs)
    return facts


def _require_fit(source: Source, matrix: Matrix, facts: Facts, width: int | None) -> None:
    rows, found = matrix.shape
    for values in (facts.labels, facts.splits, *facts.ids.values()):
        if values is not None and len(values) != rows:
            raise DataError(
                f"{source.name} has {rows} rows, but {len(values)} labels, splits or ids"
            )
    if width not in (None, found):
        raise DataError(f"{source.name} has {found} features a row, not {width}")


def align(parts: Sequence[Part]) -> None:
    """Puts every table's features in the order of the first one's."""
    first = parts[0]
    wanted = [name_key(column.name) for column in first.source.having("feature")]
    for part in parts[1:]:
        columns = part.source.having("feature")
        names = [name_key(column.name) for column in columns]
        by_name = all(p.source.is_table and p.source.has_header for p in (first, part))
        if by_name and names != wanted:
            if sorted(names) != sorted(wanted) or len(set(names)) < len(names):
                raise DataError(
                    f"{part.source.name} and {first.source.name} differ in the features "
                    f"{listing(sorted({*names} ^ {*wanted}))}; rename them, or give --ignore"
                )
            columns = [columns[names.index(name)] for name in wanted]
            stored = matrices.from_columns(part.source, columns, np.float32)
            part.matrix = Matrix(part.source.name, stored)
        _require_fit(part.source, part.matrix, part.facts, first.matrix.shape[1])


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
