"""Finds the class and the split of each file in a folder."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from gzsl_bench.errors import DataError
from gzsl_bench.importing.columns import Source
from gzsl_bench.importing.formats import uncompressed
from gzsl_bench.importing.names import IS_TEST, listing, words


@dataclass(frozen=True)
class Member:
    path: Path
    label: str
    split: str | None
    in_class_folder: bool


def list_files(
    root: Path, wanted: Callable[[Path], bool], ignore: str | None
) -> tuple[list[Path], Source]:
    """The wanted files below `root`, relative to it, and a note of the others."""
    patterns = [pattern.strip().rstrip("/") for pattern in (ignore or "").split(",")]
    files: list[Path] = []
    others: list[Path] = []
    for file in (path.relative_to(root) for path in _walk(root, ())):
        is_ignored = any(fnmatch(part, pattern) for part in file.parts for pattern in patterns)
        (files if wanted(file) and not is_ignored else others).append(file)
    notes = [f"{'ignored':<11} {listing(map(Path.as_posix, others))}"] if others else []
    return files, Source(str(root), [], is_table=False, notes=notes)


def _walk(folder: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    """Through links too, unless they lead back. Hidden files are those of the system."""
    if (real := folder.resolve()) not in above:
        for path in sorted(folder.iterdir()):
            if not path.name.startswith((".", "__MACOSX")):
                yield from _walk(path, (*above, real)) if path.is_dir() else [path]


def members(root: Path, files: list[Path], report: Source) -> list[Member]:
    """`[SPLIT/]CLASS/FILE`, `CLASS/SPLIT/FILE` or `[SPLIT/]CLASS.SUFFIX`."""
    tops = Counter(file.parts[0] for file in files)
    splits = _split_folders(root, files)
    found = []
    for file in files:
        split, parts = splits.get(file.parts[0]), file.parts
        if split:
            parts = parts[1:]
        elif len(parts) > 2 and words(parts[1]) in IS_TEST:
            split = words(parts[1])
        label = parts[0] if len(parts) > 1 else uncompressed(file).stem
        found.append(Member(root / file, label, split, len(parts) > 1))
    if len(tops) == 1 and not splits and all(len(file.parts) > 2 for file in files):
        raise DataError(f"{root}: the classes' folders seem to be in {root / files[0].parts[0]}")
    if len({member.split is None for member in found}) > 1:
        stray = next(member.path for member in found if member.split is None)
        raise DataError(f"{stray} is in no train or test folder, but other files are")
    labels = dict.fromkeys(member.label for member in found)
    report.notes.insert(0, f"{'label':<11} the names {listing(labels)} ({len(files):,} files)")
    if found[0].split:
        given = dict.fromkeys(member.split for member in found)
        report.notes.insert(1, f"{'split':<11} the folders {listing(given)}")
    return found


def _split_folders(root: Path, files: list[Path]) -> dict[str, str]:
    """A class may be called `train`, so a split is known by the classes in it."""
    inside: dict[str, set[str]] = {}
    for top, *rest in (file.parts for file in files):
        inside.setdefault(top, set()).update(rest[:1] if len(rest) > 1 else ())
    said = {top: [word for word in words(top).split() if word in IS_TEST] for top in inside}
    if all(said.values()) and not any(len(file.parts) == 1 for file in files):
        return {top: found[0] for top, found in said.items()}
    if all(words(name) in IS_TEST for names in inside.values() for name in names):
        inside = {top: set() for top in inside}
    splits = [top for top in inside if words(top) in IS_TEST]
    others = [top for top in inside if top not in splits]
    if others and (len(splits) > 1 or any(len(inside[top]) > len(others) for top in splits)):
        raise DataError(
            f"{root}: {listing(splits)} look like splits, but {listing(others)} do not; "
            f"move them away, or give --ignore '{','.join(others[:5])}'"
        )
    return {}
