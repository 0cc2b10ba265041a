"""A file as a list of columns, and a column's cells as names or as numbers."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gzsl_bench.errors import DataError, unknown
from gzsl_bench.importing import cells
from gzsl_bench.importing.names import as_name, hint, listing, name_key

_SAMPLE_CELLS = 200
_RUNS_SHOWN = 12


@dataclass(eq=False)
class Column:
    """A table's column, as a pandas series indexed by the file's row numbers, or an array."""

    file: str
    name: str
    """Empty in a table without a header."""
    number: int
    load: Callable[[], Any]
    decimal_comma: bool = False
    """Whether other cells of its table have one."""
    role: str = ""
    why: str = ""
    chosen: bool = False
    """Whether an option gave it its role."""

    def __str__(self) -> str:
        return f"'{self.name}'" if self.name else f"column {self.number}"

    @property
    def handle(self) -> str:
        """What to call it in an option."""
        return self.name or str(self.number)

    def assign(self, role: str, why: str = "") -> None:
        self.role, self.why = role, why

    @cached_property
    def values(self) -> Any:
        return self.load()

    @cached_property
    def hint(self) -> str:
        return hint(self.name)

    @cached_property
    def sample(self) -> list[Any]:
        """Some cells of a table's column, from top to bottom."""
        some = self.values.iloc[:: len(self.values) // _SAMPLE_CELLS + 1].dropna()
        return list((some if len(some) else self.values.dropna()[:_SAMPLE_CELLS]).tolist())

    @cached_property
    def kind(self) -> str:
        """`numbers`, `lists`, `text` or `empty`: what most cells are meant to be."""
        return cells.kind(self.sample)

    @cached_property
    def is_fractional(self) -> bool:
        if self.sample and isinstance(self.sample[0], float):
            return any(isinstance(cell, float) and cell % 1 > 0 for cell in self.sample)
        return any(re.fullmatch(r"-?\d*[.,]\d+(e-\d+)?", as_name(cell)) for cell in self.sample)

    @cached_property
    def cells(self) -> list[str]:
        """As text. An empty cell is an empty text."""
        values = self.values
        if hasattr(values, "iloc"):
            values = values.astype(object).where(values.notna(), "") if values.hasnans else values
            values = values.map(str) if self.kind == "lists" else values
        elif (values := np.atleast_1d(np.squeeze(values))).ndim != 1:
            raise DataError(f"{self.file}: expected one value a row, not the shape {values.shape}")
        elif values.dtype.kind == "f" and not np.isfinite(values).all():
            raise DataError(f"{self.file}: row {np.isfinite(values).argmin() + 1} holds NaN")
        listed = values.tolist()
        distinct = dict.fromkeys(listed)
        if values.dtype.kind in "iu":
            return list(
                map(dict(zip(distinct, map(str, distinct), strict=True)).__getitem__, listed)
            )
        name = dict(zip(distinct, map(as_name, distinct), strict=True))
        if re.search(r"^\d+\.\d+$", "\n".join(name.values()), re.MULTILINE):
            # Beside 1.1, the names 1, 1.0 and 1.00 differ, unless they came as numbers.
            name |= {value: value.strip() for value in name if isinstance(value, str)}
        return list(map(name.__getitem__, listed))

    def names(self) -> list[str]:
        if not self.cells:
            raise DataError(f"{self.file} is empty")
        if "" in self.cells:
            raise self.bad_cell(self.cells.index(""), "is empty")
        return self.cells

    @cached_property
    def repeats(self) -> bool:
        filled = list(filter(None, self.cells))
        return len(set(filled)) < len(filled)

    @cached_property
    def numbers(self) -> NDArray[Any]:
        """A number a row, or a row of them if its cells are lists."""
        try:
            return cells.numbers(self.values, self.kind, self.decimal_comma)
        except cells.BadCell as bad:
            advice = f"; correct it, or leave the column out with --ignore '{self.handle}'"
            raise self.bad_cell(bad.position, bad.problem + advice) from None

    def bad_cell(self, position: int, problem: str) -> DataError:
        row = self.values.index[position] if hasattr(self.values, "iloc") else position + 1
        name = f"'{self.name}'" if self.name else self.number
        return DataError(f"{self.file}: row {row}, column {name} {problem}")


@dataclass(eq=False)
class Source:
    """A table or a file of arrays. `key` is what followed the colon in `FILE:KEY`."""

    name: str
    columns: list[Column]
    is_table: bool
    key: str | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def has_header(self) -> bool:
        return any(column.name for column in self.columns)

    @property
    def is_matlab(self) -> bool:
        return self.name.lower().endswith(".mat")

    def having(self, role: str) -> list[Column]:
        return [column for column in self.columns if column.role == role]

    def only(self, role: str, option: str) -> Column | None:
        found = self.having(role)
        if len(found) > 1:
            raise DataError(
                f"{self.name}: {listing(found)} could each be the {role}; choose one with {option}"
            )
        return found[0] if found else None

    def select(self, wanted: str, by_number: bool = True) -> list[Column]:
        """By name, pattern (`f*`), number from 1 or range (`2-9`), or a comma list of those."""
        key = name_key(wanted)
        if found := [c for c in self.columns if c.name and name_key(c.name) == key]:
            return [c for c in found if c.name == wanted] or found
        if "," in wanted:
            return [c for part in wanted.split(",") for c in self.select(part, by_number)]
        if by_number and self.is_table and (span := re.fullmatch(r"(\d+)(?:-(\d+))?", key)):
            return [c for c in self.columns if int(span[1]) <= c.number <= int(span[2] or span[1])]
        return [c for c in self.columns if c.name and fnmatchcase(c.name.lower(), wanted.lower())]

    def require(self, wanted: str) -> list[Column]:
        if found := self.select(wanted):
            return found
        kind = "column" if self.is_table else "key"
        raise DataError(f"{self.name}: {unknown(kind, wanted, (c.handle for c in self.columns))}")

    def close(self) -> None:
        """Lets go of the arrays, and so of their file."""
        for column in self.columns:
            column.load = tuple
            vars(column).pop("values", None)

    def reading(self) -> list[str]:
        """A line for each role, and then the notes."""
        roles: dict[tuple[str, str], list[Column]] = {}
        for column in self.columns:
            roles.setdefault((column.role or "ignored", column.why), []).append(column)
        lines = [self.name]
        for (role, why), columns in roles.items():
            shown = _runs(columns) if self.is_table or self.has_header else "the array"
            lines.append(f"  {role:<11} {shown}" + (f": {why}" if why else ""))
        return lines + [f"  {note}" for note in self.notes]


def _runs(columns: list[Column]) -> str:
    """`f0`, `f1` and so on are shown as one run, so that any other name stands out."""
    shown: list[str] = []
    for _, members in groupby(columns, lambda column: re.sub(r"\d+", "", column.name)):
        run = list(members)
        shown += map(str, run) if len(run) < 4 else [f"{run[0]} to {run[-1]}"]
    if len(shown) > _RUNS_SHOWN and columns[0].role != "ignored":
        shown[_RUNS_SHOWN // 2 : -_RUNS_SHOWN // 2] = ["..."]
    return ", ".join(shown) + (f" ({len(columns):,} columns)" if len(columns) > 3 else "")
