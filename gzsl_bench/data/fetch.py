"""Unpacks the folders of official features from their archive, safely and atomically."""

import shutil
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from gzsl_bench.data.damage import describe_damage
from gzsl_bench.data.downloads import MAX_BYTES
from gzsl_bench.data.official import OFFICIAL_FEATURES, mat_files, read_folder
from gzsl_bench.data.sources import FolderDataset
from gzsl_bench.errors import DataError
from gzsl_bench.files import new_folder
from gzsl_bench.progress import Progress


def unpack_datasets(
    datasets: Sequence[FolderDataset], archive: Path, data_dir: Path, progress: Progress
) -> None:
    """Put `datasets` in `data_dir` from a zip archive. Each is checked before it appears."""
    for dataset in datasets:
        with new_folder(data_dir / dataset.folder) as staged:
            try:
                _unpack(archive, dataset.folder, staged, progress)
                _check(staged, dataset.folder)
            except DataError as error:
                raise DataError(str(error).replace(str(staged), dataset.folder)) from error


def _unpack(archive: Path, folder: str, staged: Path, progress: Progress) -> None:
    try:
        with zipfile.ZipFile(archive) as opened:
            members = _members(opened, folder)
            for done, (name, member) in enumerate(members.items()):
                progress(f"unpacking {folder}", done, len(members))
                with opened.open(member) as source, (staged / name).open("wb") as target:
                    shutil.copyfileobj(source, target)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise DataError(describe_damage(archive, "zip", error)) from error


def _members(archive: zipfile.ZipFile, folder: str) -> dict[str, zipfile.ZipInfo]:
    """The files directly inside `folder`, by base name: the only part of a path that is used."""
    found: dict[PurePosixPath, dict[str, zipfile.ZipInfo]] = {}
    for member in archive.infolist():
        path = PurePosixPath(member.filename.replace("\\", "/"))
        if path.is_absolute() or ".." in path.parts or ":" in path.name:
            raise DataError(f"the archive has an unsafe path, {member.filename!r}")
        wanted = path.parent.name.lower() == folder.lower()
        if wanted and not member.is_dir() and not path.name.startswith("."):
            found.setdefault(path.parent, {})[path.name] = member
    if not found:
        raise DataError(f"the archive has no folder {folder}")
    if len(found) > 1:
        raise DataError(f"the archive has several folders {folder}: {', '.join(map(str, found))}")
    (members,) = found.values()
    if sum(member.file_size for member in members.values()) > MAX_BYTES:
        raise DataError(f"{folder} unpacks to more than the limit of {MAX_BYTES >> 30} GiB")
    return members


def _check(staged: Path, folder: str) -> None:
    stems = [stem for stem in mat_files(staged) if not stem.endswith("_splits")]
    features = stems[0] if stems and OFFICIAL_FEATURES not in stems else None
    read_folder(staged, folder, features)
