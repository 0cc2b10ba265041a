"""Checks on a dataset's arrays. `what` names the array, and its file if it has one."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gzsl_bench.errors import DataError

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]


def _numbers(values: object, what: str) -> NDArray[Any]:
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise DataError(f"{what} is not a rectangular array") from error
    if array.dtype.kind not in "biuf":
        raise DataError(f"{what} must be a dense array of real numbers")
    if array.size == 0:
        raise DataError(f"{what} is empty")
    return array


def finite_matrix(values: object, what: str, dtype: type[np.floating[Any]]) -> Floats:
    """`values` as a C-ordered matrix of finite numbers."""
    array = _numbers(values, what)
    if array.ndim != 2:
        raise DataError(f"{what} must be a matrix, but has shape {array.shape}")
    with np.errstate(over="ignore"):
        matrix = np.ascontiguousarray(array, dtype=dtype)
    if not (np.isfinite(matrix.min()) and np.isfinite(matrix.max())):
        bad = np.count_nonzero(~np.isfinite(matrix))
        raise DataError(f"{what} holds NaN or infinite values ({bad} of {matrix.size})")
    return matrix


def indices(values: object, what: str, count: int, first: int = 0) -> Ints:
    """A vector of positions among `count` things numbered from `first`, made 0-based."""
    array = np.atleast_1d(_numbers(values, what).squeeze())
    if array.ndim != 1:
        raise DataError(f"{what} must be a vector, but has shape {array.shape}")
    fractional = array[~np.isfinite(array) | (array != np.round(array))]
    if len(fractional):
        raise DataError(f"{what} holds {fractional[0]}, but NaN and fractions are not indices")
    if array.min() < first:
        raise DataError(f"{what} holds the index {array.min():.0f}, but indices start at {first}")
    if array.max() >= count + first:
        raise DataError(
            f"{what} holds the index {array.max():.0f}, past the end ({count + first - 1})"
        )
    return array.astype(np.int64) - first


def labels(values: object, n_classes: int, no_class: int) -> Ints:
    """Like `indices`, but `no_class` is allowed too."""
    array = _numbers(values, "labels")
    has_none = array == no_class
    found = indices(np.where(has_none, 0, array), "labels", n_classes)
    return np.where(has_none.reshape(-1), no_class, found)


def groups(values: object, n_rows: int) -> Ints:
    """Groups named in any way, as numbers from 0."""
    array = np.asarray(values)
    if array.shape != (n_rows,):
        raise DataError(f"groups must name one for each of {n_rows} rows, not {array.shape}")
    if any(name is None or str(name) in ("nan", "<NA>", "NaT") for name in set(array.tolist())):
        raise DataError("some rows have no group; give each a group of its own")
    names = array.astype(str) if array.dtype == object else array
    return np.unique(names, return_inverse=True)[1].astype(np.int64)


def distinct_rows(values: object, what: str, count: int, first: int = 0) -> Ints:
    """Like `indices`, for a list that may name each row only once."""
    rows = indices(values, what, count, first)
    repeated = np.flatnonzero(np.bincount(rows) > 1)
    if len(repeated):
        raise DataError(f"{what} lists row {repeated[0] + first} more than once")
    return rows


def require_disjoint(left: Ints, right: Ints, what: str, things: str, first: int = 0) -> None:
    shared = np.unique(left[np.isin(left, right)])
    if len(shared):
        raise DataError(
            f"{what} overlap: they share {len(shared)} of their {things} "
            f"(the first is {shared[0] + first})"
        )
