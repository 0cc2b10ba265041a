"""Reads text, Excel, Parquet and JSON tables as people save them."""

import bz2
import csv
import gzip
import io
import json
import lzma
import zipfile
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any

from gzsl_bench.errors import DataError
from gzsl_bench.importing import layout
from gzsl_bench.importing.cells import has_decimal_comma, is_number
from gzsl_bench.importing.columns import Column, Source
from gzsl_bench.importing.names import hint, name_key

_SAMPLE_LINES = 60
_LONGEST_CELL = 2**24
_EXACT_BYTES = 2**27
"""A larger table of classes is a vocabulary of word vectors, too large to hold as text."""


def _zipped(path: Path) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        members = [name for name in archive.namelist() if not name.startswith("__MACOSX")]
        if len(members) != 1:
            raise DataError(f"{path}: this is a zip archive of several files; unpack it")
        return archive.open(members[0])


COMPRESSED: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open, ".zip": _zipped}


def open_text(path: Path) -> IO[str]:
    opener = COMPRESSED.get(path.suffix.lower(), partial(open, mode="rb"))
    return io.TextIOWrapper(opener(path), encoding="utf-8-sig")


def from_frame(name: str, frame: Any) -> Source:
    """A data frame. Its index is a column, unless it only counts the rows."""
    import pandas as pd

    if any(frame.index.names) or not frame.index.equals(pd.RangeIndex(len(frame))):
        levels = [level or f"Unnamed: {n}" for n, level in enumerate(frame.index.names)]
        frame = frame.rename_axis(levels).reset_index(allow_duplicates=True)
    return _source(name, list(map(str, frame.columns)), frame.set_axis(range(1, len(frame) + 1)))


def from_mapping(name: str, described: Mapping[Any, Any]) -> Source:
    import pandas as pd

    return from_frame(
        name, pd.DataFrame({"class": list(described), "value": [*described.values()]})
    )


def read_parquet(path: Path) -> Source:
    import pandas as pd

    return from_frame(str(path), pd.read_parquet(path))


def read_json(path: Path) -> Source:
    """A record a line, a list of records, or an object that describes each class."""
    import pandas as pd

    with open_text(path) as file:
        text = file.read()
    try:
        records = json.loads(text)
    except json.JSONDecodeError:
        records = []
        for number, line in enumerate(text.split("\n"), 1):
            try:
                records += [json.loads(line)] if line.strip() else []
            except json.JSONDecodeError as error:
                raise DataError(f"{path}: line {number} is not JSON ({error.msg})") from error
    if isinstance(records, dict):
        if ".json" in map(str.lower, path.suffixes):
            return from_mapping(str(path), records)
        records = [records]
    return from_frame(str(path), pd.DataFrame(records))


def read_excel(path: Path, named: Collection[str], key: str | None) -> tuple[Source, str | None]:
    """Also returns the key, unless it was the name of a sheet."""
    import pandas as pd

    sheets = pd.read_excel(path, None, header=None, dtype=str, na_filter=False, engine="openpyxl")
    # A sheet of notes has one column.
    tables = [name for name, sheet in sheets.items() if sheet.shape[1] > 1]
    tables = tables or [name for name, sheet in sheets.items() if sheet.size]
    if key in sheets:
        tables, key = [key], None
    if len(tables) != 1:
        raise DataError(f"{path}: {len(tables)} sheets hold a table: {tables}; give {path}:SHEET")
    source = _from_cells(path, sheets[tables[0]].fillna("an error").map(str.strip), named)
    source.notes += [f"sheet '{name}' is ignored" for name in sheets if name != tables[0]]
    return source, key


