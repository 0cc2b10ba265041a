"""Takes the matrix of numbers from a table or a file of arrays."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gzsl_bench.data.arrays import BLOCK_ROWS
from gzsl_bench.errors import DataError
from gzsl_bench.importing.columns import Column, Source
from gzsl_bench.importing.roles import the_array


@dataclass(frozen=True)
class Matrix:
    file: str
    stored: Any
    """An array, in memory or on disk."""
    is_turned: bool = False

    @property
    def shape(self) -> tuple[int, int]:
        rows, width = self.stored.shape
        return (width, rows) if self.is_turned else (rows, width)

    def blocks(self, dtype: type[np.floating[Any]] = np.float32) -> Iterator[NDArray[Any]]:
        for start in range(0, self.shape[0], BLOCK_ROWS):
            rows = slice(start, start + BLOCK_ROWS)
            with np.errstate(over="ignore"):
                block = np.asarray(
                    self.stored[:, rows].T if self.is_turned else self.stored[rows], dtype
                )
            if not (finite := np.isfinite(block)).all():
                row = start + finite.all(axis=1).argmin() + 1
                raise DataError(f"{self.file}: row {row} holds NaN or infinite values")
            yield block


def from_columns(source: Source, columns: Sequence[Column], dtype: Any) -> NDArray[Any]:
    if not columns:
        raise DataError(f"{source.name}: no column of numbers")
    with np.errstate(over="ignore"):
        return np.vstack([column.numbers.T for column in columns], dtype=dtype).T


def from_array(source: Source, role: str, one_row: bool = False) -> Matrix:
    """With `one_row`, a vector is a row."""
    array = the_array(source, role).values
    if array.ndim > 2 and set(array.shape[2:]) == {1}:
        array = np.asarray(array).reshape(array.shape[:2])
    if one_row and array.ndim == 1:
        array = array[None]
    if array.dtype.kind not in "biuf" or array.ndim != 2 or not array.size:
        raise DataError(
            f"{source.name}: the {role}s must be a dense matrix of real numbers, "
            f"not {array.dtype} of the shape {array.shape}"
        )
    return Matrix(source.name, array)


def oriented(matrix: Matrix, source: Source, rows: int | None, width: int | None) -> Matrix:
    """Arrays are often stored as dimensions × rows. MATLAB's are so as often as not."""
    fitting = [
        way
        for way in (matrix, replace(matrix, is_turned=True))
        if rows in (None, way.shape[0]) and width in (None, way.shape[1])
    ]
    if len(fitting) == 2 and source.is_matlab:
        is_square = matrix.shape[0] == matrix.shape[1]
        advice = "save it as .npy" if is_square else "give the length of a row as --dimensions N"
        raise DataError(
            f"{source.name}: a {matrix.shape} matrix may hold rows either way; {advice}"
        )
    return fitting[0] if fitting else matrix
