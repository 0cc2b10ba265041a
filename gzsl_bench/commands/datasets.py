"""Finds and loads datasets by name or path."""

import os
import shlex
from pathlib import Path
from typing import Any

import numpy as np
from platformdirs import user_data_path

from gzsl_bench.api import BuiltDataset, Dataset
from gzsl_bench.data.official import find_folder, read_folder
from gzsl_bench.data.sources import RecipeDataset
from gzsl_bench.data.splits import Splits
from gzsl_bench.data.stored import MANIFEST, read_stored
from gzsl_bench.errors import DataError, MissingDataError, PluginError, UsageError
from gzsl_bench.files import save_arrays
from gzsl_bench.fitting.guards import blame
from gzsl_bench.registry import Registry

PathLike = str | Path


def data_directory(data_dir: PathLike | None = None) -> Path:
    chosen = data_dir or os.environ.get("GZSL_BENCH_DATA") or user_data_path("gzsl-bench")
    return Path(chosen).expanduser()


def locate(
    dataset: PathLike, data_dir: PathLike | None, registry: Registry
) -> tuple[str, BuiltDataset | Path]:
    """A dataset's name, and its builder or its folder. A registered name wins over a path."""
    path = Path(dataset).expanduser()
    try:
        source = registry.get("dataset", str(dataset)).item
    except UsageError:
        if path.is_dir():
            return path.resolve().name, path
        if path.is_file():
            raise DataError(f"{path} is a file; --dataset takes its folder") from None
        if folder := find_folder(data_directory(data_dir), str(dataset)):
            return folder.name, folder
        if path.name != str(dataset):
            raise DataError(f"{dataset}: no such folder") from None
        raise
    if isinstance(source, BuiltDataset):
        return source.name, source
    root = data_directory(data_dir)
    if folder := find_folder(root, source.folder):
        return source.name, folder
    is_recipe = isinstance(source, RecipeDataset)
    if is_recipe and (path / MANIFEST).is_file():
        return path.resolve().name, path
    option = f" --data-dir {shlex.quote(str(data_dir))}" if data_dir else ""
    raise MissingDataError(
        f"{source.name} is not in {root}. {'Build' if is_recipe else 'Download'} it with "
        f"`gzsl-bench data fetch {source.name}{option}`, "
        "or point --data-dir or GZSL_BENCH_DATA at the folder that holds "
        f"{source.folder}/.",
        source.name,
    )


def load_dataset(
    dataset: PathLike,
    *,
    data_dir: PathLike | None = None,
    features: str | None = None,
    semantics: str | None = None,
    needs_semantics: bool = True,
    registry: Registry | None = None,
) -> Dataset:
    """Read and check a registered dataset, a stored one, or a folder in the official layout."""
    name, place = locate(dataset, data_dir, registry or Registry.discover())
    if not isinstance(place, Path):
        built = _build(place)
    elif (place / MANIFEST).is_file():
        built = read_stored(place, name)
    else:
        return read_folder(place, name, features, semantics, needs_semantics)
    for option, wanted, only in (
        ("features", features, built.features_name),
        ("semantics", semantics, built.semantics_name),
    ):
        if wanted is not None and wanted.lower() != only.lower():
            raise DataError(f"{name} has no {option} '{wanted}', only '{only}'")
    return built


def _build(source: BuiltDataset) -> Dataset:
    try:
        with blame(f"dataset '{source.name}'"):
            built = source.build()
    except DataError as error:
        raise DataError(f"dataset '{source.name}': {error}") from error
    if not isinstance(built, Dataset):
        raise PluginError(f"dataset '{source.name}' returned {type(built).__name__}, not Dataset")
    return built


def export_split(dataset: Dataset, path: PathLike, seed: int = 0) -> None:
    """Save the rows that a model trained elsewhere may learn from, and those it must score."""
    splits = Splits.of(dataset, seed)
    arrays: dict[str, Any] = {}
    for stage, split in (("validation", splits.validation[0]), ("test", splits.test)):
        arrays[f"{stage}_train_rows"] = split.train_rows
        arrays[f"{stage}_rows"] = np.sort(split.batch_rows)
        arrays[f"{stage}_unseen_classes"] = split.classes[split.n_seen :]
    save_arrays(Path(path).expanduser(), arrays)
