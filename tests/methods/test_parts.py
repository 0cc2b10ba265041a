"""Our numerical parts against independent implementations."""

import numpy as np
import pytest
from scipy import stats
from scipy.linalg import solve_sylvester
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import LocalOutlierFactor, NearestNeighbors
from sklearn.svm import SVC, LinearSVC

from gzsl_methods.common.geometry import class_means, unit_rows
from gzsl_methods.common.weibull import WeibullTails
from gzsl_methods.embedders.dm import DirectMapping
from gzsl_methods.embedders.sae import Sae
from gzsl_methods.gp import combiner, process, rows, view
from gzsl_methods.scorers import knn, lof
from gzsl_methods.scorers.binary_svm import BinarySvm
from gzsl_methods.segmenters.bootstrap import Resampling
from gzsl_methods.segmenters.ks import TwoSampleTest
from gzsl_methods.svm.linear import LinearProblem
from tests.helpers import training_set


@pytest.fixture
def train(small):
    return training_set(small)[0]


@pytest.fixture
def batch(small):
    return small.features[small.test_rows]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_weibull_fits_agree_with_scipy(rng):
    samples = [rng.gamma(shape, size=size) for shape, size in ((1, 16), (3, 200), (9, 50))]
    tails = WeibullTails.fit(samples, 20)
    for n, sample in enumerate(samples):
        shape, _, scale = stats.weibull_min.fit(np.sort(sample)[-20:], floc=tails.location[n])
        assert (tails.shape[n], tails.scale[n]) == pytest.approx((shape, scale), rel=1e-3)


def test_weibull_fits_survive_constant_single_and_negative_samples():
    tails = WeibullTails.fit([np.ones(5), np.ones(1), np.array([-3.0, -2.0]), np.empty(0)], 20)
    chances = tails.cdf(np.array([[-100.0], [100.0]]).repeat(4, axis=1))
    np.testing.assert_allclose(chances, [[0] * 4, [1] * 4], atol=1e-6)


def test_rbf_decisions_agree_with_svc_in_and_out_of_fold(train, batch):
    ours = BinarySvm(kernel="rbf", scaling="none", C=3.0).fit(train)
    held = train.fold_of_rows(3) == 1
    for label in (0, 7, 14):
        is_own, svc = train.labels == label, SVC(C=3, gamma=ours.kernel_.gamma, tol=1e-5)
        expected = svc.fit(train.features, is_own).decision_function(batch)
        np.testing.assert_allclose(ours.decisions(batch)[:, label], expected, atol=1e-3)
        svc.fit(train.features[~held], is_own[~held])
        expected = svc.decision_function(train.features[held])
        np.testing.assert_allclose(ours.held_out_[held, label], expected, atol=1e-3)


def test_linear_decisions_agree_with_linear_svc(train):
    features = unit_rows(train.features - train.features.mean(axis=0))
    solved = LinearProblem(features, train.labels).solve(1.0)
    peer = LinearSVC(intercept_scaling=100, tol=1e-8, dual=False).fit(features, train.labels)
    ours = features @ solved[:-1] + solved[-1]
    np.testing.assert_allclose(ours, peer.decision_function(features), atol=0.05)


def test_ks_statistics_agree_with_scipy(rng):
    (reference, scores), (labels, classes) = (
        rng.random((2, 200)).round(1),
        rng.integers(4, size=(2, 200)),
    )
    included = rng.random(200) < 0.7
    samples = [(reference[labels == c], scores[included & (classes == c)]) for c in range(4)]
    expected = [stats.ks_2samp(*pair).statistic for pair in samples]
    np.testing.assert_allclose(
        TwoSampleTest(reference, labels, scores, classes, 4).statistics(included), expected
    )


def test_bootstrap_thresholds_agree_with_sampling(rng):
    scores = rng.random(40)
    sampled = np.sort(rng.choice(scores, (50_000, 40)))[:, 3].mean()
    assert Resampling(scores, np.zeros(40, int), 1).thresholds(0.1) == pytest.approx(
        [sampled], abs=2e-3
    )


