"""Turns cells into numbers: decimals in any notation, percentages, yes and no, and lists."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

_DIGITS = r"[-+−]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?"
_NUMBER = re.compile(rf"{_DIGITS}(\s?%)?|[-+]?(nan|inf|infinity)", re.IGNORECASE)
_GROUPED = re.compile(
    r"[-+−]?\d{1,3}([.,'\s])\d{3}((\1\d{3})*(?!\1)[.,]\d+|(\1\d{3})+|(?<=\s\d{3}))"
)
_UNCLEAR = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")
_WITH_UNIT = re.compile(rf"[$€£(]\s?{_DIGITS}\)?|{_DIGITS}(\s\S{{1,5}}|[-$€£]|°\w?|[kmc]?[gm])")
_LIST = re.compile(rf"\w*\(?[\[({{]+\s*(np\.|{_DIGITS}[,\s\])}}]).*|{_DIGITS}([,;\s]+{_DIGITS})+")
_AROUND_LIST = re.compile(r"np\.\w+|^\w+\(|dtype=[\w.]+|[\[\](){},;]")
_TRUTH = {"true": 1, "t": 1, "yes": 1, "y": 1, "false": 0, "f": 0, "no": 0, "n": 0}


class BadCell(Exception):
    def __init__(self, position: int, problem: str) -> None:
        self.position, self.problem = position, problem


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell) or _GROUPED.fullmatch(cell))


def is_value(cell: str) -> bool:
    return is_number(cell) or cell.lower() in ("true", "false", "yes", "no")


def has_decimal_comma(cell: str) -> bool:
    return "," in cell and is_number(cell) and _clear_mark(cell) == ","


def kind(sample: Sequence[Any]) -> str:
    """A fifth of the cells decide, so that a column with faults is refused and not dropped."""
    if not sample:
        return "empty"
    if isinstance(sample[0], list | tuple | np.ndarray):
        return "lists" if np.asarray(sample[0]).dtype.kind in "biuf" else "text"
    if isinstance(sample[0], int | float):
        return "numbers"
    # A list's first numbers are enough to know it by.
    texts = [" ".join(str(cell)[:200].split()[:4]).rstrip(",") for cell in sample]
    if 5 * sum(is_value(t) or bool(_WITH_UNIT.fullmatch(t)) for t in texts) >= len(texts):
        return "numbers"
    if 5 * sum(text.lower() in _TRUTH for text in texts) > 4 * len(texts):
        return "numbers"
    lists = sum(bool(_LIST.fullmatch(text[:60].rstrip("-+e,;. "))) for text in texts)
    return "lists" if 2 * lists > len(texts) else "text"


def numbers(values: Any, kind: str, decimal_comma: bool) -> NDArray[Any]:
    """Of a pandas series."""
    is_plain = isinstance(values.dtype, np.dtype) and values.dtype.kind in "biuf"
    if is_plain and np.isfinite(array := values.to_numpy()).all():
        return np.asarray(array)
    if (empty := values.isna().to_numpy()).any():
        raise BadCell(int(empty.argmax()), "is empty")
    if kind == "lists":
        rows = _each(values.tolist(), _list)
        if (ragged := np.array([row.shape != rows[0].shape for row in rows])).any():
            raise BadCell(int(ragged.argmax()), "is a list of another length than the first")
        array = np.stack(rows)
    elif values.dtype.kind in "biuf":
        array = values.to_numpy(getattr(values.dtype, "numpy_dtype", None))
    else:
        array = _parse([str(cell).strip() for cell in values.tolist()], decimal_comma)
    if not (finite := np.isfinite(array).reshape(len(array), -1).all(axis=1)).all():
        raise BadCell(int(finite.argmin()), "is NaN or infinite")
    return array


def _each(cells: Sequence[Any], convert: Callable[[Any], Any]) -> list[Any]:
    converted: list[Any] = []
    try:
        converted.extend(map(convert, cells))
    except ValueError as error:
        cell = " ".join(str(cells[len(converted)])[:40].split())
        raise BadCell(len(converted), f"is '{cell}', {error}") from None
    return converted


def _list(cell: Any) -> NDArray[Any]:
    if isinstance(cell, str):
        parts = cell.split()
        if len(parts) > 1 and all(map(is_number, parts)):
            cell = cell.replace(",", ".") if not parts[0].endswith(",") else cell
        cell = _AROUND_LIST.sub(" ", cell.strip()).split()
    try:
        return np.array(cell, float).ravel()
    except ValueError, TypeError:
        raise ValueError("not a whole list of numbers") from None


def _clear_mark(number: str) -> str:
    """Its decimal mark, if it has one that cannot be a thousands separator."""
    marks = re.findall("[.,]", _without_grouping(number))
    return marks[0] if marks and not _UNCLEAR.fullmatch(number) else ""


def _without_grouping(number: str) -> str:
    grouped = _GROUPED.fullmatch(number)
    return number.replace(grouped[1], "") if grouped else number


def _parse(texts: list[str], table_has_comma: bool) -> NDArray[Any]:
    if not table_has_comma and not any("_" in text for text in texts):
        with suppress(ValueError):
            return np.array(texts, object).astype(float)
    # 1,055 is a decimal only if other cells use the comma that way, and 1.055 only if none do.
    marks = set(map(_clear_mark, filter(is_number, set(texts))))
    decimal_comma = "," in marks or (table_has_comma and "." not in marks)
    in_percent = any(text.endswith("%") for text in texts)

    def parse(text: str) -> float:
        if text.lower() in _TRUTH:
            return _TRUTH[text.lower()]
        if not is_number(text):
            raise ValueError("not a number")
        if _UNCLEAR.fullmatch(text) and ("," in text) != decimal_comma:
            raise ValueError("which could be written with decimals or thousands")
        number = _without_grouping(text).replace(",", ".").replace("−", "-")
        if text.endswith("%"):
            return float(Decimal(number[:-1].strip()) / 100)
        if in_percent and float(number):
            raise ValueError("but other cells are percentages")
        return float(number)

    return np.array(_each(texts, parse), float)
