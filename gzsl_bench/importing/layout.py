"""Finds where a hand-made table starts, and what separates its cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Sequence

Row = Sequence[str]

_NUMBER = re.compile(r"[-+−]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|[-+]?(nan|inf)", re.IGNORECASE)
_GROUPED = re.compile(r"[-+−]?\d{1,3}([.,'\s])\d{3}((\1\d{3})*(?!\1)[.,]\d+|(\1\d{3})+)")
# The comma comes late, because it is also a decimal mark.
_SEPARATORS = "\t;|,"
_TITLE_ROWS = 20


def name_key(name: str) -> str:
    """Equal for names that differ only in letter case, spaces and underscores."""
    from unicodedata import normalize

    return " ".join(normalize("NFKC", name).casefold().replace("_", " ").split())


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell) or _GROUPED.fullmatch(cell))


def without_grouping(number: str) -> str:
    """Less its thousands separators, where they can be nothing else."""
    grouped = _GROUPED.fullmatch(number)
    return number.replace(grouped[1], "") if grouped else number


def split_rows(text: str, separator: str) -> list[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    return [[cell.strip() for cell in row] for row in reader]


def find_separator(text: str) -> str:
    """The first one that gives most rows the same number of cells. Spaces part only numbers."""
    for separator in _SEPARATORS + " ":
        rows = [row for row in split_rows(text, separator) if any(row)]
        ((width, count),) = Counter(map(len, rows)).most_common(1) or [(0, 0)]
        regular = width > 1 and 2 * count >= len(rows)
        if regular and (separator != " " or all(map(is_number, filter(None, rows[-1][1:])))):
            return separator if separator != " " or width > 2 else ","
    return ","


def find_start(rows: Sequence[Row], known: Collection[str]) -> tuple[int, bool]:
    """The first row below any title, and whether it is a header. `known` are names of columns."""
    filled = [(position, row) for position, row in enumerate(rows) if any(row)]
    width = Counter(sum(map(bool, row)) for _, row in filled[::-1]).most_common(1)[0][0]
    candidates = [(p, row) for p, row in filled[:_TITLE_ROWS] if not _is_title(row, width)]
    for position, row in candidates:
        if any(name_key(cell) in known for cell in row):
            return position, True
    position, first = (candidates or filled)[0]
    columns = zip(first, *(row for p, row in filled[-5:] if p > position), strict=False)
    over_numbers = [cell for cell, *below in columns if 2 * sum(map(is_number, below)) > len(below)]
    named = [not is_number(cell) for cell in over_numbers]
    return position, 2 * sum(named) > len(named) or _counts_up(over_numbers)


def _is_title(row: Row, width: int) -> bool:
    cells = sum(map(bool, row))
    return 2 * cells <= width and not any(map(is_number, row[1:])) and (bool(row[0]) or width > 2)


def _counts_up(cells: Row) -> bool:
    """As pandas and spreadsheets number columns that have no names."""
    cells = [cell for cell in cells if cell]
    return len(cells) > 2 and any(
        cells == [str(start + step) for step in range(len(cells))] for start in (0, 1)
    )
