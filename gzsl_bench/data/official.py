"""Reads a folder in the official (xlsa17) layout."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from gzsl_bench.data import checks
from gzsl_bench.data.checks import Floats, Ints
from gzsl_bench.data.dataset import NO_CLASS, Dataset
from gzsl_bench.data.matlab import read_variables
from gzsl_bench.data.stored import MANIFEST
from gzsl_bench.errors import DataError, unknown

OFFICIAL_FEATURES = "res101"
EXPORTED_FIELDS = ("shared_space", "encoder", "identity", "note", "feature_names")
"""What an export keeps as JSON, in the variable `gzsl_bench`."""
_SPLITS = "_splits"
_EXPORTED = ("semantics_name", "gzsl_bench", "drawn_val_classes", "test_no_class_loc", "groups")
_ROW_LISTS = ("trainval_loc", "test_seen_loc", "test_unseen_loc")
# Where a dataset's folder lies under a data directory or an unpacked official archive.
_PARENTS = (".", "data", "xlsa17/data", "cvpr18xian/data")


def find_folder(data_dir: Path, name: str) -> Path | None:
    """The dataset folder called `name`, in any letter case."""
    for parent in _PARENTS:
        for folder in sorted((data_dir / parent).glob("*")):
            if folder.name.lower() == name.lower() and (
                mat_files(folder) or (folder / MANIFEST).is_file()
            ):
                return folder
    return None


def is_official(folder: Path) -> bool:
    return any(stem.endswith(_SPLITS) for stem in mat_files(folder))


def mat_files(folder: Path) -> dict[str, Path]:
    """The folder's .mat files by lower-case stem, less the hidden ones that macOS leaves."""
    return {
        path.stem.lower(): path
        for path in sorted(folder.glob("[!.]*"))
        if path.suffix.lower() == ".mat" and path.is_file()
    }


def read_folder(
    folder: Path,
    name: str,
    features: str | None = None,
    semantics: str | None = None,
    needs_semantics: bool = True,
) -> Dataset:
    semantics, vectors_key = _semantics_key(folder, semantics)
    feature_file, split_file = _choose_files(folder, features, semantics)
    split = read_variables(
        split_file,
        required=[*_ROW_LISTS, vectors_key] if needs_semantics else _ROW_LISTS,
        optional=[vectors_key, "val_loc", "allclasses_names", "holdout_loc", *_EXPORTED],
    )
    content = read_variables(feature_file, ["features", "labels"], optional=["features_name"])
    # An exported dataset has the official file names, and its true ones inside.
    features_name = str(content.get("features_name", feature_file.stem))
    semantics_name = str(split.get("semantics_name", split_file.stem[: -len(_SPLITS)]))
    if vectors_key != "att":
        semantics_name = vectors_key if semantics == "att" else f"{semantics}:{vectors_key}"

    n_rows = np.size(content["labels"])
    first = 0 if "test_no_class_loc" in split else 1
    labels = checks.indices(content["labels"], f"{feature_file}: 'labels'", n_rows, first)
    labels += NO_CLASS if first == 0 else 0
    matrix = _one_per_row(content.pop("features"), n_rows, f"{feature_file}: 'features'", "labels")
    vectors = None
    if vectors_key in split:
        what = f"{split_file}: '{vectors_key}'"
        vectors = _one_per_row(
            split[vectors_key], int(labels.max()) + 1, what, "classes", np.float64
        )
    trainval, test = _read_rows(split, split_file, labels)
    validation_classes, source = _validation_classes(split, split_file, labels, trainval)
    holdout = split.get("holdout_loc")
    if holdout is not None:
        holdout = checks.indices(holdout, f"{split_file}: 'holdout_loc'", n_rows, first=1)
    names = [str(name) for name in np.ravel(split.get("allclasses_names", []))]
    try:
        return Dataset(
            name=name,
            features=matrix,
            labels=labels,
            semantics=vectors,
            trainval_rows=trainval,
            test_rows=test,
            validation_classes=validation_classes,
            validation_source=source,
            holdout_rows=holdout,
            class_names=names if len(names) > labels.max() else None,
            features_name=features_name,
            semantics_name="none" if vectors is None else semantics_name,
            groups=split.get("groups"),
            **_exported_fields(split, features_name),
        )
    except DataError as error:
        raise DataError(f"{split_file}: {error}") from error


def _semantics_key(folder: Path, semantics: str | None) -> tuple[str | None, str]:
    """The split file's stem and its variable, from `STEM`, `STEM:VARIABLE` or `original_att`."""
    if semantics and ":" in semantics:
        stem, _, key = semantics.partition(":")
        return stem, key
    if (semantics or "").lower() == "original_att" and "original_att_splits" not in mat_files(
        folder
    ):
        return "att", "original_att"
    return semantics, "att"


def _exported_fields(split: dict[str, Any], features_name: str) -> dict[str, Any]:
    try:
        stored = json.loads(split.get("gzsl_bench", "{}"))
        fields = {key: stored[key] for key in EXPORTED_FIELDS if stored.get(key) is not None}
    except (ValueError, TypeError, AttributeError) as error:
        raise DataError(f"'gzsl_bench' is damaged ({error})") from error
    if not fields.get("note") and features_name.lower() != OFFICIAL_FEATURES:
        fields["note"] = "Not the official res101 features: not comparable with published tables."
    return fields


