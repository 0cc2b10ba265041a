"""Reads a CSV, Excel or Parquet table as people save them."""

import csv
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gzsl_bench.data.checks import Floats
from gzsl_bench.data.damage import describe_damage
from gzsl_bench.errors import DataError, unknown
from gzsl_bench.importing import layout

_SAMPLE_LINES = 60
_ROW_NUMBERS = {"id", "index", "row", "idx", "no", "#", "unnamed: 0", "index level 0"}
_GROUPED_OR_DECIMAL = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"


@dataclass(frozen=True)
class Table:
    path: Path
    names: list[str]
    """One for each column; all empty if there is no header."""
    cells: Any
    """A pandas frame without empty rows or columns, indexed by the file's row numbers."""

    def __len__(self) -> int:
        return len(self.cells)

    def find(self, usual: Sequence[str], given: str | None = None) -> int | None:
        """The column called `given`, or else the only one that has one of its `usual` names."""
        wanted = usual if given is None else [layout.name_key(given)]
        found = [n for n, name in enumerate(self.names) if layout.name_key(name) in wanted]
        if given is not None and not found:
            raise DataError(f"{self.path}: {unknown('column', given, self.names)}")
        if len(found) > 1:
            rivals = " and ".join(f"'{self.names[n]}'" for n in found)
            raise DataError(f"{self.path}: {rivals} could each be the {usual[0]} column")
        return found[0] if found else None

    def content(self, but: Collection[int | None] = ()) -> list[int]:
        """The columns that are not row numbers, which would give away sorted rows' classes."""
        return [n for n in range(len(self.names)) if n not in but and not self._numbers_rows(n)]

    def _numbers_rows(self, column: int) -> bool:
        name = layout.name_key(self.names[column])
        if name in _ROW_NUMBERS or name.endswith((" id", " idx")):
            return len(self.names) > 1
        unnamed = column == 0 and not self.names[0] and any(self.names)
        return unnamed and self.is_numeric(column)

    def is_numeric(self, column: int) -> bool:
        """Whether it is meant to hold numbers, even if some cells are not."""
        values = self.cells.iloc[:, column].dropna()
        if values.dtype.kind in "biuf" or (len(values) and np.ndim(values.iloc[0])):
            return True
        return 5 * sum(layout.is_number(str(v).strip()) for v in values[:200]) >= len(values[:200])

    def texts(self, column: int) -> list[str]:
        values = self.cells.iloc[:, column]
        if values.isna().any():
            raise self._bad_cell(column, values.isna(), "is empty")
        return [as_name(value) for value in values]

    def numbers(self, columns: Sequence[int], dtype: type[np.floating[Any]]) -> Floats:
        if not columns:
            raise DataError(f"{self.path}: no column of numbers")
        parts = [self._numbers(column).astype(dtype) for column in columns]
        return np.column_stack(parts)

    def _numbers(self, column: int) -> Floats:
        values = self.cells.iloc[:, column]
        if values.isna().any():
            raise self._bad_cell(column, values.isna(), "is empty")
        if np.ndim(values.iloc[0]):
            if (ragged := values.map(len) != len(values.iloc[0])).any():
                raise self._bad_cell(column, ragged, "is a list of another length than the first")
            return np.stack(values.to_list())
        if values.dtype.kind not in "biuf":
            values = self._parse(column, values.astype(str).str.strip())
        if (bad := ~np.isfinite(values.astype(float))).any():
            raise self._bad_cell(column, bad, "is NaN or infinite")
        return values.to_numpy()

    def _parse(self, column: int, texts: Any) -> Any:
        if (bad := ~texts.map(layout.is_number)).any():
            raise self._bad_cell(column, bad, f"is '{texts[bad].iloc[0][:40]}', not a number")
        # 1,055 is a decimal only if other cells use the comma that way, and 1.055 only if none do.
        unclear, has_comma = texts.str.fullmatch(_GROUPED_OR_DECIMAL), texts.str.contains(",")
        texts = texts.map(layout.without_grouping)
        decimal_commas = (texts.str.contains(",") & ~unclear).any()
        if (bad := unclear & (has_comma != decimal_commas)).any():
            problem = f"is '{texts[bad].iloc[0]}', whose mark may part decimals or thousands"
            raise self._bad_cell(column, bad, problem)
        return texts.str.replace(",", ".").str.replace("−", "-").map(float)

    def _bad_cell(self, column: int, bad: Any, problem: str) -> DataError:
        name = f"'{self.names[column]}'" if self.names[column] else self.cells.columns[column] + 1
        return DataError(f"{self.path}: row {bad.idxmax()}, column {name} {problem}")


