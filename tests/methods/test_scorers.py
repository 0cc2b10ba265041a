"""What every scorer owes its user: the rate asked for, with copies and odd units too."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import gzsl_bench
from tests.helpers import training_set
from tests.kept_rates import accepted

SCORERS = [
    entry.item
    for entry in gzsl_bench.Registry.discover().entries("scorer")
    if entry.item.name != "gp" and not entry.item.needs_shared_space
]
each_scorer = pytest.mark.parametrize("scorer", SCORERS, ids=lambda scorer: scorer.name)


def first_rows(count, train):
    """A training set of the first rows, and the other rows' features."""
    head = {name: getattr(train, name)[:count] for name in ("features", "labels", "groups")}
    return replace(train, **head), train.features[count:]


@pytest.fixture(scope="module")
def plenty():
    return first_rows(2400, training_set(gzsl_bench.synthetic_dataset(12_000, 128, 40, 5))[0])


@pytest.fixture(scope="module")
def variants():
    """Training sets with the batch that goes with each, and which of its rows are unseen."""
    dataset = gzsl_bench.synthetic_dataset(4000, 24, 15, 5, 16, noise=0.9)
    train, split = training_set(dataset)
    train, batch = first_rows(300, train)[0], dataset.features[split.batch_rows]
    copied = {name: getattr(train, name).repeat(3, 0) for name in ("features", "labels", "groups")}
    noise = np.random.default_rng(0).normal(0, 0.1, copied["features"].shape).astype(np.float32)
    units = np.where(np.arange(24) == 3, 1000, 1).astype(np.float32)
    sets = {
        "clean": (train, batch),
        "exact copies": (replace(train, **copied), batch),
        "noisy copies": (
            replace(train, **copied | {"features": copied["features"] + noise}),
            batch,
        ),
        "other units": (replace(train, features=train.features * units), batch * units),
    }
    return sets, split.batch_labels >= split.n_seen


@each_scorer
def test_the_rate_asked_for_is_kept(scorer, plenty):
    train, rows = plenty
    rates = accepted(scorer().fit(train), train, rows, [0.9, 0.95])
    np.testing.assert_allclose(rates, [0.9, 0.95], atol=0.025)


@each_scorer
def test_copies_and_other_units_do_no_harm(scorer, variants):
    sets, is_unseen = variants
    aurocs = {}
    for name, (train, batch) in sets.items():
        model = scorer().fit(train)
        aurocs[name] = roc_auc_score(is_unseen, model.score(batch).novelty)
        rate = accepted(model, train, batch[~is_unseen], [0.9])
        assert rate == pytest.approx([0.9], abs=0.08), name
    assert min(aurocs.values()) > aurocs["clean"] - 0.04, aurocs
