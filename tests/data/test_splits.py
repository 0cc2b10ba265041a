import numpy as np
import pytest

import gzsl_bench
from gzsl_bench.data.splits import final_split, redrawn, validation_splits


@pytest.mark.parametrize("seed", range(8))
def test_validation_stays_inside_trainval_and_hides_its_unseen_classes(seed):
    rng = np.random.default_rng(seed)
    seen = int(rng.integers(3, 80))
    dataset = gzsl_bench.synthetic_dataset(4 * seen + 90, 3, seen, 4, 2, seed=seed)
    splits = validation_splits(final_split(dataset, seed))
    assert len(splits) == (1 if seen >= 60 else 3)
    for split in splits:
        assert np.isin(np.append(split.train_rows, split.batch_rows), dataset.trainval_rows).all()
        assert not np.isin(split.batch_rows, split.train_rows).any()
        assert set(split.train_labels) == set(range(split.n_seen))
        assert split.batch_labels.max() >= split.n_seen > split.batch_labels.min()


def test_the_test_batch_is_mixed(small):
    is_seen = final_split(small, 0).batch_labels < len(small.seen_classes)
    assert abs(np.corrcoef(is_seen, np.arange(len(is_seen)))[0, 1]) < 0.15


@pytest.mark.parametrize("inside", [False, True])
def test_redraws_differ_and_can_avoid_the_test_rows(small, inside):
    first, again, second = (redrawn(small, number, inside) for number in (1, 1, 2))
    assert first.fingerprint == again.fingerprint != second.fingerprint
    used = np.append(first.trainval_rows, first.test_rows)
    assert np.isin(used, small.test_rows).any() != inside


def test_no_digit_image_serves_two_sides():
    dataset = gzsl_bench.load_dataset("digit-pairs")
    halves = dataset.features.reshape(-1, 8, 2, 8).transpose(0, 2, 1, 3).reshape(-1, 2, 64)

    def images(rows):
        return {half.tobytes() for half in halves[rows].reshape(-1, 64)}

    for split in [final_split(dataset, 0), *validation_splits(final_split(dataset, 0))]:
        assert images(split.train_rows).isdisjoint(images(split.batch_rows))
    assert (len(dataset.seen_classes), len(dataset.unseen_classes)) == (80, 20)
