"""A dataset as a folder of its own. docs/data.md describes the format."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gzsl_bench.data.arrays import map_array, read_arrays, write_blocks
from gzsl_bench.data.dataset import Dataset
from gzsl_bench.errors import DataError
from gzsl_bench.files import new_folder, require_room

FORMAT_VERSION = 2
MANIFEST = "dataset.json"
_FEATURES, _OTHERS = "features.npy", "arrays.npz"
_REQUIRED_ARRAYS = ("labels", "trainval_rows", "test_rows")
_ARRAYS = (*_REQUIRED_ARRAYS, "semantics", "validation_classes", "holdout_rows", "groups")
_TEXTS = ("features_name", "semantics_name", "note", "class_names")
_SINCE_FORMAT_2 = ("shared_space", "feature_names", "encoder", "identity")


def store(
    folder: Path,
    shape: tuple[int, int],
    blocks: Iterable[NDArray[Any]],
    identity: str | None = None,
    **fields: Any,
) -> Dataset:
    """Write the features' `blocks` and a `Dataset`'s other `fields`, whole or not at all."""
    require_room(folder, 4 * shape[0] * shape[1])
    name = folder.resolve().name
    with new_folder(folder) as staged:
        with (staged / _FEATURES).open("wb") as file, np.errstate(over="ignore"):
            write_blocks(file, shape, blocks)
        # In a function of its own, since Windows renames no folder while a file in it is mapped.
        _write_the_rest(staged, name, identity, fields)
    return read_stored(folder, name)


def _write_the_rest(folder: Path, name: str, identity: str | None, fields: dict[str, Any]) -> None:
    dataset = Dataset(name=name, features=map_array(folder / _FEATURES), **fields)
    if identity is not None:
        dataset = dataset.identified_as(identity)
    arrays = {key: a for key in _ARRAYS if (a := getattr(dataset, key)) is not None}
    np.savez(folder / _OTHERS, **arrays)
    manifest = {key: getattr(dataset, key) for key in (*_TEXTS, *_SINCE_FORMAT_2)}
    text = json.dumps({"format_version": FORMAT_VERSION} | manifest, indent=1)
    (folder / MANIFEST).write_text(text + "\n")


def read_stored(folder: Path, name: str) -> Dataset:
    """The features stay memory-mapped."""
    path = folder / MANIFEST
    try:
        manifest = json.loads(path.read_bytes())
        if manifest["format_version"] > FORMAT_VERSION:
            raise DataError(f"{path}: format {manifest['format_version']} needs a newer gzsl-bench")
        fields = {key: manifest[key] for key in _TEXTS}
        fields |= {key: manifest.get(key) for key in _SINCE_FORMAT_2}
        if identity := fields["identity"]:
            fields["identity"] = {key: str(identity[key]) for key in ("fingerprint", "digest")}
    except (ValueError, KeyError, TypeError) as error:
        raise DataError(f"{path}: damaged ({type(error).__name__}: {error})") from error
    arrays = read_arrays(folder / _OTHERS, _REQUIRED_ARRAYS)
    fields |= {key: arrays[key] for key in _ARRAYS if key in arrays}
    features = map_array(folder / _FEATURES)
    try:
        return Dataset(name=name, features=features, **fields)
    except DataError as error:
        raise DataError(f"{folder}: {error}") from error