def test_neighbour_scorers_agree_with_scikit_learn(train, batch):
    ours = lof.LocalOutlierFactor("none", 10).fit(train).score(batch).novelty
    peer = LocalOutlierFactor(10, novelty=True).fit(train.features)
    np.testing.assert_allclose(ours, -peer.score_samples(batch), rtol=1e-3)
    ours = knn.NearestNeighbours("none", 3).fit(train).score(batch).novelty
    peer = NearestNeighbors(n_neighbors=3).fit(train.features)
    np.testing.assert_allclose(ours, peer.kneighbors(batch)[0][:, -1], rtol=1e-3)


def test_direct_mapping_is_ridge_regression(train):
    means = class_means(train.features, train.labels).astype(float)
    peer = Ridge(0.1 * np.square(means).sum(axis=1).mean(), fit_intercept=False)
    peer.fit(means, train.semantics - train.semantics.mean(axis=0))
    np.testing.assert_allclose(DirectMapping("none").fit(train).weights_, peer.coef_.T, atol=1e-6)


def test_sae_solves_its_sylvester_equation(train):
    sae = Sae(weight=2.0).fit(train)
    x, s = (
        sae.scaler_(train.features).astype(float),
        sae.vector_scaler_(train.semantics)[train.labels],
    )
    np.testing.assert_allclose(
        sae.encoder_, solve_sylvester(s.T @ s, 2 * x.T @ x, 3 * s.T @ x), atol=1e-3
    )


def test_the_class_process_agrees_with_scikit_learn(rng):
    vectors, targets = unit_rows(rng.normal(size=(30, 5))), rng.normal(size=(25, 3))
    peer = GaussianProcessRegressor(1 + kernels.RBF(1.5**0.5), alpha=0.03, optimizer=None)
    expected = peer.fit(vectors[:25], targets).predict(vectors[25:])
    ours = process.Process(vectors[:25], 3.0).extend(targets, vectors[25:])
    np.testing.assert_allclose(ours[25:], expected, atol=1e-4)


def test_a_view_keeps_mahalanobis_products_with_the_means(rng):
    samples, means = rng.normal(size=(400, 150)), rng.normal(size=(6, 150))
    covariance = np.cov(samples.T)
    ours = view.View(covariance.astype("f"), means.astype("f"), 0.5)
    shrunk = covariance + 0.5 * covariance.diagonal().mean() * np.eye(150)
    expected = samples @ np.linalg.solve(shrunk, means.T)
    np.testing.assert_allclose(samples @ ours.projection @ ours.means.T, expected, atol=1e-2)


def test_an_episode_equals_a_fresh_sample_without_its_queries(train):
    whole = rows.Sample.of(unit_rows(train.features), train.labels)
    played = []
    for episode in rows.episodes(whole, train):
        kept = whole.rows[episode.sample.members]
        fresh = rows.Sample.of(kept, episode.sample.labels)
        np.testing.assert_allclose(episode.sample.means, fresh.means, atol=1e-5)
        np.testing.assert_allclose(episode.sample.moment, fresh.moment, atol=1e-3)
        assert set(map(bytes, kept)).isdisjoint(map(bytes, episode.queries))
        played += episode.classes[len(fresh.means) :].tolist()
    assert sorted(played) == list(range(train.n_classes))


def test_with_two_alternatives_the_combiner_is_logistic_regression(rng):
    cues = rng.normal(size=(4000, 2, 3))
    right = (cues @ [1, -2, 0.5] + rng.gumbel(size=(4000, 2))).argmax(axis=1)
    choices = combiner.Choices(cues, np.zeros((4000, 2)), right, np.ones(4000))
    peer = LogisticRegression(C=1e6, fit_intercept=False).fit(cues[:, 1] - cues[:, 0], right)
    np.testing.assert_allclose(
        combiner.fit_weights([choices], np.zeros(3)), peer.coef_[0], rtol=0.05
    )
