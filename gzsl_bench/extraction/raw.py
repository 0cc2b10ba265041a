"""Gathers a recipe's raw files: from their official addresses, a mirror, or the user's disk."""

import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path, PurePosixPath
from tempfile import mkdtemp
from typing import IO

from gzsl_bench.data.downloads import MAX_BYTES, is_address, local_path
from gzsl_bench.data.recipes import checksum
from gzsl_bench.data.sources import Download
from gzsl_bench.errors import DataError, UsageError
from gzsl_bench.progress import Progress

_ARCHIVES = (".zip", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz")


class RawFiles:
    """Archives are unpacked in `scratch`. The user's own files are only read."""

    def __init__(
        self,
        downloads: Sequence[Download],
        download: Callable[[str, str], Path],
        scratch: Path,
        progress: Progress,
    ) -> None:
        self._wanted = {wanted.name: wanted for wanted in downloads}
        self._inner = {wanted.inner for wanted in downloads}
        self._download, self._scratch, self._progress = download, scratch, progress
        self.mismatches: list[str] = []
        """The local files that have a download's name, but not its checksum."""

    def gather(self, origins: Sequence[str]) -> list[Path]:
        named: list[tuple[str, Path]] = []
        if not origins:
            named = [(w.name, self._download(w.url, w.sha256)) for w in self._wanted.values()]
        for origin in origins:
            named += self._mirrored(origin) if is_address(origin) else self._local(origin)
        return [file for name, path in named for file in self._opened(name, path)]

    def _mirrored(self, address: str) -> list[tuple[str, Path]]:
        """The address of one of the files, or of a folder with all of them."""
        if wanted := self._wanted.get(Download(address, "").name):
            return [(wanted.name, self._download(address, wanted.sha256))]
        return [
            (name, self._download(f"{address.rstrip('/')}/{name}", wanted.sha256))
            for name, wanted in self._wanted.items()
        ]

    def _local(self, origin: str) -> list[tuple[str, Path]]:
        path = local_path(origin)
        if path.is_file():
            return [self._recognised(path)]
        if not path.is_dir():
            raise UsageError(f"{origin}: no such file or folder, and not an http(s) address")
        if all((path / name).is_file() for name in self._wanted):
            return [self._recognised(path / name) for name in self._wanted]
        return [
            self._recognised(file) if file.name in self._wanted else (file.name, file)
            for file in sorted(path.rglob("*"))
            if file.is_file()
            and not _is_hidden(file.relative_to(path).parts)
            and (file.name in {*self._wanted, *self._inner} or not file.name.endswith(_ARCHIVES))
        ]

    def _recognised(self, path: Path) -> tuple[str, Path]:
        """By its checksum, since a browser may have renamed it."""
        actual = checksum(path)
        for wanted in self._wanted.values():
            if wanted.sha256 == actual:
                return wanted.name, path
        if path.name in self._wanted:
            expected = self._wanted[path.name].sha256
            self.mismatches.append(f"{path}: its SHA-256 is {actual}, not {expected}")
        return path.name, path

    def _opened(self, name: str, path: Path) -> list[Path]:
        if name.endswith(_ARCHIVES):
            return self._unpacked(name, path)
        if path.name == name:
            return [path]
        return [shutil.copyfile(path, Path(mkdtemp(dir=self._scratch), name))]

    def _unpacked(self, name: str, archive: Path) -> list[Path]:
        folder, files, size = Path(mkdtemp(dir=self._scratch)), [], 0
        try:
            for inside, length, source in _members(name, archive):
                parts = PurePosixPath(inside.replace("\\", "/")).parts
                if parts[0] == "/" or ".." in parts or ":" in inside:
                    raise DataError(f"{name} has an unsafe path, {inside!r}")
                if (size := size + length) > MAX_BYTES:
                    raise DataError(f"{name} unpacks to over the limit of {MAX_BYTES >> 30} GiB")
                if _is_hidden(parts):
                    continue
                self._progress(f"unpacking {name}", size, None)
                file = folder.joinpath(*parts)
                file.parent.mkdir(parents=True, exist_ok=True)
                with file.open("wb") as target:
                    shutil.copyfileobj(source, target)
                is_inner = file.name in self._inner and file.name != name
                files += self._unpacked(file.name, file) if is_inner else [file]
        except (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError) as error:
            cause = str(error).partition("\n")[0].rstrip(":")
            raise DataError(f"{name} is truncated or damaged ({cause})") from error
        return files


def _members(name: str, archive: Path) -> Iterator[tuple[str, int, IO[bytes]]]:
    """Plain files only, so that no link can lead out of the folder."""
    if name.endswith(".zip"):
        with zipfile.ZipFile(archive) as zipped:
            for entry in zipped.infolist():
                if not entry.is_dir():
                    with zipped.open(entry) as source:
                        yield entry.filename, entry.file_size, source
        return
    with tarfile.open(archive, "r|*") as tarred:
        for member in tarred:
            if member.isfile() and (stream := tarred.extractfile(member)):
                yield member.name, member.size, stream


def _is_hidden(parts: Sequence[str]) -> bool:
    return any(part.startswith((".", "__MACOSX")) for part in parts)
