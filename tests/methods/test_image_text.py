"""The methods for shared spaces, against their equations and scikit-learn."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import multivariate_normal
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import cosine_similarity, rbf_kernel
from sklearn.preprocessing import normalize

import gzsl_bench
from gzsl_bench.api import TrainingSet
from gzsl_methods import image_text
from gzsl_methods.image_text import (
    ClipAdapter,
    Gda,
    Mcm,
    Proker,
    Stata,
    TipAdapter,
    Transclip,
    ZeroShot,
)
from gzsl_methods.image_text.cosines import cosine_spread
from tests import plain_mixtures

EMBEDDERS = image_text.gzsl_embedders()
SEEN, CLASSES, WIDTH = 6, 9, 20

_rng = np.random.default_rng(0)
_means = _rng.normal(size=(CLASSES, WIDTH)) + 0.5
VECTORS = normalize(_means + 0.8 * _rng.normal(size=_means.shape)).astype(np.float32)
LABELS, TRUTH = np.repeat(np.arange(SEEN), 20), _rng.permutation(np.repeat(np.arange(CLASSES), 15))
ROWS, BATCH = (
    normalize(_means[labels] + _rng.normal(size=(len(labels), WIDTH))).astype(np.float32)
    for labels in (LABELS, TRUTH)
)
COSINES = cosine_similarity(BATCH, VECTORS)


def training(rows=ROWS, labels=LABELS, vectors=VECTORS):
    return TrainingSet(
        features=rows, labels=labels, semantics=vectors[:SEEN], unseen_semantics=vectors[SEEN:]
    )


def scores_of(method):
    return method.fit(training()).score(BATCH, VECTORS)


SPREAD = cosine_spread(training())


def test_zero_shot_is_the_cosine():
    np.testing.assert_allclose(scores_of(ZeroShot()), COSINES, atol=1e-6)


def test_proker_adds_kernel_ridge_regression_of_the_errors():
    errors = np.eye(SEEN)[LABELS] - cosine_similarity(ROWS, VECTORS[:SEEN])
    correction = KernelRidge(0.1, kernel="rbf", gamma=1.5).fit(ROWS, errors).predict(BATCH)
    expected = COSINES / SPREAD + 4 * np.pad(correction, ((0, 0), (0, CLASSES - SEEN)))
    np.testing.assert_allclose(scores_of(Proker(3.0, 0.1, 4.0)), expected, atol=1e-3)


def test_tip_adapter_adds_the_mean_likeness():
    model = TipAdapter(5.0, 2.0).fit(training())
    likeness = rbf_kernel(BATCH, ROWS, gamma=2.5).reshape(len(BATCH), SEEN, -1).mean(axis=2)
    expected = COSINES / SPREAD
    expected[:, :SEEN] += 2 * likeness / model.typical_
    np.testing.assert_allclose(model.score(BATCH, VECTORS), expected, atol=1e-4)


def test_tip_adapter_is_unmoved_by_copies():
    rows = np.tile(np.arange(len(ROWS)), 2)
    copied = replace(training(ROWS[rows], LABELS[rows]), groups=rows)
    scores = TipAdapter(20.0).fit(copied).score(BATCH, VECTORS)
    np.testing.assert_allclose(scores, scores_of(TipAdapter(20.0)), rtol=1e-4, atol=1e-4)


def log_densities(means, covariance):
    return np.transpose([multivariate_normal(mean, covariance).logpdf(BATCH) for mean in means])


def shrunk(residuals):
    covariance = np.cov(residuals.T)
    return covariance + covariance.trace() / (len(residuals) - 1) * np.eye(WIDTH)


@pytest.mark.parametrize("relative", [False, True])
def test_gda_scores_seen_classes_by_a_likelihood_ratio(relative):
    means = ROWS.reshape(SEEN, -1, WIDTH).mean(axis=1)
    within = shrunk(ROWS - means[LABELS])
    background = log_densities([ROWS.mean(axis=0)], shrunk(ROWS) if relative else within)
    expected = log_densities(means, within) - background
    added = (scores_of(Gda(relative, 1.0)) - COSINES / SPREAD)[:, :SEEN]
    assert np.ptp(added - expected) < 1e-3


def test_gda_lends_training_rows_to_unseen_classes():
    means, precisions = [], []
    for vector in VECTORS[SEEN:]:
        nearest = ROWS[np.argsort(ROWS @ vector)[-64:]]
        means.append((nearest.sum(axis=0) + 16 * vector) / 80)
        scatter = (nearest - vector).T @ (nearest - vector)
        precisions.append(WIDTH * np.linalg.inv(scatter + scatter.trace() / 63 * np.eye(WIDTH)))
    covariance = np.linalg.inv(np.mean(precisions, axis=0))
    expected = log_densities(means, covariance) - log_densities([ROWS.mean(axis=0)], covariance)
    added = (scores_of(Gda(unseen_weight=1.0)) - COSINES / SPREAD)[:, SEEN:]
    np.testing.assert_allclose(added, expected, atol=1e-3)


@pytest.mark.parametrize(("prior", "supervision"), [(1.0, 0.0), (0.5, 0.02)])
def test_transclip_follows_its_equations(prior, supervision):
    expected = plain_mixtures.transclip(BATCH, VECTORS, 10, prior, supervision, ROWS, LABELS)
    scores = scores_of(Transclip(10 * SPREAD, prior, 0.02, supervision))
    np.testing.assert_allclose(softmax(scores, axis=1), expected, atol=1e-4)


def test_stata_follows_its_equations():
    shares = softmax(scores_of(Stata(10 * SPREAD, 0.02, 1.0, 1.0)), axis=1)
    np.testing.assert_allclose(shares, plain_mixtures.stata(BATCH, VECTORS, 10), atol=1e-4)


def test_mcm_is_the_largest_softmax():
    scored = Mcm(0.1).fit(training()).score(BATCH)
    shares = softmax(COSINES[:, :SEEN] / 0.1, axis=1)
    np.testing.assert_allclose(np.exp(-scored.novelty) / SEEN, shares.max(axis=1), atol=1e-5)
    np.testing.assert_array_equal(scored.classes[:, 0], shares.argmax(axis=1))


def test_clip_adapter_learns_the_seen_classes():
    def accuracy(scores):
        return (scores[:, :SEEN].argmax(axis=1) == TRUTH)[TRUTH < SEEN].mean()

    assert accuracy(scores_of(ClipAdapter(rate=0.02, epochs=60))) > accuracy(COSINES) + 0.03


@pytest.mark.parametrize("method", EMBEDDERS)
def test_work_shared_with_other_candidates_and_batches_changes_nothing(method):
    train = training()
    for name, values in method.search.items():
        for value in (values[0], values[-1]):
            model = method(**{name: value}).fit(train)
            alone = scores_of(method(**{name: value}))
            np.testing.assert_array_equal(model.score(BATCH, VECTORS), alone)
    reverse = method().fit(train).score(BATCH[::-1], VECTORS)
    np.testing.assert_allclose(reverse[::-1], scores_of(method()), atol=1e-3)


@pytest.mark.parametrize("method", EMBEDDERS)
def test_the_lengths_of_rows_and_vectors_do_not_matter(method):
    scores = method().fit(training(30 * ROWS, vectors=VECTORS / 7)).score(5 * BATCH, VECTORS / 7)
    np.testing.assert_allclose(scores, scores_of(method()), atol=2e-3)


@pytest.mark.parametrize("method", EMBEDDERS)
@pytest.mark.parametrize("step", [1, 20])
def test_tiny_batches_zero_rows_constant_columns_and_single_rows_get_scores(method, step):
    rows, batch, vectors = (np.pad(a, ((0, 0), (0, 1))) for a in (ROWS, BATCH, VECTORS))
    rows[0] = 0
    model = method().fit(training(rows[::step], LABELS[::step], vectors))
    for odd in (batch[:1], batch[:3], batch[[0] * 10], np.vstack([batch, rows[:1]])):
        scores = model.score(odd, vectors)
        assert scores.shape == (len(odd), CLASSES)
        assert np.isfinite(scores).all()


def test_all_are_declined_without_a_shared_space(small):
    results = gzsl_bench.run(small, embedder=EMBEDDERS, segmenter="stacking")
    assert len(results.declined) == len(EMBEDDERS)
    assert not gzsl_bench.run(small, task="open-set", scorer="mcm").records


@pytest.mark.parametrize("method", EMBEDDERS)
def test_a_saved_model_labels_as_before_and_takes_new_classes(method, monkeypatch):
    pins = {f"embedder.{name}": getattr(method, name) for name in method.search}
    model = gzsl_bench.ZeroShotClassifier(embedder=method.name, settings=pins)
    model.fit(ROWS, LABELS, VECTORS[:-1]).add_classes({CLASSES - 1: VECTORS[-1]})
    labels = model.predict(BATCH)
    assert CLASSES - 1 in labels
    model.save("model")
    monkeypatch.setattr(method, "fit", None)
    loaded = gzsl_bench.ZeroShotClassifier.load("model")
    np.testing.assert_array_equal(loaded.predict(BATCH), labels)
