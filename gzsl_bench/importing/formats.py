"""Opens a file of any format, or an array or data frame, as a list of columns."""

import csv
import re
from collections.abc import Callable, Collection, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gzsl_bench.data.arrays import array_names, map_array, read_array
from gzsl_bench.data.damage import describe_damage, other_format
from gzsl_bench.data.matlab import read_variables, variable_names
from gzsl_bench.errors import DataError
from gzsl_bench.importing import tables
from gzsl_bench.importing.columns import Column, Source
from gzsl_bench.importing.names import name_key

Loaders = dict[str, Callable[[], Any]]

FORMATS = {
    suffix: kind
    for kind, suffixes in {
        "CSV": ".csv .tsv .txt",
        "Excel": ".xlsx .xlsm",
        "Parquet": ".parquet .pq",
        "JSON": ".json .jsonl .ndjson",
        ".npy": ".npy",
        ".npz": ".npz",
        "MATLAB": ".mat",
        "HDF5": ".h5 .hdf5 .hdf .he5",
        "safetensors": ".safetensors",
    }.items()
    for suffix in suffixes.split()
}


def uncompressed(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in tables.COMPRESSED else path


def split_key(given: str | Path) -> tuple[Path, str | None]:
    path = Path(given).expanduser()
    keyed = re.fullmatch(r"(.+?\.\w+):(.+)", str(path))
    return (Path(keyed[1]), keyed[2]) if keyed and not path.exists() else (path, None)


def open_source(given: Any, what: str, named: Collection[str] = (), exact: bool = False) -> Source:
    """`what` names an object that is no file. `named` are the columns that options call for."""
    if not isinstance(given, str | Path):
        return _from_object(given, what)
    path, key = split_key(given)
    if not path.is_file():
        raise DataError(f"{path}: {'this is a folder' if path.is_dir() else 'no such file'}")
    kind = FORMATS.get(uncompressed(path).suffix.lower(), "CSV")
    if kind in ("CSV", "JSON") and (problem := other_format(path)):
        raise DataError(f"{path}: {problem}")
    if kind not in ("CSV", "JSON") and uncompressed(path) != path:
        raise DataError(f"{path}: this {kind} file is compressed; unpack it")
    named = [name_key(name) for name in (*named, key) if name]
    try:
        if kind == "CSV":
            source = tables.read_text(path, named, exact)
        elif kind == "Excel":
            source, key = tables.read_excel(path, named, key)
        elif kind in ("Parquet", "JSON"):
            source = tables.read_json(path) if kind == "JSON" else tables.read_parquet(path)
        else:
            source = _from_arrays(str(path), _ARRAYS[kind](path))
    except UnicodeDecodeError as error:
        raise DataError(f"{path}: not UTF-8 text; save it as CSV UTF-8") from error
    except DataError, MemoryError, PermissionError:
        raise
    except Exception as error:  # pandas, pyarrow, openpyxl and h5py each raise their own kinds
        if isinstance(error, csv.Error) or type(error).__name__ == "ParserError":
            cause = str(error).rpartition("error: ")[2].strip()
            raise DataError(f"{path}: its rows do not form a table ({cause})") from error
        raise DataError(f"{path}: {describe_damage(path, kind, error)}") from error
    source.key = key
    return source


def _from_object(given: Any, what: str) -> Source:
    if isinstance(given, Mapping):
        return tables.from_mapping(what, given)
    if hasattr(given, "iloc"):
        return tables.from_frame(what, given if given.ndim == 2 else given.to_frame())
    array = _as_array(given, what)
    if array.ndim == 1 and array.dtype.kind in "OU":
        for row, value in enumerate(given, 1):
            if value is None or (isinstance(value, float) and np.isnan(value)):
                raise DataError(f"{what}: row {row} is empty")
    return _from_arrays(what, {"": lambda: array})


def _as_array(given: Any, what: str) -> NDArray[Any]:
    try:
        return np.asarray(given)
    except (ValueError, TypeError, RuntimeError) as error:
        raise DataError(f"{what} is not a rectangular array ({error})") from error


def _from_arrays(name: str, loaders: Loaders) -> Source:
    """Only the arrays that get a role are read."""
    columns = [Column(name, key, n, load) for n, (key, load) in enumerate(loaders.items(), 1)]
    return Source(name, columns, is_table=False)


def _hdf5(path: Path) -> Loaders:
    import h5py

    file, names = h5py.File(path), list[str]()
    file.visit(names.append)
    if any("pandas_type" in file[name].attrs for name in names):
        raise DataError(
            f"{path}: this is a pandas HDF store, which is not read; save it as Parquet"
        )
    arrays = {name: file[name] for name in names if isinstance(file[name], h5py.Dataset)}
    return {name: partial(_stored, array) for name, array in arrays.items()}


def _stored(array: Any) -> Any:
    """A large matrix stays on disk, and is read in blocks."""
    return array if array.ndim == 2 and min(array.shape) > 1 else array[()]


def _matlab(path: Path) -> Loaders:
    import h5py

    def load(name: str) -> Any:
        if h5py.is_hdf5(path):
            stored = h5py.File(path)[name]
            if stored.attrs.get("MATLAB_class") in (b"single", b"double") and hasattr(
                stored, "ndim"
            ):
                return _stored(stored)
        return _as_array(read_variables(path, [name])[name], f"{path}: '{name}'")

    return {name: partial(load, name) for name in variable_names(path)}


def _safetensors(path: Path) -> Loaders:
    from safetensors import safe_open

    def load(name: str) -> Any:
        if file.get_slice(name).get_dtype().startswith(("BF", "F8")):
            # NumPy has no such numbers.
            tensors: Any = safe_open(path, "pt")
            return tensors.get_tensor(name).float().numpy()
        return file.get_tensor(name)

    file: Any = safe_open(path, "np")
    return {name: partial(load, name) for name in list(file.keys())}


_ARRAYS: dict[str, Callable[[Path], Loaders]] = {
    ".npy": lambda path: {"": partial(map_array, path)},
    ".npz": lambda path: {name: partial(read_array, path, name) for name in array_names(path)},
    "MATLAB": _matlab,
    "HDF5": _hdf5,
    "safetensors": _safetensors,
}
