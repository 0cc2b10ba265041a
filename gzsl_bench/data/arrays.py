"""Reads and writes NumPy files, and never a pickle."""

import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile, gettempdir
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from gzsl_bench.data.damage import describe_damage
from gzsl_bench.errors import DataError
from gzsl_bench.files import require_room

BLOCK_ROWS = 16_384
MAPPED_FROM_BYTES = 2**29


def read_arrays(path: Path, required: Sequence[str] = ()) -> dict[str, NDArray[Any]]:
    """The arrays of an .npz file, by lower-case name."""
    with _explaining(path, ".npz"), np.lib.npyio.NpzFile(path.open("rb"), own_fid=True) as archive:
        arrays = {name.lower(): archive[name] for name in archive}
    if missing := ", ".join(f"'{name}'" for name in required if name not in arrays):
        raise DataError(f"{path}: missing key {missing}; it has {', '.join(arrays) or 'none'}")
    return arrays


def array_names(path: Path) -> list[str]:
    with _explaining(path, ".npz"), zipfile.ZipFile(path) as archive:
        return [name.removesuffix(".npy") for name in archive.namelist()]


def read_array(path: Path, name: str) -> NDArray[Any]:
    """One array of an .npz file."""
    with _explaining(path, ".npz"), np.lib.npyio.NpzFile(path.open("rb"), own_fid=True) as archive:
        return archive[name]


def map_array(path: Path) -> NDArray[Any]:
    """An .npy file, memory-mapped and read-only."""
    with _explaining(path, ".npy"):
        return np.lib.format.open_memmap(path, "r")


def row_blocks(array: NDArray[Any], rows: NDArray[Any] | None = None) -> Iterator[NDArray[Any]]:
    """An array, or some of its rows, in blocks."""
    for start in range(0, len(array if rows is None else rows), BLOCK_ROWS):
        block = slice(start, start + BLOCK_ROWS)
        yield array[block if rows is None else rows[block]]


def write_blocks(file: BinaryIO, shape: tuple[int, int], blocks: Iterable[NDArray[Any]]) -> None:
    """A single-precision .npy file. Written through a mapping, a full disk would be a crash."""
    header = {"descr": "<f4", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file, header)
    for block in blocks:
        file.write(np.ascontiguousarray(block, "<f4").data)


def gathered(
    shape: tuple[int, int], blocks: Iterable[NDArray[Any]], folder: Path | None = None
) -> NDArray[np.float32]:
    """The blocks as one matrix. A large one is read-only, and mapped from an unnamed file."""
    if (size := 4 * shape[0] * shape[1]) < MAPPED_FROM_BYTES:
        matrix, start = np.empty(shape, np.float32), 0
        for block in blocks:
            matrix[start : (start := start + len(block))] = block
        return matrix
    require_room(folder or Path(gettempdir()), size)
    with TemporaryFile(dir=folder) as file:
        write_blocks(file, shape, blocks)
        file.flush()
        start = file.tell() - size
        return np.asarray(np.memmap(file, np.float32, "r", start, shape))


@contextmanager
def _explaining(path: Path, kind: str) -> Iterator[None]:
    if not path.is_file():
        raise DataError(f"{path}: no such file")
    try:
        yield
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        if "object" in str(error).lower():
            raise DataError(
                f"{path}: holds pickled Python objects, which are never loaded; "
                "save numbers, or text with `array.astype(str)`"
            ) from error
        raise DataError(f"{path}: {describe_damage(path, kind, error)}") from error
