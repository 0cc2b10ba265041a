"""Reads MATLAB 5 and 7.3 files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gzsl_bench.data.damage import describe_damage
from gzsl_bench.errors import DataError


def variable_names(path: Path) -> list[str]:
    import h5py
    from scipy.io import whosmat

    if not h5py.is_hdf5(path):
        return [name for name, _, _ in whosmat(path)]
    with h5py.File(path) as file:
        return [name for name in file if not name.startswith("#")]


def read_variables(
    path: Path, required: Sequence[str], optional: Sequence[str] = ()
) -> dict[str, Any]:
    from pymatreader import read_mat

    try:
        variables: dict[str, Any] = read_mat(path, variable_names=[*required, *optional])
    except Exception as error:  # scipy, zlib and h5py each raise their own kinds
        raise DataError(f"{path}: {describe_damage(path, 'MATLAB', error)}") from error
    missing = ", ".join(f"'{name}'" for name in required if name not in variables)
    if missing:
        raise DataError(f"{path}: missing key {missing}")
    return variables