def read_text(path: Path, named: Collection[str], exact: bool) -> Source:
    """Unless `exact`, numbers are parsed quickly, to more digits than single precision holds."""
    import pandas as pd

    csv.field_size_limit(_LONGEST_CELL)
    exact = exact and path.stat().st_size < _EXACT_BYTES
    with open_text(path) as file:
        sample = "".join(islice(file, _SAMPLE_LINES))
        separator = layout.find_separator(sample)
        file.seek(0)
        if separator == layout.NO_SEPARATOR:
            return _from_cells(path, _lines(file), named)
        rows = layout.split_rows(sample, separator)
        names, start = _start(path, rows, named)
        width = max(map(len, rows[start - bool(names) :]), default=1)
        if names[:1] == ["#"] and len(names) == width > max(map(len, rows[start:]), default=0):
            names = names[1:]
        decimal_comma = separator != "," and any(has_decimal_comma(c) for r in rows for c in r)
        frame = pd.read_csv(
            file,
            sep=separator,
            # One more, for the rows that end in a separator.
            names=range(width + 1),
            skiprows=start,
            skipinitialspace=True,
            skip_blank_lines=False,
            quoting=layout.quoting(sample, separator),
            dtype=object
            if decimal_comma or exact
            else dict.fromkeys(_verbatim(names, width, named), object),
            keep_default_na=False,
            na_values=[""],
            low_memory=False,
        )
    frame.index += start + 1
    if names and (extra := frame.iloc[:, len(names) :].notna().any(axis=1)).any():
        raise DataError(f"{path}: row {extra.idxmax()} has more cells than the header")
    return _source(str(path), names, frame, decimal_comma, start - bool(names))


def _verbatim(names: Sequence[str], width: int, named: Collection[str]) -> list[int]:
    """The columns that may hold names, where 01 is not 1 and 1.10 is not 1.1."""
    return [
        n
        for n, name in enumerate([*names, *[""] * (width - len(names))])
        if width <= 3 or n == 0 or hint(name) or name_key(name) in named or str(n + 1) in named
    ]


def _lines(file: IO[str]) -> Any:
    """One column, or two if each line starts with an id and a space, as CUB's do."""
    import pandas as pd

    rows = csv.reader(file, delimiter=layout.NO_SEPARATOR, skipinitialspace=True)
    lines = [row[0].strip() if row else "" for row in rows]
    body = [line for line in lines if line][1:]
    if body and all(" " in line for line in lines if line):
        ids = [line.partition(" ")[0] for line in body]
        if len(set(ids)) == len(ids) and all(is_number(text) or "." in text for text in ids):
            return pd.DataFrame([line.split(maxsplit=1) for line in lines], dtype=object).fillna("")
    return pd.DataFrame({0: lines}, dtype=object)


def _start(path: Path, rows: Sequence[layout.Row], named: Collection[str]) -> tuple[list[str], int]:
    """The columns' names, and the position of the first row of data."""
    if not any(map(any, rows)):
        raise DataError(f"{path}: the file is empty")
    position, is_header = layout.find_start(rows, named)
    if not is_header:
        return [], position
    return [name.removeprefix("# ") for name in rows[position]], position + 1


def _from_cells(path: Path, frame: Any, named: Collection[str]) -> Source:
    names, start = _start(path, frame[:_SAMPLE_LINES].to_numpy().tolist(), named)
    frame.index += 1
    return _source(str(path), names, frame[start:].mask(frame == ""), above=start - bool(names))


def _source(
    name: str, names: list[str], frame: Any, decimal_comma: bool = False, above: int = 0
) -> Source:
    if frame.shape[1] and frame.iloc[:, 0].isna().any():
        frame = frame.dropna(how="all")
    if frame.empty:
        raise DataError(f"{name}: the table has no rows")
    columns: list[Column] = []
    for position, (_, values) in enumerate(frame.items()):
        title = names[position] if position < len(names) else ""
        if title or values.notna().any():
            title = title or (f"Unnamed: {len(columns)}" if names else "")
            columns.append(Column(name, title, position + 1, values.infer_objects, decimal_comma))
    notes = [f"the {above} rows above the table are ignored"] if above else []
    return Source(name, columns, is_table=True, notes=notes)
