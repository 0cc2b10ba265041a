"""The embedders that train with torch: their parts against oracles, and what all must keep."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import torch
from scipy.spatial.distance import cdist
from sklearn.linear_model import Ridge

import gzsl_bench
from gzsl_bench.api import Citation, Size
from gzsl_bench.shipping.state import Flattener, Restorer
from gzsl_methods.embedders import gzsl_embedders
from gzsl_methods.embedders.cn_zsl import CnZsl
from gzsl_methods.embedders.cycle_clswgan import CycleClsWgan, ridge_regressor
from gzsl_methods.embedders.dem import Dem
from gzsl_methods.embedders.fclswgan import FClsWgan
from gzsl_methods.embedders.gdan import Gdan
from gzsl_methods.embedders.lisgan import soul_samples
from gzsl_methods.embedders.mlp_prototype import MlpPrototype
from gzsl_methods.embedders.zla import prior
from gzsl_methods.neural import products
from gzsl_methods.neural.adversarial import OnGan
from gzsl_methods.neural.generative import Synthesizing
from gzsl_methods.neural.network import OnNetwork
from gzsl_methods.neural.visual_mlp import VisualMlp
from tests.helpers import training_set

NEURAL = [m for m in gzsl_embedders() if issubclass(m, OnNetwork | VisualMlp | Synthesizing)]
GENERATIVE = [method for method in NEURAL if issubclass(method, Synthesizing)]


def for_each(methods):
    return pytest.mark.parametrize("method", methods, ids=lambda method: method.name)


@cache
def _problem():
    train, split = training_set(gzsl_bench.synthetic_dataset(400, 32, 8, 3, 10, noise=0.8))
    return train, split.dataset.features[split.batch_rows], split.semantics.astype(np.float32)


def problem():
    """A training set that has shared nothing yet, test rows, and all class vectors."""
    train, rows, vectors = _problem()
    return replace(train), rows, vectors


def brief(method, **settings):
    """A method that trains for a few steps only."""
    if issubclass(method, VisualMlp):
        return method(steps=20, hidden=32, **settings)
    if issubclass(method, OnGan):
        settings |= {"max_epoch_steps": 6, "hidden": 32}
    if method.name == "zla":
        settings |= {"prototype_steps": 10}
    return method(epochs=1, **settings)


@for_each(NEURAL)
def test_a_saved_state_scores_as_the_fitted_method_does(method):
    train, rows, vectors = problem()
    model, arrays = brief(method).fit(train), {}
    restored = Restorer(method, arrays).restore(Flattener(method, arrays).flatten(model))
    np.testing.assert_array_equal(restored.score(rows, vectors), model.score(rows, vectors))
    assert isinstance(method.citation, Citation)
    assert method.display_name
    assert method.checked


@for_each(NEURAL)
def test_one_column_in_other_units_changes_few_predictions(method):
    train, rows, vectors = problem()
    units = np.ones(rows.shape[1], np.float32)
    units[3] = 1000
    clean = brief(method).fit(train).score(rows, vectors)
    other = brief(method).fit(replace(train, features=train.features * units))
    assert np.corrcoef(clean.ravel(), other.score(rows * units, vectors).ravel())[0, 1] > 0.9


@for_each(GENERATIVE)
def test_a_generator_needs_no_unseen_class(method):
    train, rows, _ = problem()
    model = brief(method).fit(replace(train, unseen_semantics=train.semantics[:0]))
    assert model.synthesize()[0].shape == (0, rows.shape[1])
    assert np.isfinite(model.score(rows, train.semantics)).all()


@for_each(GENERATIVE)
def test_a_fit_from_a_checkpoint_equals_an_unbroken_one(method, tmp_path):
    def made(epochs, **options):
        model = replace(brief(method), epochs=epochs).fit(replace(problem()[0], **options))
        return model.synthesize()[0]

    made(1, workspace=tmp_path)
    np.testing.assert_array_equal(made(2, workspace=tmp_path), made(2))


def test_unseen_weight_multiplies_the_odds_without_another_fit():
    train, rows, vectors = problem()
    plain, weighted = (brief(FClsWgan, unseen_weight=w).fit(train) for w in (1.0, 16.0))
    change = weighted.score(rows, vectors) - plain.score(rows, vectors)
    np.testing.assert_allclose(change[:, -1] - change[:, 0], np.log(16), atol=1e-4)
    assert weighted.synthesize()[0] is plain.synthesize()[0]


def test_the_cycles_regressor_equals_scikit_learns_ridge():
    train, _, _ = problem()
    game = CycleClsWgan().new_game(train, torch.tensor(train.semantics).float())
    rows = game.rows.numpy()
    ridge = Ridge(0.1 * len(rows) * rows.var(axis=0).mean()).fit(
        rows, train.semantics[train.labels]
    )
    weights, bias = ridge_regressor(game)
    np.testing.assert_allclose(weights, ridge.coef_, atol=1e-3)
    np.testing.assert_allclose(bias, ridge.intercept_, atol=1e-3)


def test_soul_samples_are_cluster_centres_and_repeat_in_a_small_class():
    rows = np.array([[0, 0], [0, 1], [9, 0], [9, 1], [9, 2], [5, 5]], np.float32)
    souls = soul_samples(rows, np.array([0, 0, 0, 0, 0, 1]), count=2, seed=0)
    assert sorted(souls[0].tolist()) == [[0, 0.5], [9, 1]]
    assert souls[1].tolist() == [[5, 5], [5, 5]]


def test_zlas_prior_multiplies_the_seen_classes_counts():
    np.testing.assert_allclose(prior(np.array([0, 0, 0, 1, 2, 3]), 2, 8.0), [24, 8, 1, 1])


def test_gdans_published_classifier_is_the_nearest_neighbour():
    train, rows, vectors = problem()
    model = brief(Gdan, classifier="published").fit(train)
    made, labels = model.synthesize()
    nearest = cdist(rows, np.vstack([train.features, made])).argmin(axis=1)
    expected = np.append(train.labels, labels)[nearest]
    np.testing.assert_array_equal(model.score(rows, vectors).argmax(axis=1), expected)


@pytest.mark.parametrize("signed", [False, True])
def test_dem_reaches_the_class_means_of_signed_and_of_rectified_rows(signed):
    train, _, _ = problem()
    features = train.features - 1 if signed else train.features
    model = Dem(decay=0.0, cosine=False, scaling="none", semantic_scaling="centred-l2")
    model.fit(replace(train, features=features))
    means = np.array([features[train.labels == c].mean(axis=0) for c in range(train.n_classes)])
    errors = np.exp(-model.score(means, train.semantics).diagonal())
    assert errors.mean() < 0.1 * means.var(axis=0).sum()
    assert isinstance(model.network_[-1], torch.nn.ReLU) != signed


def test_the_preset_paper_scores_by_wangs_equations():
    train, rows, vectors = problem()
    settings = {name: values[0] for name, values in MlpPrototype.presets["paper"].items()}
    model = MlpPrototype(**settings).fit(train)
    first, second = (weights.detach().numpy() for weights in model.network_.parameters())
    points = np.maximum(model.vector_scaler_(vectors) @ first.T, 0) @ second.T
    distances = cdist(model.scaler_(rows), points, "sqeuclidean")
    np.testing.assert_allclose(np.exp(-model.score(rows, vectors)), distances, rtol=1e-3)


def test_cn_zsl_keeps_its_published_batch_at_cubs_size_but_not_at_suns():
    assert CnZsl().adapt(Size(7057, 2048, 150, 0)) == {}
    assert CnZsl().adapt(Size(10_320, 2048, 645, 0))["batch"] == 737


@pytest.mark.parametrize("fault", [AttributeError, RuntimeError, None])
def test_products_do_without_the_private_call_if_it_vanishes_or_changes(fault, monkeypatch):
    def changed(left, right, bias):
        if fault:
            raise fault
        return 2 * left @ right

    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: "AVX512")
    monkeypatch.setattr(products, "_by_onednn", changed)
    monkeypatch.setattr(products, "has_fast_path", products.has_fast_path.__wrapped__)
    left, right = torch.randn(2, 200, 200)
    torch.testing.assert_close(products.product(left, right), left @ right)
