"""Datasets and scores that go to, or come from, other people's code."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.io import loadmat, savemat

import gzsl_bench
from gzsl_bench.data.splits import Splits


def scores(dataset):
    records = gzsl_bench.run(
        dataset, segmenter="stacking", embedder="conse", seed=1, cache=False
    ).records
    return [(record.validation, record.metrics) for record in records]


@pytest.mark.parametrize("fields", ["none", "new", "validation"])
def test_an_export_gives_the_same_validation_and_test_scores(fields, small):
    labels = small.labels.copy()
    labels[small.test_rows[::9]] = -1
    new = {"labels": labels, "groups": np.arange(900) // 3, "shared_space": False}
    dataset = {
        "none": small,
        "new": replace(small, **new, encoder={"model": "é"}).identified_as("abc"),
        "validation": replace(small, validation_classes=small.seen_classes[:4]),
    }[fields]
    gzsl_bench.export_dataset(dataset, "out")
    expected = scores(dataset)
    assert len(expected) == 1
    for again in (gzsl_bench.load_dataset("./out"), gzsl_bench.import_dataset("in", "out")):
        assert (again.fingerprint, again.encoder) == (dataset.fingerprint, dataset.encoder)
        assert scores(again) == expected


def test_original_att(small):
    gzsl_bench.export_dataset(small, "out")
    stored = {k: v for k, v in loadmat("out/att_splits.mat").items() if not k.startswith("__")}
    savemat("out/att_splits.mat", stored | {"original_att": 100 * stored["att"]})
    dataset = gzsl_bench.load_dataset("./out", semantics="original_att")
    np.testing.assert_array_equal(dataset.semantics, 100 * small.semantics)
    assert dataset.semantics_name == "original_att"


def test_outside_scores_on_their_authors_own_held_out_rows(small):
    labels, trainval = small.labels, small.trainval_rows
    table = 2 * np.eye(20)[labels] + np.random.default_rng(0).normal(size=(900, 20))
    played = np.isin(labels[trainval], small.seen_classes[:4])
    own = trainval[played | (np.arange(len(trainval)) % 3 == 0)]
    assert not np.isin(Splits.of(small, 0).validation[0].batch_rows, own).all()

    def run(rows):
        np.savez("v.npz", rows=rows, scores=table[rows])
        pins = {"embedder.validation": "v.npz"}
        return gzsl_bench.run(
            small, segmenter="none", embedder="precomputed", settings=pins, validation_only=True
        )

    right = small.seen_classes[table[own][:, small.seen_classes].argmax(axis=1)] == labels[own]
    unseen = np.mean([right[labels[own] == c].mean() for c in small.seen_classes[:4]])
    assert run(own).records[0].validation["U"] == pytest.approx(100 * unseen)
    for rows, problem in (
        (np.append(own, small.test_rows[0]), "is not in trainval"),
        (np.setdiff1d(own, trainval[played][0]), "most of its rows, but not all"),
    ):
        assert problem in str(run(rows).failed[0].error)