def as_name(value: object) -> str:
    """A label as text. Spreadsheets and MATLAB turn 7 into 7.0."""
    text = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
    return re.sub(r"^(-?\d+)\.0+(e\+00)?$", r"\1", text.strip())


def read_table(path: Path, known: Collection[str], verbatim: bool = True) -> Table:
    """`known` are the names of columns of text. Unless `verbatim`, others parse as numbers."""
    import pandas as pd

    if not path.is_file():
        raise DataError(f"{path}: no such file")
    kind = {".parquet": "Parquet", ".pq": "Parquet", ".xlsx": "Excel", ".xlsm": "Excel"}.get(
        path.suffix.lower(), "CSV"
    )
    if path.suffix.lower() in (".xls", ".ods", ".pkl", ".pickle", ".pt", ".pth", ".json"):
        raise DataError(f"{path}: {path.suffix} files are not read; save it as CSV or .xlsx")
    try:
        if kind == "Parquet":
            frame = pd.read_parquet(path)
            frame = frame.reset_index(
                drop=frame.index.name is None and frame.index.dtype.kind == "i"
            )
            names = ["" if name == "index" else str(name) for name in frame]
            frame = frame.set_axis(range(len(names)), axis=1).set_axis(frame.index + 1)
        elif kind == "Excel":
            names, frame = _read_excel(path, known)
        else:
            names, frame = _read_text(path, known, verbatim)
    except UnicodeDecodeError as error:
        raise DataError(f"{path}: not UTF-8 text; save it as CSV UTF-8") from error
    except (pd.errors.ParserError, csv.Error) as error:
        cause = str(error).rpartition("error: ")[2].strip()
        raise DataError(f"{path}: its rows do not form a table ({cause})") from error
    except (DataError, MemoryError, PermissionError):
        raise
    except Exception as error:  # pyarrow, openpyxl and zipfile each raise their own kinds
        raise DataError(f"{path}: {describe_damage(path, kind, error)}") from error
    names += [""] * (frame.shape[1] - len(names))
    frame = frame.dropna(how="all").dropna(how="all", axis=1)
    if frame.empty:
        raise DataError(f"{path}: the table has no rows")
    return Table(path, [names[column] for column in frame.columns], frame)


def _start(path: Path, rows: Sequence[layout.Row], known: Collection[str]) -> tuple[list[str], int]:
    """The columns' names, and the position of the first row of data."""
    if not any(map(any, rows)):
        raise DataError(f"{path}: the file is empty")
    position, is_header = layout.find_start(rows, known)
    return (list(rows[position]) if is_header else []), position + is_header


def _read_excel(path: Path, known: Collection[str]) -> tuple[list[str], Any]:
    import pandas as pd

    sheets = pd.read_excel(path, None, header=None, dtype=str, na_filter=False, engine="openpyxl")
    # A sheet of notes has one column.
    tables = {name: sheet for name, sheet in sheets.items() if sheet.shape[1] > 1} or sheets
    if len(tables := {name: sheet for name, sheet in tables.items() if sheet.size}) != 1:
        raise DataError(f"{path}: one sheet must hold a table, but these do: {list(tables)}")
    frame = next(iter(tables.values())).fillna("an error").map(str.strip)
    names, start = _start(path, frame[:_SAMPLE_LINES].to_numpy().tolist(), known)
    return names, frame.set_axis(frame.index + 1)[start:].replace("", None)


def _read_text(path: Path, known: Collection[str], verbatim: bool) -> tuple[list[str], Any]:
    import pandas as pd

    with path.open(encoding="utf-8-sig") as file:
        sample = "".join(line for line, _ in zip(file, range(_SAMPLE_LINES), strict=False))
        if sample.lstrip().lower().startswith(("<!doctype", "<html", "version https://git-lfs")):
            raise ValueError
        separator = layout.find_separator(sample)
        rows = layout.split_rows(sample, separator)
        names, start = _start(path, rows, known)
        text = {n: str for n, name in enumerate(names) if layout.name_key(name) in known}
        file.seek(0)
        frame = pd.read_csv(
            file,
            sep=separator,
            # One more, for the rows that end in a separator.
            names=range(max(map(len, rows[start - bool(names) :])) + 1),
            index_col=None,
            skiprows=start,
            skipinitialspace=True,
            skip_blank_lines=False,
            dtype=str if verbatim else text,
            keep_default_na=False,
            na_values=[""],
            low_memory=False,
        )
    frame = frame.set_axis(frame.index + start + 1)
    if names and (extra := frame.iloc[:, len(names) :].notna().any(axis=1)).any():
        raise DataError(f"{path}: row {extra.idxmax()} has more cells than the header")
    return names, frame
