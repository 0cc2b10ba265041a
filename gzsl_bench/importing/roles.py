"""The one rule: a column's role comes from an option, else its name, else its cells."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gzsl_bench.data.checks import Ints
from gzsl_bench.errors import DataError
from gzsl_bench.importing.columns import Column, Source
from gzsl_bench.importing.formats import open_source
from gzsl_bench.importing.names import IS_TEST, hint, listing, name_key, words

_KEYS = {
    "feature": ("features", "feature", "feats", "x", "embeddings", "embedding", "data", "arr 0"),
    "label": ("y", "arr 1"),
    "attribute": ("att", "semantics", "attributes", "w2v"),
    "name": ("allclasses names", "class names", "classes", "names", "wnids"),
}
_ENOUGH_ROWS = 10
"""Fewer whole numbers may count the rows by chance."""


@dataclass
class Reader:
    """Opens files under the options that name columns, and remembers what became of them."""

    label_column: str | None = None
    text_column: str | None = None
    group_column: str | None = None
    id_column: str | None = None
    ignore: str | None = None
    keep: str | None = None
    sources: list[Source] = field(default_factory=list)

    @property
    def choices(self) -> dict[str, str]:
        roles = ("ignored", "feature", "label", "text", "group", "id")
        columns = self.label_column, self.text_column, self.group_column, self.id_column
        given = zip(roles, (self.ignore, self.keep, *columns), strict=True)
        return {role: str(wanted) for role, wanted in given if wanted is not None}

    def open(self, given: Any, what: str, by_number: bool = True) -> Source:
        """With the roles that options give. Their column numbers are those of the main files."""
        of_classes = what in ("semantics", "class_names")
        named = [part for wanted in self.choices.values() for part in wanted.split(",")]
        source = open_source(given, what, named, exact=of_classes)
        self.sources.append(source)
        for role, wanted in self.choices.items():
            if not of_classes or role in ("ignored", "feature"):
                for column in source.select(wanted, by_number):
                    column.role, column.chosen = role, True
        return source

    def require_all_found(self) -> None:
        """A misspelt column would otherwise keep the role that its option was to take away."""
        for role, wanted in self.choices.items():
            if role == "ignored" and not all(source.columns for source in self.sources):
                continue  # It may name a folder's files.
            names = {column.name for source in self.sources for column in source.columns}
            for part in [wanted] if wanted in names else wanted.split(","):
                if not any(s.select(part) for s in self.sources):
                    next(source for source in self.sources if source.columns).require(part)

    def reading(self) -> list[str]:
        return [line for source in self.sources for line in source.reading()]


def choose(source: Source, role: str, wanted: str | None) -> None:
    """The columns of `FILE:KEY` get the role, unless an option has given them another."""
    for column in source.require(wanted) if wanted else ():
        if not column.chosen:
            column.role, column.chosen = role, True


def assign_rows(source: Source, elsewhere: Collection[str] = (), of_texts: bool = False) -> None:
    """Roles for a file with a row for each item, but for those that are found `elsewhere`.

    Ids that repeat become groups later.
    """
    hints = {"label": ("label", "class number"), "split": ("split",), "text": ("text",)}
    for role in ("label", "split", "text") if of_texts else ("label", "split"):
        for wanted in hints[role]:
            if not source.having(role):
                usual = [] if source.is_table else usual_arrays(source, role)
                for column in [c for c in source.columns if c.hint == wanted] + usual:
                    column.role = column.role or role
    has_split = bool(source.having("split"))
    for column in source.columns:
        if not column.role and source.is_table:
            column.assign(*_role(column, has_split, is_first=column is source.columns[0]))
        elif not column.role and hint(column.name.removesuffix("s")) in ("id", "source", "file"):
            # A MATLAB file's list of images takes longer to read than its features.
            column.role = "" if source.is_matlab and "file" in column.name else "id"
        if column.role in elsewhere and column.role != "group":
            column.assign("ignored", f"another {column.role}")


def _role(column: Column, has_split: bool, is_first: bool) -> tuple[str, str]:
    name, kind = column.hint, column.kind
    if kind == "empty":
        return "ignored", "empty"
    if name == "split" or (kind == "text" and all(words(str(c)) in IS_TEST for c in column.sample)):
        return ("ignored", "another split") if has_split else ("split", "")
    if name == "bookkeeping":
        return "ignored", "not a measurement"
    if kind == "lists" or (kind == "numbers" and name and column.is_fractional):
        return "feature", ""
    if name in ("label", "class number"):
        return "ignored", "another label"
    if name in ("id", "counter", "source") or (name == "file" and kind == "text"):
        return "id", ""
    if kind == "text":
        is_code = not any(" " in str(cell).strip() for cell in column.sample)
        return ("id", "") if is_code and not column.repeats else ("ignored", "text")
    if (name in ("number", "file") or (is_first and not column.name)) and counts_rows(column):
        return "id", ""
    return "feature", ""


def counts_rows(column: Column, least: int = _ENOUGH_ROWS) -> bool:
    """Whether it holds each whole number of a range once, in any order."""
    if column.kind != "numbers" or column.is_fractional or len(column.values) < least:
        return False
    values = column.numbers.astype(float, copy=False)
    return bool(np.ptp(values) == len(values) - 1 and (np.diff(np.sort(values)) == 1).all())


def require_measurements(sources: Sequence[Source], labels: Ints) -> None:
    """Refuses a feature that counts the rows, or that tells the class as no measurement would."""
    if not all(source.is_table for source in sources):
        return
    order = np.argsort(labels, kind="stable")
    starts = np.flatnonzero(np.diff(labels[order], prepend=labels[order[0]] - 1))
    features = [sorted(s.having("feature"), key=lambda c: name_key(c.name)) for s in sources]
    for same in zip(*features, strict=False):
        if same[0].chosen or any(column.kind != "numbers" for column in same):
            continue
        values = np.concatenate([column.numbers for column in same])
        if 2 < len(starts) < len(labels) == len(values) and _tells_class(values, order, starts):
            raise unsure(same[0], "gives the labels away")
        if counts_rows(same[0]) or _is_clock(same[0]):
            raise unsure(same[0], "counts the rows or the time")


def _is_clock(column: Column) -> bool:
    """Whole numbers that only rise, or seconds or milliseconds since 1970."""
    if column.is_fractional or len(column.values) < _ENOUGH_ROWS:
        return False
    values = column.numbers
    is_time = any(unit < values.min() and values.max() < 2.2 * unit for unit in (1e9, 1e12))
    return is_time or bool((values[1:] > values[:-1]).all())


def _tells_class(values: NDArray[Any], order: Ints, starts: Ints) -> bool:
    """Whether each class has a range of its own in a code, a counter or a clock."""
    for rows, firsts in ((order[: starts[2]], starts[:2]), (order, starts)):
        ordered = values[rows]
        low, high = np.minimum.reduceat(ordered, firsts), np.maximum.reduceat(ordered, firsts)
        if not (np.sort(low)[1:] > np.sort(high)[:-1]).all():
            return False
    is_sorted = (values[1:] >= values[:-1]).all() or (values[1:] <= values[:-1]).all()
    return bool((low == high).all() or is_sorted or not (values % 1).any())


def unsure(column: Column, problem: str) -> DataError:
    return DataError(
        f"{column.file}: {column} {problem}; leave it out with --ignore '{column.handle}', "
        f"or use it with --keep '{column.handle}'"
    )


def the_array(source: Source, role: str) -> Column:
    """In a file of arrays: the one chosen, the one with a usual name, or the only one."""
    if not source.having(role):
        free = [column for column in source.columns if not column.role]
        usual = usual_arrays(source, role)
        for column in usual or (free if len(free) == 1 else ()):
            column.role = role
    if array := source.only(role, f"{source.name}:KEY"):
        return array
    raise DataError(
        f"{source.name}: which array holds the {role}s? Choose one of "
        f"{listing(source.columns)} as {source.name}:KEY"
    )


def usual_arrays(source: Source, role: str) -> list[Column]:
    usual = _KEYS.get(role, ())
    return [c for c in source.columns if not c.role and words(c.name.split("/")[-1]) in usual]