def _choose_files(folder: Path, features: str | None, semantics: str | None) -> tuple[Path, Path]:
    files = mat_files(folder)
    splits = {stem.removesuffix(_SPLITS): p for stem, p in files.items() if stem.endswith(_SPLITS)}
    candidates = {stem: path for stem, path in files.items() if not stem.endswith(_SPLITS)}
    if not candidates:
        raise DataError(f"{folder}: no feature file, such as {OFFICIAL_FEATURES}.mat")
    if not splits:
        raise DataError(f"{folder}: no split file, such as att{_SPLITS}.mat")
    if features is None and len(candidates) == 1:
        features = next(iter(candidates))
    elif features is None and OFFICIAL_FEATURES not in candidates:
        raise DataError(f"{folder}: choose one of {', '.join(candidates)} with --features")

    def pick(kind: str, wanted: str, among: dict[str, Path]) -> Path:
        stem = wanted.lower().removesuffix(".mat").removesuffix(_SPLITS)
        if stem not in among:
            raise DataError(f"{folder}: {unknown(kind, wanted, among)}")
        return among[stem]

    return (
        pick("features", features or OFFICIAL_FEATURES, candidates),
        pick("semantics", semantics or "att", splits),
    )


def _one_per_row(
    stored: Any, count: int, what: str, things: str, dtype: type[np.floating[Any]] = np.float32
) -> Floats:
    """A matrix with `count` rows. The official files hold its transpose, others often do not."""
    if isinstance(stored, np.ndarray):
        stored = np.atleast_2d(stored)
        if stored.shape[1] == count:
            stored = stored.T
    matrix = checks.finite_matrix(stored, what, dtype)
    if len(matrix) != count:
        raise DataError(f"{what} has shape {matrix.shape}, but there are {count} {things}")
    return matrix


def _read_rows(split: dict[str, Any], path: Path, labels: Ints) -> tuple[Ints, Ints]:
    trainval, seen, unseen = (
        checks.distinct_rows(split[key], f"{path}: '{key}'", len(labels), first=1)
        for key in _ROW_LISTS
    )
    for left, right, keys, things in (
        (trainval, seen, "'trainval_loc' and 'test_seen_loc'", "rows"),
        (trainval, unseen, "'trainval_loc' and 'test_unseen_loc'", "rows"),
        (seen, unseen, "'test_seen_loc' and 'test_unseen_loc'", "rows"),
        (labels[trainval], labels[unseen], "'trainval_loc' and 'test_unseen_loc'", "classes"),
    ):
        checks.require_disjoint(left, right, f"{path}: {keys}", things, first=1)
    untrained = np.setdiff1d(labels[seen], labels[trainval])
    if len(untrained):
        raise DataError(
            f"{path}: 'test_seen_loc' has rows of class {untrained[0] + 1}, "
            "which has none in 'trainval_loc'"
        )
    test = [seen, unseen]
    if np.size(no_class := split.get("test_no_class_loc", ())):
        test.append(checks.indices(no_class, f"{path}: 'test_no_class_loc'", len(labels), first=1))
    return trainval, np.concatenate(test)


def _validation_classes(
    split: dict[str, Any], path: Path, labels: Ints, trainval: Ints
) -> tuple[Ints | None, str]:
    if np.size(split.get("val_loc", ())):
        rows = checks.indices(split["val_loc"], f"{path}: 'val_loc'", len(labels), first=1)
        # Older files list the seen test rows here too.
        rows = np.intersect1d(rows, trainval)
        if not len(rows):
            raise DataError(f"{path}: 'val_loc' has no row of 'trainval_loc'")
        played = np.unique(labels[rows])
        # An export lists one draw for others' code, but each of our seeds draws its own.
        is_drawn = np.array_equal(played + 1, np.ravel(split.get("drawn_val_classes", ())))
        return (None, "seeded") if is_drawn else (played, "val_loc")
    listing = path.with_name("valclasses1.txt")
    if not listing.is_file():
        return None, "seeded"
    if "allclasses_names" not in split:
        raise DataError(f"{path}: missing key 'allclasses_names', which {listing.name} needs")
    return _listed_classes(listing, split["allclasses_names"]), listing.name


def _listed_classes(listing: Path, names: Any) -> Ints:
    number = {str(name).strip().lower(): n for n, name in enumerate(np.ravel(names))}
    try:
        lines = listing.read_text(encoding="utf-8-sig").lower().splitlines()
    except UnicodeDecodeError as error:
        raise DataError(f"{listing}: not UTF-8 text; save it as UTF-8") from error
    listed = [line.strip() for line in lines if line.strip()]
    if not listed:
        raise DataError(f"{listing}: the file names no class")
    for name in listed:
        if name not in number:
            raise DataError(f"{listing}: {unknown('class', name, number)}")
    return np.array([number[name] for name in listed])
