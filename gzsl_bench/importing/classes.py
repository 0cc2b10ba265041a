"""Joins rows' labels to class descriptions by name."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path

import numpy as np

from gzsl_bench.data.checks import Floats, Ints
from gzsl_bench.errors import DataError
from gzsl_bench.importing.inputs import LABEL_NAMES
from gzsl_bench.importing.layout import name_key
from gzsl_bench.importing.tables import Table, read_table

_NAME_COLUMNS = (*LABEL_NAMES, "name", "classname")
_DESCRIPTION_COLUMNS = ("description", "descriptions", "text", "definition")
_NAMES_SHOWN = 5


@dataclass(frozen=True)
class Classes:
    """In the order of their names, so that no file's order or spelling changes a dataset."""

    names: list[str]
    labels: Ints
    vectors: Floats | None = None
    descriptions: list[str] | None = None
    reading: list[str] = field(default_factory=list)

    def words(self) -> list[str]:
        """What to encode for each class, if there are no vectors."""
        return self.descriptions or [name.replace("_", " ") for name in self.names]


def read_classes(
    labels: Sequence[str],
    semantics: Path | None,
    numeric: bool = True,
    *,
    class_names: str | Path | None = None,
    out_of_scope: str | None = None,
    ignore: str | None = None,
) -> Classes:
    """Unless `numeric`, the table may describe the classes in words."""
    spellings = list(dict.fromkeys(labels))
    if "" in spellings:
        raise DataError(f"the label of row {labels.index('') + 1} is empty")
    if semantics is None:
        _require_distinct(spellings)
        return _numbered(labels, {name: name for name in spellings})

    table = read_table(semantics, {*_NAME_COLUMNS, *_DESCRIPTION_COLUMNS})
    name_column = _name_column(table, spellings)
    listed = table.texts(name_column)
    classes = _numbered(labels, _match(spellings, listed, semantics))
    row_of = {name: row for row, name in enumerate(listed)}
    rows = [row_of[name] for name in classes.names]
    others = table.content(but=[name_column])
    columns = [column for column in others if table.is_numeric(column)]
    if columns or numeric or not others:
        return Classes(classes.names, classes.labels, table.numbers(columns, np.float64)[rows])
    described = table.find(_DESCRIPTION_COLUMNS)
    texts = table.texts(others[-1] if described is None else described)
    return Classes(classes.names, classes.labels, None, [texts[row] for row in rows])


def _name_column(table: Table, spellings: Sequence[str]) -> int:
    """The column that names most of the classes. One of numbers must be named or come first."""
    wanted = set(map(name_key, spellings))

    def merit(column: int) -> tuple[int, bool]:
        named = name_key(table.names[column]) in _NAME_COLUMNS
        if column and not named and table.is_numeric(column):
            return -1, False
        cells = table.cells.iloc[:, column].dropna().astype(str)
        return len(wanted.intersection(map(name_key, cells))), named

    return max(range(len(table.names)), key=merit)


def _match(spellings: Sequence[str], listed: Sequence[str], path: Path) -> dict[str, str]:
    """Each label's name in the table. 'A' and 'a' are two classes only if both files say so."""
    by_key: dict[str, list[str]] = {}
    for name in listed:
        by_key.setdefault(name_key(name), []).append(name)
    for rivals in by_key.values():
        if len(rivals) > 1 and (len(set(rivals)) < len(rivals) or set(rivals) - set(spellings)):
            raise DataError(f"{path}: duplicate class name {_listing(dict.fromkeys(rivals))}")
    exact = set(listed)
    match = {
        label: label if label in exact else by_key[name_key(label)][0]
        for label in spellings
        if label in exact or len(by_key.get(name_key(label), ())) == 1
    }
    if missing := [label for label in spellings if label not in match]:
        nearest = get_close_matches(missing[0], exact - set(match.values()), n=1)
        hint = f"; the table has '{nearest[0]}'" if nearest else ""
        raise DataError(f"{path}: no semantics for class {_listing(missing)}{hint}")
    return match


def _require_distinct(spellings: Sequence[str]) -> None:
    key, count = Counter(map(name_key, spellings)).most_common(1)[0]
    if count > 1:
        rivals = _listing(name for name in spellings if name_key(name) == key)
        raise DataError(
            f"the labels {rivals} may be one class or several; spell them alike, or further apart"
        )


def _numbered(labels: Sequence[str], class_of: dict[str, str]) -> Classes:
    names = sorted(set(class_of.values()), key=_natural_order)
    number = {name: position for position, name in enumerate(names)}
    return Classes(names, np.array([number[class_of[label]] for label in labels]))


def _natural_order(name: str) -> tuple[list[int | str], str]:
    parts = re.split(r"([0-9]+)", name_key(name))
    return [int(part) if position % 2 else part for position, part in enumerate(parts)], name


def _listing(names: Iterable[str]) -> str:
    quoted = [repr(name) for name in names]
    more = f" and {len(quoted) - _NAMES_SHOWN} more" if len(quoted) > _NAMES_SHOWN else ""
    return ", ".join(quoted[:_NAMES_SHOWN]) + more
