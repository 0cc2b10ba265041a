"""The `gp` methods: their parts against scikit-learn, and their results on awkward data."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from gzsl_bench.api import TrainingSet
from gzsl_methods.common.geometry import unit_rows
from gzsl_methods.embedders.gp import Gp
from gzsl_methods.embedders.gp_transductive import GpTransductive
from gzsl_methods.gp import combiner, episodes, exemplars, kernel, process, view
from gzsl_methods.scorers.gp import GpScorer


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def toy(seen=15, unseen=5, rows=25, width=20, noise=0.35, seed=0, test_rows=30):
    rng = np.random.default_rng(seed)
    vectors = rng.random((seen + unseen, 6), np.float32)
    means = (vectors - 0.5) @ rng.normal(size=(6, width)) + rng.normal(
        0, 0.1, (len(vectors), width)
    )
    labels, truth = np.arange(seen).repeat(rows), np.arange(len(vectors)).repeat(test_rows)
    features, batch = (rng.normal(means[y], noise).astype("f") for y in (labels, truth))
    train = TrainingSet(features=features, labels=labels, semantics=vectors[:seen])
    return SimpleNamespace(train=train, batch=batch, truth=truth, vectors=vectors)


def harmonic_mean(data, method=Gp):
    """With no offset, so that the gate's own calibration is tested too."""
    hit = method().fit(data.train).score(data.batch, data.vectors).argmax(axis=1) == data.truth
    is_seen = data.truth < data.train.n_classes
    return 200 / (1 / hit[is_seen].mean() + 1 / max(hit[~is_seen].mean(), 1e-9))


def with_copies(train, noise):
    features = train.features.repeat(4, axis=0)
    features += np.random.default_rng(0).normal(0, noise, features.shape).astype("f")
    labels, groups = train.labels.repeat(4), train.groups.repeat(4)
    return replace(train, features=features, labels=labels, groups=groups)


def test_the_process_is_gaussian_process_regression(rng):
    vectors, targets = unit_rows(rng.normal(size=(30, 8))), rng.normal(size=(25, 4))
    peer = GaussianProcessRegressor(1 + kernels.RBF(1.5**0.5), alpha=0.03, optimizer=None)
    expected = peer.fit(vectors[:25], targets).predict(vectors[25:])
    ours = process.Process(vectors[:25], targets, 3.0)(vectors[25:])
    np.testing.assert_allclose(ours, expected, atol=1e-4)


def test_exemplars_give_each_class_its_predictive_variance(rng):
    points, labels = unit_rows(rng.normal(size=(20, 5))), np.repeat([0, 1, 2], [7, 6, 7])
    queries, listed = unit_rows(rng.normal(size=(4, 5))), np.tile([2, 1], (4, 1))
    ours = exemplars.Exemplars(points, labels).log_variances(queries, listed)
    for column, label in enumerate(listed[0]):
        own = points[labels == label]
        peer = GaussianProcessRegressor(kernels.RBF(1), alpha=0.1, optimizer=None)
        _, deviation = peer.fit(own, own[:, 0]).predict(queries, return_std=True)
        np.testing.assert_allclose(ours[:, column], np.log(deviation**2 + 0.05), atol=1e-4)


@pytest.mark.parametrize("classes", [6, 400])
def test_a_view_keeps_mahalanobis_products_with_the_means(classes, rng):
    samples, means = rng.normal(size=(500, 300)), rng.normal(size=(classes, 300))
    covariance = np.cov(samples.T)
    projection = view.View(covariance.astype("f"), means.astype("f"), 0.5).projection
    shrunk = covariance + 0.5 * covariance.diagonal().mean() * np.eye(300)
    expected = samples @ np.linalg.solve(shrunk, means.T)
    np.testing.assert_allclose(samples @ projection @ (means @ projection).T, expected, atol=1e-2)


