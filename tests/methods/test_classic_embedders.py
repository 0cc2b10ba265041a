"""The embedders in closed form, and EXEM, against independent implementations."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.linalg import solve_sylvester
from scipy.optimize import minimize
from scipy.spatial.distance import cdist, pdist
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import normalize
from sklearn.svm import SVR, NuSVR

from gzsl_methods.common.geometry import class_means
from gzsl_methods.common.nu_svr import fit_nu_svr
from gzsl_methods.embedders.dm import DirectMapping
from gzsl_methods.embedders.eszsl import Eszsl
from gzsl_methods.embedders.exem import Exem
from gzsl_methods.embedders.sae import Sae
from gzsl_methods.embedders.sync import Sync
from tests.helpers import only_record

CLASSIC = [DirectMapping, Eszsl, Exem, Sae, Sync]


@pytest.fixture
def vectors(train):
    return np.vstack([train.semantics, train.unseen_semantics])


def test_direct_mapping_is_ridge_regression(train):
    means = class_means(train.features, train.labels).astype(float)
    peer = Ridge(0.1 * np.square(means).sum(axis=1).mean(), fit_intercept=False)
    peer.fit(means, train.semantics - train.semantics.mean(axis=0))
    weights = np.dot(*DirectMapping("none").fit(train).factors_)
    np.testing.assert_allclose(weights, peer.coef_.T, atol=1e-6)


def test_direct_mapping_as_printed_minimises_equation_nine(train):
    means = class_means(train.features, train.labels).astype(float)
    penalty = 1.5 * np.sqrt(np.square(means).sum(axis=1).mean())

    def loss(weights):
        errors = means @ weights.reshape(means.shape[1], -1) - train.semantics
        return np.linalg.norm(errors, axis=1).sum() + penalty * np.linalg.norm(weights)

    squared = np.dot(*DirectMapping("none", ridge=1.5).fit(train).factors_).astype(float)
    ours = DirectMapping("none", ridge=1.5, as_printed=True).fit(train)
    reached = loss(np.dot(*ours.factors_))
    assert reached <= minimize(loss, squared.ravel(), method="L-BFGS-B").fun * 1.001
    assert reached < 0.99 * loss(squared)
    assert not ours.centre_.any()


def test_the_preset_of_direct_mapping_keeps_to_the_paper(small):
    record = only_record(small, embedder="dm", settings={"embedder.preset": "paper"})
    chosen = record.settings["embedder"]
    assert (chosen["as_printed"], chosen["scaling"], chosen["cosine"]) == (True, "none", False)


def test_eszsl_is_the_papers_formula(train):
    x, s = train.features.astype(float), train.semantics.astype(float)
    left = np.linalg.inv(x.T @ x + 10 * np.eye(x.shape[1]))
    right = np.linalg.inv(s.T @ s + 0.1 * np.eye(s.shape[1]))
    expected = left @ x.T @ s[train.labels] @ right
    np.testing.assert_allclose(Eszsl(10.0, 0.1).fit(train).map_, expected, atol=1e-5)


def test_sae_solves_its_sylvester_equation(train):
    sae = Sae(weight=2.0).fit(train)
    x = sae.scaler_(train.features).astype(float)
    s = sae.vector_scaler_(train.semantics)[train.labels].astype(float)
    expected = solve_sylvester(s.T @ s, 2 * x.T @ x, 3 * s.T @ x)
    np.testing.assert_allclose(sae.encoder_, expected, atol=1e-3)


@pytest.fixture
def regression():
    """A kernel, and targets of very different sizes."""
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(41, 6))
    targets = np.sin(inputs[:, :3]) + 0.2 * rng.normal(size=(41, 3))
    return rbf_kernel(inputs, gamma=0.1), targets * [1, 0.1, 0.003]


@pytest.mark.parametrize(("cost", "nu"), [(0.1, 0.3), (1.0, 0.1), (1.0, 1.0), (10.0, 0.5)])
def test_nu_svr_agrees_with_libsvm(regression, cost, nu):
    kernel, targets = regression
    weights, intercepts = fit_nu_svr(kernel, targets, cost, nu)
    for ours, target in zip((kernel @ weights + intercepts).T, targets.T, strict=True):
        peer = NuSVR(kernel="precomputed", C=cost, nu=nu, tol=1e-8).fit(kernel, target)
        np.testing.assert_allclose(ours, peer.predict(kernel), atol=0.03 * target.std())


def test_nu_svr_with_a_wider_tube_is_epsilon_svr(regression):
    kernel, targets = regression
    weights, intercepts = fit_nu_svr(kernel, targets[:, :1], 1.0, 1.0, least_tube=0.3)
    peer = SVR(kernel="precomputed", epsilon=0.3, tol=1e-8).fit(kernel, targets[:, 0])
    np.testing.assert_allclose(kernel @ weights[:, 0] + intercepts, peer.predict(kernel), atol=0.01)


def test_exem_agrees_with_its_recipe_in_scikit_learn(train, batch, vectors):
    pca = PCA(10, svd_solver="full").fit(normalize(train.features))
    rows = pca.transform(normalize(train.features))
    members = [rows[train.labels == label] for label in range(train.n_classes)]
    means = np.array([member.mean(axis=0) for member in members])
    deviation = np.mean([member.std(axis=0, ddof=1) for member in members], axis=0)
    inputs = normalize(vectors) / np.median(pdist(normalize(train.semantics)))
    machine = NuSVR(C=3.0, nu=0.5, gamma=0.5, tol=1e-8)
    exemplars = np.array([machine.fit(inputs[: len(means)], y).predict(inputs) for y in means.T])
    expected = cdist(pca.transform(normalize(batch)) / deviation, exemplars.T / deviation)
    scores = Exem(10, 0.5, 3.0, 0.5, 0.0).fit(train).score(batch, vectors)
    np.testing.assert_allclose(np.exp(-scores / 2), expected, rtol=0.01)


def test_exem_needs_no_second_row_of_a_class(train, batch, vectors):
    first = np.unique(train.labels, return_index=True)[1]
    single = replace(
        train, features=train.features[first], labels=train.labels[first], groups=first
    )
    scores = Exem().fit(single).score(single.features, vectors)
    assert (scores.argmax(axis=1) == single.labels).mean() > 0.9


@pytest.mark.parametrize("method", CLASSIC)
def test_single_precision_class_vectors_change_only_rounding(method, train, batch, vectors):
    def scores(dtype):
        rounded = vectors.astype(np.float32).astype(dtype)
        fitted = method().fit(replace(train, semantics=rounded[: train.n_classes]))
        return fitted.score(batch, rounded)

    double = scores(np.float64)
    np.testing.assert_allclose(scores(np.float32), double, atol=1e-4 * double.std())


@pytest.mark.parametrize("method", CLASSIC)
def test_a_column_in_other_units_changes_few_labels(method, train, batch, vectors):
    units = np.r_[1000, np.ones(batch.shape[1] - 1)].astype(np.float32)
    clean = method().fit(train).score(batch, vectors)
    odd = method().fit(replace(train, features=train.features * units))
    assert (odd.score(batch * units, vectors).argmax(axis=1) == clean.argmax(axis=1)).mean() > 0.8
