"""Writes a dataset in the official two-file layout."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from gzsl_bench.data.checks import Ints
from gzsl_bench.data.dataset import NO_CLASS, Dataset
from gzsl_bench.data.official import EXPORTED_FIELDS, OFFICIAL_FEATURES
from gzsl_bench.data.splits import Splits
from gzsl_bench.errors import DataError
from gzsl_bench.files import new_folder

_MATLAB_5_BYTES = 2**31


def export_dataset(dataset: Dataset, folder: str | Path) -> None:
    """The files get the official names, which others' code expects, and hold their true ones."""
    from scipy.io import savemat

    if dataset.features.nbytes >= _MATLAB_5_BYTES:
        raise DataError(
            f"{dataset.name}'s features take {dataset.features.nbytes / 2**30:.1f} GiB, "
            "but a MATLAB 5 variable holds less than 2"
        )
    labels, trainval, test = dataset.labels, dataset.trainval_rows, dataset.test_rows
    played = dataset.validation_classes
    if played is None:
        validation = Splits.of(dataset, 0).validation[0]
        played = np.sort(validation.classes[validation.n_seen :])
    is_played = np.isin(labels[trainval], played)
    is_seen = np.isin(labels[test], dataset.seen_classes)
    names = dataset.class_names or [str(label) for label in range(labels.max() + 1)]
    split: dict[str, Any] = {
        "trainval_loc": _from_one(trainval),
        "train_loc": _from_one(trainval[~is_played]),
        "val_loc": _from_one(trainval[is_played]),
        "test_seen_loc": _from_one(test[is_seen]),
        "test_unseen_loc": _from_one(test[~is_seen & (labels[test] != NO_CLASS)]),
        "allclasses_names": np.array(names, object)[:, None],
        "semantics_name": dataset.semantics_name,
        "gzsl_bench": json.dumps({key: getattr(dataset, key) for key in EXPORTED_FIELDS}),
    }
    if dataset.validation_classes is None:
        split["drawn_val_classes"] = _from_one(played)
    if NO_CLASS in labels:
        split["test_no_class_loc"] = _from_one(test[labels[test] == NO_CLASS])
    if dataset.groups is not None:
        split["groups"] = _from_one(dataset.groups)
    if dataset.semantics is not None:
        split["att"] = split["original_att"] = dataset.semantics[: labels.max() + 1].T
    if dataset.holdout_rows is not None:
        split["holdout_loc"] = _from_one(dataset.holdout_rows)
    content = {
        "features": dataset.features.T,
        "labels": _from_one(labels),
        "features_name": dataset.features_name,
    }
    with new_folder(Path(folder).expanduser()) as staged:
        savemat(staged / f"{OFFICIAL_FEATURES}.mat", content)
        savemat(staged / "att_splits.mat", split)


def _from_one(positions: Ints) -> Ints:
    return positions.astype(np.int32)[:, None] + 1