def test_an_episode_equals_a_fresh_sample_without_its_queries_or_their_copies():
    train = with_copies(toy(rows=40).train, 0.01)
    whole, played = episodes.Sample.of(unit_rows(train.features), train.labels), []
    for episode in episodes.episodes(whole, train):
        members = episode.sample.members
        fresh = episodes.Sample.of(whole.rows[members], episode.sample.labels)
        np.testing.assert_allclose(episode.sample.means, fresh.means, atol=1e-5)
        np.testing.assert_allclose(episode.sample.moment, fresh.moment, atol=1e-3)
        assert not np.isin(train.groups[episode.queries], train.groups[members]).any()
        played += episode.classes[episode.n_seen :].tolist()
    assert sorted(played) == list(range(train.n_classes))


def test_kernel_ridge_on_an_episode_equals_a_fresh_fit():
    train = toy().train
    whole = episodes.Sample.of(unit_rows(train.features), train.labels)
    episode = next(episodes.episodes(whole, train))
    sample, queries = episode.sample, whole.rows[episode.queries]
    peer = KernelRidge(alpha=0.1, kernel="rbf", gamma=1)
    peer.fit(whole.rows[sample.members], np.eye(episode.n_seen)[sample.labels])
    outputs, _ = kernel.KernelRidge(whole, 0).on(sample, episode.classes).cues(queries)
    np.testing.assert_allclose(outputs, peer.predict(queries), atol=1e-3)


def test_with_two_alternatives_the_combiner_is_logistic_regression(rng):
    cues = rng.normal(size=(4000, 2, 3))
    right = (cues @ [1, -2, 0.5] + rng.gumbel(size=(4000, 2))).argmax(axis=1)
    choices = combiner.Choices(cues, np.zeros((4000, 2)), right, np.ones(4000))
    peer = LogisticRegression(alpha=1e-6, fit_intercept=False).fit(cues[:, 1] - cues[:, 0], right)
    for prior in (np.zeros(3), np.array([15.0, 0, 0])):
        np.testing.assert_allclose(combiner.fit_weights([choices], prior), peer.coef_[0], rtol=0.05)


@pytest.mark.parametrize("noise", [0, 0.05])
def test_copies_cost_little(noise):
    data = toy(rows=8, width=100, noise=1.2)
    clean, data.train = harmonic_mean(data), with_copies(data.train, noise)
    assert harmonic_mean(data) > clean - 4 > 60


@pytest.mark.parametrize(
    "units", [[1000] + [1] * 19, [1000, 1] * 10, np.logspace(0, 6, 20)], ids=["one", "half", "all"]
)
def test_the_units_of_features_cost_little(units):
    data, units = toy(), np.float32(units)
    clean = harmonic_mean(data)
    data.train = replace(data.train, features=data.train.features * units)
    data.batch *= units
    assert harmonic_mean(data) > clean - 4 > 70


def test_noise_does_not_make_features_signed():
    train = toy().train
    rectified = replace(train, features=np.maximum(train.features, 0))
    assert Gp().fit(with_copies(rectified, 0.05)).prepare_.roots
    assert not Gp().fit(train).prepare_.roots


def test_the_units_of_an_attribute_cost_little():
    data = toy()
    clean = harmonic_mean(data)
    data.vectors[:, 0] *= 1000
    data.train = replace(data.train, semantics=data.vectors[:15])
    assert harmonic_mean(data) > clean - 4


@pytest.mark.parametrize("seen", [2, 3, 5, 6])
@pytest.mark.parametrize("seed", range(4))
def test_few_seen_classes_work_untuned(seen, seed):
    assert harmonic_mean(toy(seen, 1, seed=seed)) > 50


def test_one_row_a_class_is_enough():
    data = toy(rows=1, noise=0.1)
    scores = Gp().fit(data.train).score(data.batch, data.vectors)[data.truth >= 15, 15:]
    assert np.mean(15 + scores.argmax(axis=1) == data.truth[data.truth >= 15]) > 0.7


