"""Finds where a hand-made table starts, and what separates its cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Literal

from gzsl_bench.importing.cells import is_number, is_value
from gzsl_bench.importing.names import hint, name_key

Row = Sequence[str]

NO_SEPARATOR = "\x1f"
# The comma comes late, because it is also a decimal mark.
_SEPARATORS = "\t;|, "
_TITLE_ROWS = 20


def quoting(text: str, separator: str) -> Literal[0, 3]:
    """Among word vectors, a quotation mark is a word."""
    is_word = separator == " " and re.search(r'^"[^"\n]*$', text, re.MULTILINE)
    return csv.QUOTE_NONE if is_word else csv.QUOTE_MINIMAL


def split_rows(text: str, separator: str) -> list[Row]:
    reader = csv.reader(
        io.StringIO(text),
        delimiter=separator,
        skipinitialspace=True,
        quoting=quoting(text, separator),
    )
    return [[cell.strip() for cell in row] for row in reader]


def find_separator(text: str) -> str:
    """The first one that gives most rows the same number of cells. Spaces part only numbers."""
    first, *others = text.strip().split("\n")
    if hint(first) == "text" and not any(map(hint, re.split("[\t;|,]", "".join(others[:1])))):
        # A table of one column of texts need not quote its commas.
        return NO_SEPARATOR
    widths = {}
    for separator in _SEPARATORS:
        rows = [row for row in split_rows(text, separator) if any(row)]
        ((width, count),) = Counter(map(len, rows)).most_common(1) or [(0, 0)]
        widths[separator] = width
        if width > 1 and 2 * count >= len(rows) and (separator != " " or _is_spaced(rows[-1])):
            return separator
    return max(_SEPARATORS[:-1], key=widths.__getitem__) if widths[","] > 1 else NO_SEPARATOR


def _is_spaced(row: Row) -> bool:
    """Numbers, after at most a name or a numbered name."""
    cells = list(filter(None, row))
    return len(cells) > 2 and all(map(is_number, cells[1 + is_number(cells[0]) :]))


def find_start(rows: Sequence[Row], named: Collection[str]) -> tuple[int, bool]:
    """The first row below any title, and whether it is a header. Options call for `named`."""
    filled = [(position, row) for position, row in enumerate(rows) if any(row)]
    width = Counter(_width(row) for _, row in filled[::-1]).most_common(1)[0][0]
    counts = [cell for cell in filled[0][1] if cell]
    if width > 2 and len(counts) == 2 and counts[0].isdigit() and counts[1] == str(width - 1):
        # word2vec's first line counts the words and the dimensions.
        return filled[0][0] + 1, False
    candidates = [(p, row) for p, row in filled[:_TITLE_ROWS] if not _is_title(row, width)]
    for position, row in candidates:
        known = sum(
            _is_known(cell, named) and not _recurs(rows, position, n) for n, cell in enumerate(row)
        )
        is_top = position == candidates[0][0] or _width(rows[position - 1]) < _width(row)
        if known > 1 or (known and is_top):
            return position, True
    position, first = (candidates or filled)[0]
    columns = zip(first, *(row for p, row in filled[-5:] if p > position), strict=False)
    over_values = [cell for cell, *below in columns if 2 * sum(map(is_value, below)) > len(below)]
    worded = [not is_value(cell) for cell in over_values]
    is_series = list(filter(None, first)) == ["0"] and not first[0]
    return position, is_series or 2 * sum(worded) > len(worded) or _counts_up(over_values)


def _width(row: Row) -> int:
    return sum(map(bool, row))


def _is_known(cell: str, named: Collection[str]) -> bool:
    headings = ("label", "class number", "split", "text", "description", "counter", "id", "file")
    return hint(cell) in headings or (name_key(cell) in named and not cell.isdigit())


def _recurs(rows: Sequence[Row], position: int, column: int) -> bool:
    """A class may be called `text` or `target`."""
    return any(row[column : column + 1] == [rows[position][column]] for row in rows[position + 1 :])


def _is_title(row: Row, width: int) -> bool:
    if _width(row) == 1 and row[0].startswith(("# ", "sep=")):
        return True
    is_short = 2 * _width(row) <= width
    return is_short and not any(map(is_number, row[1:])) and (bool(row[0]) or width > 2)


def _counts_up(cells: Row) -> bool:
    """As pandas and spreadsheets number columns that have no names."""
    cells = [cell for cell in cells if cell]
    return len(cells) > 2 and any(
        cells == [str(start + step) for step in range(len(cells))] for start in (0, 1)
    )
