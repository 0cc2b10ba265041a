"""Rows that share a source stay on one side of every split that the harness draws."""

from dataclasses import FrozenInstanceError, replace

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

import gzsl_bench
from gzsl_bench.api import TrainingSet
from gzsl_bench.data import copies
from gzsl_bench.data.copies import numbered_by_first, source_groups
from gzsl_bench.data.splits import Splits, held_out, redrawn


def with_copies(dataset, times, noise=0.0):
    """The dataset with each training row several times, and each row's original."""
    rows = np.append(np.tile(dataset.trainval_rows, times), dataset.test_rows)
    features = dataset.features[rows]
    features = features + noise * np.random.default_rng(0).normal(size=features.shape)
    train, test = np.split(np.arange(len(rows)), [times * len(dataset.trainval_rows)])
    changes = {"labels": dataset.labels[rows], "trainval_rows": train, "test_rows": test}
    return replace(dataset, features=features, **changes), rows


@pytest.mark.parametrize("noise", [0, 0.1])
@pytest.mark.parametrize("scale", [1, 1000])
def test_copies_are_found_whatever_one_columns_unit(small, noise, scale):
    dataset, originals = with_copies(small, 3, noise)
    features = dataset.features * np.append(scale, np.ones(23)).astype(np.float32)
    rows = dataset.trainval_rows
    found = source_groups(features[rows], dataset.labels[rows])
    expected = numbered_by_first(originals[rows])
    assert np.mean(found == found[expected]) > 0.9
    assert len(set(found)) > 0.97 * len(set(expected))


@pytest.mark.parametrize("width", [1, 2, 5, 20, 300])
def test_distinct_rows_are_rarely_joined_in_any_dimension(width):
    features = np.random.default_rng(width).normal(size=(1500, width)).astype(np.float32)
    assert len(set(source_groups(features, np.arange(1500) % 5))) > 1475


@pytest.mark.parametrize("glance_from", [0, 10**6])
def test_a_large_class_is_searched_in_parts_and_still_finds_its_copies(glance_from, monkeypatch):
    monkeypatch.setattr(copies, "_GLANCE_FROM_ROWS", glance_from)
    monkeypatch.setattr(copies, "_LEAF_ROWS", 128)
    rng = np.random.default_rng(0)
    features = np.tile(rng.normal(size=(1000, 64)), (2, 1)) + rng.normal(0, 0.05, (2000, 64))
    found = source_groups(features.astype(np.float32), np.zeros(2000, int))
    assert np.mean(found[:1000] == found[1000:]) > 0.98


@pytest.mark.parametrize("seed", range(5))
def test_joining_pairs_gives_scipys_components(seed):
    points = np.random.default_rng(seed).random((200, 2))
    near = cdist(points, points) < 0.06
    expected = numbered_by_first(connected_components(near)[1])
    np.testing.assert_array_equal(copies._joined(np.arange(200), *near.nonzero()), expected)


@pytest.mark.parametrize("seed", range(20))
def test_no_group_is_parted_and_no_class_is_emptied(seed):
    rng = np.random.default_rng(seed)
    labels = np.append(np.arange(8), rng.integers(8, size=150))
    groups = rng.integers(rng.integers(3, 120), size=len(labels))
    if seed % 2:
        groups = groups % 6 + 6 * labels
    held = held_out(labels, np.array([0, 1]), rng, groups)
    seen = labels > 1
    assert held[~seen].all()
    assert not set(groups[seen & held]) & set(groups[seen & ~held])
    assert set(labels[~held]) == set(range(2, 8))

    train = TrainingSet(features=rng.random((len(labels), 2)), labels=labels, groups=groups)
    for rest, out in train.cross_fit(3):
        assert not set(groups[out]) & set(rest.groups)
        assert set(rest.labels) == set(range(8))


def test_validation_and_redraws_keep_copies_and_named_groups_together(small):
    copied, originals = with_copies(small, 2, noise=0.05)
    subjects = np.random.default_rng(0).integers(12, size=len(small.labels))
    named = replace(small, groups=np.char.add("subject ", subjects.astype(str)))
    for dataset, source in ((copied, originals), (named, subjects)):
        drawn = Splits.of(redrawn(dataset, 1, inside_trainval=True), 0).test
        for split in [*Splits.of(dataset, 0).validation, drawn]:
            held = split.batch_rows[split.batch_labels < split.n_seen]
            assert len(held)
            assert not set(source[held]) & set(source[split.train_rows])


def test_subjects_do_not_make_validation_look_good():
    """Each class is only its subjects' quirks, so nothing carries over to a new subject."""
    rng = np.random.default_rng(0)
    subjects = np.arange(120).repeat(8)
    features = rng.normal(size=(120, 30))[subjects] + rng.normal(0, 0.9, (960, 30))
    model = gzsl_bench.ZeroShotClassifier(scorer="knn")
    assert model.fit(features, subjects % 12).validation_["auroc"] > 70
    assert model.fit(features, subjects % 12, groups=subjects).validation_["auroc"] < 62


def test_a_given_test_split_stays_and_what_crosses_it_is_reported(small):
    features = small.features.copy()
    target = small.test_rows[small.labels[small.test_rows] == 0][0]
    features[target] = (
        features[small.trainval_rows[small.labels[small.trainval_rows] == 0][0]] + 0.01
    )
    crossed = replace(small, features=features)
    assert crossed.crossing_test_rows == small.crossing_test_rows + 1
    assert target in Splits.of(crossed, 0).test.batch_rows
    (record,) = gzsl_bench.run(crossed, embedder="dm").records
    assert any("nearly copy" in note for note in record.notes)


def test_an_identity_holds_only_for_the_bytes_that_it_was_given_to(small):
    known = small.identified_as("recipe")
    assert replace(known, name="renamed").fingerprint == "recipe"
    assert replace(known, features=2 * small.features).fingerprint != "recipe"
    with pytest.raises(FrozenInstanceError):
        known.features = small.features
    with pytest.raises(ValueError, match="read-only"):
        known.features[0] = 0