def test_a_shared_space_names_classes_that_the_seen_ones_say_nothing_about(rng):
    vectors = unit_rows(rng.normal(size=(30, 64))).astype("f")
    labels, truth = np.arange(15).repeat(12), np.arange(30).repeat(10)
    features, batch = (rng.normal(vectors[y], 0.15).astype("f") for y in (labels, truth))
    train = TrainingSet(features=features, labels=labels, semantics=vectors[:15])
    data = SimpleNamespace(train=train, batch=batch, truth=truth, vectors=vectors)
    apart, data.train = harmonic_mean(data), replace(train, shared_space=True)
    assert harmonic_mean(data) > 95 > 85 > apart


def test_new_class_vectors_need_no_refit_and_a_row_needs_no_batch():
    data = toy()
    model = Gp().fit(data.train)
    assert model.score(data.batch, data.vectors[:15]).shape == (600, 15)
    vectors = data.vectors.copy()
    scores = model.score(data.batch, vectors)
    np.testing.assert_allclose(model.score(data.batch[7:8], vectors), scores[7:8], atol=1e-3)
    vectors[15:] = vectors[:14:-1]
    np.testing.assert_allclose(
        model.score(data.batch, vectors)[:, :14:-1], scores[:, 15:], atol=1e-3
    )


def test_the_best_score_tells_nonsense_from_rows_of_any_class(rng):
    data = toy(width=64)
    nonsense = rng.normal(0, data.batch.std(), data.batch.shape).astype("f")
    best = Gp().fit(data.train).score(np.vstack([data.batch, nonsense]), data.vectors).max(axis=1)
    assert roc_auc_score(np.repeat([1, 0], len(nonsense)), best) > 0.98


@pytest.mark.parametrize(("seen", "rows", "copies"), [(2, 300, 0), (40, 20, 0), (20, 20, 1)])
def test_the_scorer_keeps_a_requested_rate(seen, rows, copies):
    rates = []
    for seed in range(3):
        data = toy(seen, 0, rows, width=40, noise=1.0, seed=seed, test_rows=2000 // seen)
        train = with_copies(data.train, 0) if copies else data.train
        model = GpScorer().fit(train)
        threshold = np.quantile(model.reference(train).scores.novelty, 0.9)
        rates.append(np.mean(model.score(data.batch).novelty <= threshold))
    assert np.mean(rates) == pytest.approx(0.9, abs=0.025)


def test_the_reference_of_few_wide_rows_is_not_more_novel_than_new_rows():
    data = toy(20, 0, rows=10, width=400, noise=2.0, test_rows=50)
    model = GpScorer().fit(data.train)
    threshold = np.median(model.reference(data.train).scores.novelty)
    assert np.mean(model.score(data.batch).novelty <= threshold) == pytest.approx(0.5, abs=0.1)


def test_adapting_to_the_batch_mends_poor_class_vectors(rng):
    data = toy(20, 8, width=40, noise=0.5)
    data.vectors[20:] += rng.normal(0, 0.15, (8, 6))
    assert harmonic_mean(data, GpTransductive) > harmonic_mean(data) + 5


@pytest.mark.parametrize("rows", [1, 2, 7])
def test_a_tiny_batch_is_adapted_little(rows):
    data = toy()
    batch = data.batch[::85][-rows:]
    plain, adapted = (m().fit(data.train).score(batch, data.vectors) for m in (Gp, GpTransductive))
    np.testing.assert_array_equal(adapted.argmax(axis=1), plain.argmax(axis=1))
    np.testing.assert_allclose(adapted.max(axis=1), plain.max(axis=1), atol=1e-3)


def test_constant_rows_give_finite_scores():
    data = toy(rows=4)
    train = replace(data.train, features=np.ones_like(data.train.features))
    assert np.isfinite(GpTransductive().fit(train).score(data.batch, data.vectors)).all()
    assert np.isfinite(GpScorer().fit(train).score(data.batch).novelty).all()
