"""Reads what a fitted model is asked about: features, texts or images, without labels."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from gzsl_bench.data.arrays import gathered
from gzsl_bench.data.damage import other_format
from gzsl_bench.errors import DataError
from gzsl_bench.importing import folders, items
from gzsl_bench.importing.columns import Source
from gzsl_bench.importing.formats import uncompressed
from gzsl_bench.importing.roles import Reader
from gzsl_bench.importing.rows import Expected, read_part
from gzsl_bench.importing.tables import open_text


@dataclass(frozen=True)
class Unlabelled:
    inputs: Any
    """A matrix of features, a list of texts or a list of images' paths."""
    ids: list[str]
    reading: list[str]


def read_unlabelled(
    path: str | Path,
    kind: Literal["features", "texts", "images"],
    *,
    dimensions: int | None = None,
    names: list[str] | None = None,
    text_column: str | None = None,
    id_column: str | None = None,
    ignore: str | None = None,
    keep: str | None = None,
) -> Unlabelled:
    """The ids are those of an id column, the images' paths, or else row numbers from 1.

    A table with a header must have the model's features, under their `names`, in any order.
    """
    path = Path(path).expanduser()
    reader = Reader(None, text_column, None, id_column, ignore, keep)
    if kind == "images":
        return _images(path, ignore)
    if kind == "texts" and not text_column and uncompressed(path).suffix.lower() in ("", ".txt"):
        return _lines(path)
    inputs: Any
    if kind == "features":
        expected = Expected(dimensions, names, ignored=("label", "split"))
        part = read_part(reader, path, "features", {}, expected)
        source, inputs = part.source, gathered(part.matrix.shape, part.matrix.blocks())
    else:
        source = reader.open(path, "texts")
        if [column.kind for column in source.columns if source.is_table] == ["text"]:
            source.columns[0].role = "text"
        inputs = items.text_column_of(reader, source).names()
    reader.require_all_found()
    return Unlabelled(inputs, _ids(source, len(inputs)), reader.reading())


def _ids(source: Source, count: int) -> list[str]:
    ids = sorted(source.having("id"), key=lambda c: (not c.chosen, c.repeats, c.hint == "counter"))
    return ids[0].cells if ids else [str(row) for row in range(1, count + 1)]


def _images(path: Path, ignore: str | None) -> Unlabelled:
    if path.is_file():
        return Unlabelled([str(path)], [path.name], [])
    if not path.exists():
        raise DataError(f"{path}: no such file or folder")
    files, report = folders.list_files(path, items.is_image, ignore)
    if not files:
        raise DataError(f"{path}: no images")
    report.notes.insert(0, f"{len(files):,} images")
    return Unlabelled(
        [str(path / f) for f in files], [f.as_posix() for f in files], report.reading()
    )


def _lines(path: Path) -> Unlabelled:
    if str(path) != "-" and (problem := other_format(path) if path.is_file() else "no such file"):
        raise DataError(f"{path}: {problem}")
    try:
        with sys.stdin if str(path) == "-" else open_text(path) as file:
            texts = {str(n): line.strip() for n, line in enumerate(file, 1) if line.strip()}
    except UnicodeDecodeError as error:
        raise DataError(f"{path}: not UTF-8 text; save it as UTF-8") from error
    if not texts:
        raise DataError(f"{path}: the file is empty")
    return Unlabelled([*texts.values()], [*texts], [f"{path}: {len(texts):,} texts, one a line"])
