"""Reads what describes the classes: a list of their names, and their vectors or descriptions."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gzsl_bench.data.checks import Floats
from gzsl_bench.errors import DataError
from gzsl_bench.importing import matrices, roles
from gzsl_bench.importing.columns import Column, Source
from gzsl_bench.importing.matrices import Matrix
from gzsl_bench.importing.names import listing, name_key, plain, words

_KEY_SHARE = 0.8
"""A first column with this share of the labels is their key, even if some are wrong."""
_NAMES = ("name", "classname", "class name", "label name")


@dataclass(frozen=True)
class ClassList:
    source: Source
    names: list[str]
    numbers: list[str] | None = None


def read_class_list(source: Source) -> ClassList:
    """A name a line, or a number and a name."""
    roles.choose(source, "name", source.key)
    if not source.is_table:
        return ClassList(source, roles.the_array(source, "name").names())
    free = [column for column in source.columns if not column.role]
    texts = [column for column in free if column.kind == "text"] or free[-1:]
    titled = [column for column in texts if _is_titled(column)]
    for column in () if source.having("name") else titled or texts:
        column.role = "name"
    names = source.only("name", f"{source.name}:COLUMN") or source.columns[0]
    numbers = [column for column in free if not column.role and column.kind == "numbers"]
    numbers = [column for column in numbers if column.hint != "counter"] or numbers
    for column in numbers[:1]:
        column.role = "number"
    return ClassList(source, names.names(), numbers[0].names() if numbers else None)


def first_number(labels: Collection[str], count: int, source: Source) -> int:
    """Whether the labels count the file's `count` classes from 0 or from 1."""
    if "-1" in labels:
        raise DataError(f"{source.name} has no class -1; if it means none, give --out-of-scope -1")
    if words := [label for label in labels if not label.isdecimal()]:
        raise DataError(
            f"{source.name} has no class called {listing(words)}; if its rows have no names, "
            "give them in order with --class-names FILE"
        )
    low, high = min(map(int, labels)), max(map(int, labels))
    if high - (low > 0) >= count:
        raise DataError(
            f"{source.name} has {count} classes, but the labels go from {low} to {high}"
        )
    if low > 0 and high < count and not source.is_matlab:
        raise DataError(
            f"{source.name} has {count} classes and the labels go from {low} to {high}, so they "
            "may count from 0 or from 1; give --class-names a file with a number and a name a line"
        )
    return min(low, 1)


def find_key(source: Source, name_of: Mapping[str, str]) -> Column | None:
    """The column that names most of the classes, as the labels or their names do.

    One of numbers must be named so, or come first. None if the file names no classes.
    """
    if not source.is_table:
        key = next(iter(roles.usual_arrays(source, "name")), None)
    else:
        key = _best_column(source, name_of.values()) or _best_column(source, name_of)
    if key:
        key.role = "name"
        return key
    for column in source.columns if source.is_table else ():
        if not column.role and (column.kind == "text" or column.hint in ("label", "class number")):
            advice = "; name the labels with --class-names FILE" if min(name_of).isdecimal() else ""
            raise DataError(
                f"{source.name}: no semantics for class {listing(name_of.values())}; "
                f"{column} has {listing(cell[:30] for cell in column.cells)}{advice}"
            )
    return None


def _best_column(source: Source, labels: Iterable[str]) -> Column | None:
    wanted = set(map(loosely, labels))

    def merit(column: Column) -> tuple[int, bool, bool]:
        titled = _is_titled(column) or column.hint == "class number"
        is_first = column is source.columns[0]
        if column.role or not (column.kind == "text" or titled or is_first or column.hint == "id"):
            return 0, False, False
        found = len(wanted.intersection(map(loosely, column.cells)))
        if column.kind != "text" and not titled:
            least = len(wanted) if column.hint == "counter" else _KEY_SHARE * len(wanted) + 0.1
            found = found if found >= least else 0
        return found, titled, column.hint != "counter"

    best = max(source.columns, key=merit)
    return best if merit(best)[0] else None


def loosely(name: str) -> str:
    """Equal for `001.Blue_Jay` and `blue+jay`, and for `007` and `7`."""
    return str(int(name)) if name.isdecimal() else name_key(plain(name))


def _is_titled(column: Column) -> bool:
    return column.hint == "label" or words(column.name) in _NAMES


def read_content(source: Source, in_words: bool) -> Floats | list[str] | None:
    """A table's vectors or, if they may be `in_words`, its descriptions. Its key has its role."""
    for column in source.columns:
        if column.role == "feature":
            column.role = "description" if in_words and column.kind == "text" else "attribute"
        elif not column.role:
            column.assign(*(("ignored", "not chosen") if source.key else _role(column, source)))
    texts = source.having("description") or [c for c in source.columns if c.why == "text"]
    described = [column for column in texts if column.hint in ("description", "text")]
    numbers = source.having("attribute")
    if in_words and described and [column.kind for column in numbers] == ["numbers"]:
        raise DataError(
            f"{source.name}: {numbers[0]} or {described[0]} could describe the classes; "
            f"choose one as {source.name}:COLUMN"
        )
    if numbers or not in_words:
        return matrices.from_columns(source, numbers, np.float64)
    for column in described or texts[-1:]:
        column.assign("description")
    descriptions = source.only("description", f"{source.name}:COLUMN")
    return descriptions.names() if descriptions else None


def _role(column: Column, source: Source) -> tuple[str, str]:
    if column.kind in ("text", "empty"):
        return "ignored", column.kind
    if column.hint == "bookkeeping":
        return "ignored", "not a measurement"
    if column.hint in ("id", "counter", "class number") and not column.is_fractional:
        return "id", ""
    if not roles.counts_rows(column, least=4):
        return "attribute", ""
    if column.hint in ("number", "label") or (column is source.columns[0] and not column.name):
        return "id", ""
    if roles.counts_rows(column) or (np.diff(column.numbers) == 1).all():
        if column.name:
            raise roles.unsure(column, "counts the classes")
        raise DataError(
            f"{source.name}: {column} counts the classes; choose the attributes by number, "
            f"as in {source.name}:{column.number + 1}-{source.columns[-1].number}"
        )
    return "attribute", ""


def read_matrix(source: Source, counts: Sequence[int]) -> Any:
    """An array with a row for each class, of which there are likely one of `counts`."""
    matrix: Matrix = matrices.from_array(source, "attribute")
    rows = next((count for count in counts if count in matrix.shape), None)
    if rows is None and source.is_matlab:
        rows = next((n for n in matrix.shape if n >= counts[0] > min(matrix.shape)), None)
        if rows is None:
            raise DataError(
                f"{source.name}: neither side of its {matrix.shape} matrix fits {counts[0]} "
                "classes; list all its classes with --class-names FILE"
            )
    return np.concatenate([*matrices.oriented(matrix, source, rows, None).blocks(np.float64)])
