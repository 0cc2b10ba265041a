"""Reads labels, splits or groups from a file of their own, and joins them to the rows."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import PurePosixPath
from typing import Any

from gzsl_bench.errors import DataError
from gzsl_bench.importing.columns import Column, Source
from gzsl_bench.importing.names import IS_TEST, listing, words
from gzsl_bench.importing.roles import Reader, assign_rows, choose, counts_rows, the_array

_TOTALS = ("total", "totals", "grand total", "sum", "mean", "average")
_IMAGE_PATH = re.compile(r".+/.+\.(jpe?g|png)", re.IGNORECASE)
_ONE_IS = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}


@dataclass
class Facts:
    """What is known of some rows, besides their features."""

    labels: list[str] | None = None
    splits: list[str] | None = None
    ids: dict[Column, list[str]] = field(default_factory=dict)
    """With the groups that options name."""

    @classmethod
    def of(cls, source: Source) -> Facts:
        label = source.only("label", "--label-column NAME")
        split = source.only("split", f"--splits {source.name}:COLUMN")
        ids = {column: column.cells for column in source.columns if column.role in ("id", "group")}
        return cls(
            _labels(label) if label else None, _splits(split, source) if split else None, ids
        )

    def __len__(self) -> int:
        return len(self.labels or self.splits or next(iter(self.ids.values()), ()))

    def at(self, rows: Collection[int]) -> Facts:
        def taken(values: list[str]) -> list[str]:
            return [values[row] for row in rows]

        ids = {column: taken(values) for column, values in self.ids.items()}
        return Facts(self.labels and taken(self.labels), self.splits and taken(self.splits), ids)

    def add(self, other: Facts) -> None:
        self.labels, self.splits = other.labels or self.labels, other.splits or self.splits
        self.ids |= other.ids


def _labels(column: Column) -> list[str]:
    labels = column.names()
    if words(labels[-1]) in _TOTALS and labels.count(labels[-1]) == 1 < labels.count(labels[0]):
        raise column.bad_cell(-1, f"is '{labels[-1]}', which is no class; remove that row")
    if not all(map(_IMAGE_PATH.fullmatch, labels)):
        return labels
    column.why = "each image's folder"
    # SUN sorts its scenes under their first letters, and parts some into `indoor` and `outdoor`.
    paths = [PurePosixPath(label).parent.parts for label in labels]
    if all(len(path) > 1 and path[0] == path[1][0] for path in paths):
        return ["_".join(path[1:]) for path in paths]
    return [path[-1] for path in paths]


def _splits(column: Column, source: Source) -> list[str]:
    cells = column.names()
    spelled = {cell: words(cell) for cell in dict.fromkeys(cells)}
    is_like_cub = not source.has_header and len(source.columns) == 2
    if (is_like_cub or words(column.name).startswith("is")) and {*spelled.values()} <= {*_ONE_IS}:
        one, zero = ("test", "train") if "test" in words(column.name) else ("train", "test")
        column.why = f"1 is {one}, 0 is {zero}"
        spelled = {cell: one if _ONE_IS[word] else zero for cell, word in spelled.items()}
    for cell, word in spelled.items():
        if word not in IS_TEST:
            advice = "; for 1 and 0, call the column is_train or is_test" if word in _ONE_IS else ""
            raise column.bad_cell(cells.index(cell), f"is '{cell}', not train or test{advice}")
    return [spelled[cell] for cell in cells]


def read_side(
    reader: Reader, given: Any, role: str, mine: Facts, file: str, counts: Sequence[int]
) -> Facts:
    """A role's own file, in the order of the rows of `file`, which has one of `counts` rows."""
    source = reader.open(given, f"{role}s", by_number=False)
    if role == "split" and source.select("trainval_loc"):
        raise DataError(f"{source.name} has the official layout; give its folder as --features")
    choose(source, role, source.key or (reader.label_column if role == "label" else None))
    _assign(source, role)
    theirs = _joined(mine, Facts.of(source), source, counts)
    if len(theirs) not in counts:
        raise DataError(f"{file} has {counts[0]} rows, but {source.name} has {len(theirs)} {role}s")
    return theirs


