"""Lists what there is to encode: a folder of images by class, or a table of texts."""

from dataclasses import dataclass, field
from pathlib import Path

from gzsl_bench.data.checks import Ints
from gzsl_bench.errors import DataError, UsageError
from gzsl_bench.importing import folders
from gzsl_bench.importing.columns import Column, Source
from gzsl_bench.importing.joins import Facts
from gzsl_bench.importing.roles import Reader, assign_rows
from gzsl_bench.importing.rows import combined

_NOT_IMAGES = {".txt", ".csv", ".json", ".jsonl", ".xml", ".md", ".db", ".ini", ".mat", ".npy"}


@dataclass(frozen=True)
class Items:
    """Images' paths or texts, with their labels."""

    inputs: list[str]
    labels: list[str]
    splits: list[str] | None
    are_images: bool
    groups: Ints | None = None
    reading: list[str] = field(default_factory=list)


def list_items(
    source: Path,
    text_column: str | None = None,
    label_column: str | None = None,
    *,
    test: Path | None = None,
    group_column: str | None = None,
    ignore: str | None = None,
) -> Items:
    if test is not None and test.is_dir() != source.is_dir() and test.exists() and source.exists():
        raise UsageError("the source and --test must both be folders, or both tables")
    reader = Reader(label_column, text_column, group_column, ignore=ignore)
    if source.is_dir() and (text_column or label_column or group_column):
        raise UsageError(f"{source} is a folder, which has no columns")
    read = _images if source.is_dir() else _texts
    inputs, facts = zip(*(read(reader, path) for path in (source, test) if path), strict=True)
    reader.require_all_found()
    labels, splits, groups = combined(facts[:1], facts[1:])
    every = [item for listed in inputs for item in listed]
    return Items(every, labels, splits, source.is_dir(), groups, reader.reading())


def is_image(file: Path) -> bool:
    """Anything that is not plainly something else, so that a damaged image is not skipped."""
    return file.suffix.lower() not in _NOT_IMAGES


def _images(reader: Reader, root: Path) -> tuple[list[str], Facts]:
    files, report = folders.list_files(
        root, lambda file: len(file.parts) > 1 and is_image(file), reader.ignore
    )
    if not files:
        raise DataError(f"{root}: no images; it must hold a folder of them for each class")
    reader.sources.append(report)
    members = folders.members(root, files, report)
    if stray := next((member.path for member in members if not member.in_class_folder), None):
        raise DataError(
            f"{stray} is in a train or test folder, but in no class's folder; "
            f"move it, or give --ignore '{stray.parent.name}'"
        )
    splits = [member.split for member in members if member.split]
    return [str(m.path) for m in members], Facts([m.label for m in members], splits or None)


def text_column_of(reader: Reader, source: Source) -> Column:
    """Gives every column of a table of texts its role."""
    if not source.is_table:
        raise DataError(f"{source.name} holds arrays, not a table of texts")
    for wanted in (reader.text_column, reader.label_column, reader.group_column, reader.id_column):
        if wanted is not None:
            source.require(str(wanted))
    assign_rows(source, of_texts=True)
    for column in source.having("feature"):
        column.assign("ignored", "not text")
    return _required(source, "text")


def _required(source: Source, role: str) -> Column:
    if column := source.only(role, f"--{role}-column NAME"):
        return column
    how = "NAME" if source.has_header else "NUMBER, from 1"
    raise DataError(f"{source.name}: no column '{role}'; name it with --{role}-column {how}")


def _texts(reader: Reader, path: Path) -> tuple[list[str], Facts]:
    source = reader.open(path, "texts")
    texts, label = text_column_of(reader, source), _required(source, "label")
    first = label.names()[0]
    if not source.has_header and label.cells.count(first) == 1 and " " not in texts.cells[0]:
        raise DataError(
            f"{source.name}: its first row may be a header; if so, give --label-column '{first}'"
        )
    return texts.names(), Facts.of(source)
