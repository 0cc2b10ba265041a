"""The scorers' and segmenters' numerical parts against independent implementations."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats
from sklearn import svm
from sklearn.covariance import EmpiricalCovariance
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import LocalOutlierFactor, NearestNeighbors

from gzsl_bench.api import Size, TrainingSet, fully_trained
from gzsl_methods.common.geometry import class_means, unit_rows
from gzsl_methods.common.scaling import column_units
from gzsl_methods.common.weibull import WeibullTails
from gzsl_methods.scorers import knn, lof
from gzsl_methods.scorers.binary_svm import BinarySvm
from gzsl_methods.scorers.mahalanobis import Mahalanobis
from gzsl_methods.scorers.max_logit import MaximumLogit
from gzsl_methods.scorers.rmd import RelativeMahalanobis
from gzsl_methods.scorers.softmax_evt import SoftmaxEvt
from gzsl_methods.segmenters.bootstrap import Resampling
from gzsl_methods.segmenters.ks import TwoSampleTest
from gzsl_methods.svm.linear import LinearProblem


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
    held_out = ours.held_out_[held[ours.held_rows_]]
    for label in (0, 7, 14):
        is_own, svc = train.labels == label, svm.SVC(C=3, gamma=ours.sums_.gamma, tol=1e-5)
        expected = svc.fit(train.features, is_own).decision_function(batch)
        np.testing.assert_allclose(ours.decisions(batch)[:, label], expected, atol=1e-3)
        svc.fit(train.features[~held], is_own[~held])
        expected = svc.decision_function(train.features[held])
        np.testing.assert_allclose(held_out[:, label], expected, atol=2e-2)


@pytest.mark.parametrize("binding", [None, SimpleNamespace(set_verbosity_wrap=int, fit=lambda: 0)])
def test_the_svm_does_without_the_private_binding(binding, train, batch, monkeypatch):
    expected = BinarySvm().fit(train).decisions(batch)
    monkeypatch.setattr(svm, "_libsvm", binding)
    np.testing.assert_allclose(BinarySvm().fit(train).decisions(batch), expected, atol=1e-5)


def test_the_svms_form_ignores_the_machine():
    assert BinarySvm().adapt(Size(20_000, 512, 40, memory=1))["kernel"] == "rbf"
    assert BinarySvm().adapt(Size(40_000, 512, 40, memory=10**15))["kernel"] == "linear"


def test_linear_decisions_agree_with_linear_svc(train):
    features = unit_rows(train.features - train.features.mean(axis=0))
    solved = LinearProblem(features, train.labels).solve(1.0)
    peer = svm.LinearSVC(intercept_scaling=100, tol=1e-8, dual=False).fit(features, train.labels)
    ours = features @ solved[:-1] + solved[-1]
    np.testing.assert_allclose(ours, peer.decision_function(features), atol=0.05)


def test_ks_statistics_agree_with_scipy(rng):
    reference, scores = rng.random((2, 200)).round(1)
    labels, classes = rng.integers(4, size=(2, 200))
    compared, included = rng.random((2, 200)) < 0.7
    expected = [
        stats.ks_2samp(reference[compared & (labels == c)], scores[included & (classes == c)])[0]
        for c in range(4)
    ]
    test = TwoSampleTest(reference, labels, scores, classes, 4)
    np.testing.assert_allclose(test.statistics(compared, included), expected)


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


def test_mahalanobis_distances_agree_with_scikit_learn(train, batch):
    means = class_means(train.features, train.labels)
    within = EmpiricalCovariance(assume_centered=True).fit(train.features - means[train.labels])
    nearest = np.min([within.mahalanobis(batch - mean) for mean in means], axis=0)
    background = EmpiricalCovariance().fit(train.features).mahalanobis(batch)
    for method, expected in ((Mahalanobis, nearest), (RelativeMahalanobis, nearest - background)):
        found = method("none", shrinkage=1e-9).fit(train).score(batch).novelty
        np.testing.assert_allclose(found, expected, atol=1e-2)


def test_max_logit_is_that_of_logistic_regression(train, batch):
    ours = MaximumLogit(decay=1e-3, epochs=60).fit(train)
    peer = LogisticRegression(alpha=1e-3 * len(train.labels))
    peer.fit(ours.scaler_(train.features), train.labels)
    expected = peer.decision_function(ours.scaler_(batch)).max(axis=1)
    np.testing.assert_allclose(-ours.score(batch).novelty, expected, atol=0.25)


def test_centroid_distances_leave_out_the_whole_group(train, rng):
    train = replace(train, groups=rng.integers(6, size=len(train.labels)))
    rows, groups = train.features[train.labels == 0], train.groups[train.labels == 0]
    others = np.array([rows[groups != group].mean(axis=0) for group in groups])
    tails = SoftmaxEvt("none", epochs=1).fit(train).tails_
    expected = WeibullTails.fit([np.linalg.norm(rows - others, axis=1)], 20)
    assert (tails.scale[0], tails.shape[0]) == pytest.approx(
        (*expected.scale, *expected.shape), 1e-3
    )


def test_only_columns_in_other_units_are_brought_down(rng):
    labels = np.arange(600) % 3
    rows = rng.normal(size=(600, 20)) / np.arange(1, 21) ** 0.5
    rows[:, 5] += 100 * labels
    assert (column_units(TrainingSet(features=rows, labels=labels)) == 1).all()
    rows[:, [3, 9]] *= 1e3, 1e6
    units = column_units(TrainingSet(features=rows, labels=labels))
    assert np.flatnonzero(units > 1).tolist() == [3, 9]
    assert (rows / units).std(axis=0)[[3, 9]] == pytest.approx([1, 1], abs=0.1)


def test_a_reference_moves_to_where_all_the_rows_would_put_it(rng):
    hardness = rng.normal(size=20_000)

    def novelty(share_of_rows):
        return np.exp(hardness + 1 / share_of_rows)

    moved = fully_trained(novelty(2 / 3), novelty(2 / 3)[::9], novelty(8 / 9)[::9])
    shares = np.array([0.2, 0.5, 0.9, 0.99])
    accepted = (novelty(1)[:, None] <= np.quantile(moved, shares)).mean(axis=0)
    np.testing.assert_allclose(accepted, shares, atol=0.01)
    np.testing.assert_array_equal(fully_trained(*np.ones((3, 50))), 1)