def _assign(source: Source, role: str) -> None:
    first, *others = source.columns
    if source.is_table and not source.has_header and others and not first.role:
        first.role = "" if first.repeats else "id"
    free = [column for column in source.columns if not column.role]
    if len(free) == 1 and not source.having(role):
        free[0].role = role
    assign_rows(source, elsewhere=() if role == "label" else ["label"])
    if not source.having(role):
        rest = [c for c in source.columns if c.role == "feature" or c.why == "text"]
        if role == "group":
            rest = [c for c in source.having("id") if c.repeats] or rest
        if source.is_table and len(rest) != 1:
            raise DataError(
                f"{source.name}: which column holds the {role}s? Choose one of "
                f"{listing(source.columns)} as {source.name}:COLUMN"
            )
        (rest[0] if source.is_table else the_array(source, role)).assign(role)
    for column in source.having("feature"):
        column.assign("ignored", "not in the file of features")


def _joined(mine: Facts, theirs: Facts, source: Source, counts: Collection[int]) -> Facts:
    """`theirs`, in the order of my rows, of which there are one of `counts`."""
    pairs = [
        (own, other)
        for own, other in product(mine.ids, theirs.ids)
        if not other.repeats and _are_numbers(own) == _are_numbers(other)
    ]
    for rank in (_are_chosen, _are_named_alike, _are_ids):
        if best := [pair for pair in pairs if rank(*pair)]:
            return theirs.at(_rows_by_id(mine, theirs, best, source))
    # Above a column of words, only its uniqueness marks a header.
    values = theirs.labels or theirs.splits or next(iter(theirs.ids.values()))
    may_have_header = source.is_table and not source.has_header and len(values) - 1 in counts
    if may_have_header and values.count(values[0]) == 1 and not values[-1].isdigit():
        source.notes.append(f"'{values[0]}' is the header")
        theirs = theirs.at(range(1, len(values)))
    for own, other in product(mine.ids, theirs.ids):
        is_one = (own, other) in pairs or (own.name and words(own.name) == words(other.name))
        ours, others = mine.ids[own], theirs.ids[other]
        if is_one and ours != others and sorted(ours) == sorted(others):
            raise DataError(
                f"{own.file} and {source.name} have {other} in different orders; join them by it "
                f"with --id-column '{other.handle}', or by position with --ignore '{other.handle}'"
            )
    for column in () if mine.ids or source.has_header else source.having("id"):
        if (
            source.is_table
            and counts_rows(column)
            and (column.numbers[1:] < column.numbers[:-1]).any()
        ):
            raise DataError(
                f"{source.name}: {column} numbers the rows in another order than the file's, and "
                "the features have no id to join by; sort the file by it, or remove it"
            )
    source.notes.append("joined to the rows by position")
    return theirs


def _are_numbers(column: Column) -> bool:
    return column.cells[-1].lstrip("-").isdigit()


def _are_chosen(own: Column, other: Column) -> bool:
    return own.chosen and other.chosen and own.role == other.role == "id"


def _are_ids(own: Column, other: Column) -> bool:
    """The numbers that pandas gives rows may start again in each file, and a subject is no row."""
    counts = "counter" in (own.hint, other.hint) and _are_numbers(own)
    return (not counts or own.chosen or other.chosen) and not own.repeats


def _are_named_alike(own: Column, other: Column) -> bool:
    return own.hint != "counter" and bool(own.name) and words(own.name) == words(other.name)


def _rows_by_id(
    mine: Facts, theirs: Facts, pairs: list[tuple[Column, Column]], source: Source
) -> list[int]:
    found, problem = {}, ""
    for own, other in pairs:
        row_of = {name: row for row, name in enumerate(theirs.ids[other]) if name}
        if missing := [name for name in mine.ids[own] if name not in row_of]:
            problem = problem or (
                f"{source.name}: {other} lacks {listing(missing)}, of {own} in {own.file}; "
                f"to join the files by position, give --ignore '{own.handle}'"
            )
        else:
            found[other] = [row_of[name] for name in mine.ids[own]]
    if not found:
        raise DataError(problem)
    (key, rows), *rivals = found.items()
    if any(others != rows for _, others in rivals):
        raise DataError(
            f"{source.name}: {listing(found)} join the rows differently; choose with --id-column"
        )
    unused = len(theirs) - len(set(rows))
    source.notes.append(f"joined to the rows by {key}" + (f"; {unused:,} unused" if unused else ""))
    return rows
