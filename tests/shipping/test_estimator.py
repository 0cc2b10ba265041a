import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.utils.estimator_checks import check_estimator

import gzsl_bench
from gzsl_bench import ZeroShotClassifier
from gzsl_methods.embedders.dm import DirectMapping
from tests.helpers import calibration_error
from tests.protocol.test_learning_gates import Learnt


def arrays(dataset):
    return dataset.features[dataset.trainval_rows], dataset.labels[dataset.trainval_rows]


@pytest.mark.parametrize(
    "pipeline", [{"embedder": "gp"}, {"segmenter": "ks"}, {"segmenter": Learnt, "embedder": "dm"}]
)
def test_it_predicts_what_the_harness_does(small, pipeline):
    (path,) = gzsl_bench.run(small, **pipeline, out="results").paths
    model = ZeroShotClassifier(**pipeline).fit(*arrays(small), small.semantics)
    with np.load(path.with_suffix(".npz")) as rows:
        np.testing.assert_array_equal(
            model.predict(small.features[rows["rows"]]), rows["predicted"]
        )


def test_named_classes_survive_cloning_and_pickling(small):
    names = np.array([f"class {n}" for n in range(20)])
    features, labels = arrays(small)
    model = clone(ZeroShotClassifier()).fit(
        features, names[labels], pd.DataFrame(small.semantics, names)
    )
    found = pickle.loads(pickle.dumps(model)).recognise(small.features[small.test_rows])
    assert str(model.pipeline_) == "stacking + gp"
    assert np.mean(found.label == names[small.labels[small.test_rows]]) > 0.5
    np.testing.assert_array_equal(found.domain == "unseen", np.isin(found.label, names[15:]))


def test_without_semantics_it_recognises_the_open_set(small):
    predicted = ZeroShotClassifier().fit(*arrays(small)).predict(small.features[small.test_rows])
    is_unseen = small.labels[small.test_rows] >= 15
    assert np.mean(predicted[is_unseen] == -1) > 0.6 > 0.4 > np.mean(predicted[~is_unseen] == -1)


def test_misuse_is_named(small):
    with pytest.raises(NotFittedError):
        ZeroShotClassifier().predict(small.features)
    with pytest.raises(gzsl_bench.GzslError, match="no semantics for class 10"):
        ZeroShotClassifier().fit(*arrays(small), small.semantics[:10])
    with pytest.raises(ValueError, match="features"):
        ZeroShotClassifier().fit(*arrays(small)).predict(small.features[:, 1:])


# docs/models.md gives the reasons.
ROUNDING = {"check_methods_sample_order_invariance", "check_methods_subset_invariance"}
NOVEL_LABEL = {
    "check_classifiers_classes",
    "check_classifiers_train",
    "check_decision_proba_consistency",
}


@pytest.mark.parametrize(("rate", "excused"), [(0, ROUNDING), (None, ROUNDING | NOVEL_LABEL)])
def test_it_passes_scikit_learns_checks_but_for_the_documented_ones(rate, excused):
    results = check_estimator(ZeroShotClassifier(false_rejects=rate), on_fail=None, on_skip=None)
    assert len(results) > 40
    assert {result["check_name"] for result in results if result["status"] == "failed"} <= excused


def test_a_rows_probabilities_depend_on_its_batch_only_by_rounding(small):
    model, X = ZeroShotClassifier().fit(*arrays(small), small.semantics), small.features[:20]
    alone = np.vstack([model.predict_proba(row[None]) for row in X])
    np.testing.assert_allclose(alone, model.predict_proba(X[::-1])[::-1], atol=1e-4)


@pytest.fixture(scope="module")
def large():
    return gzsl_bench.synthetic_dataset(6000, 32, 45, 15, 16, noise=0.8)


@pytest.mark.parametrize(
    ("pipeline", "with_semantics"),
    [({}, True), ({}, False), ({"embedder": "dm"}, True), ({"scorer": "knn"}, True)],
)
def test_probabilities_are_calibrated_and_agree_with_the_labels(large, pipeline, with_semantics):
    semantics = large.semantics if with_semantics else None
    model = ZeroShotClassifier(**pipeline).fit(*arrays(large), semantics)
    # As on validation, every class has as many rows.
    labels = large.labels[large.test_rows]
    rows = np.concatenate([large.test_rows[labels == c][:20] for c in range(60)])
    X, truth = large.features[rows], large.labels[rows]
    truth = truth if with_semantics else np.where(truth < 45, truth, -1)
    probabilities, predicted = model.predict_proba(X), model.predict(X)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    np.testing.assert_array_equal(model.classes_[probabilities.argmax(axis=1)], predicted)
    assert calibration_error(probabilities.max(axis=1), predicted == truth) < 10
    best, chances = model.top_k(X, 3)
    np.testing.assert_array_equal(best[:, 0], predicted)
    np.testing.assert_allclose(chances, np.sort(probabilities)[:, :-4:-1])
    np.testing.assert_allclose(np.exp(model.decision_function(X)), probabilities)


@pytest.mark.parametrize("with_semantics", [True, False])
def test_it_rejects_strays_at_the_cost_that_was_asked(large, with_semantics):
    semantics = large.semantics if with_semantics else None
    model = ZeroShotClassifier(false_rejects=0.1).fit(*arrays(large), semantics)
    rows, labels = large.test_rows, large.labels[large.test_rows]
    rejected = model.predict(large.features[rows]) == -1
    rates = [rejected[labels == c].mean() for c in range(60 if with_semantics else 45)]
    assert np.mean(rates) == pytest.approx(0.1, abs=0.04)
    strays = np.random.default_rng(0).permuted(large.features[:300], axis=1)
    assert np.mean(model.predict(strays) == -1) > 0.35
    assert model.classes_[model.predict_proba(strays).argmax(1)].tolist() == [
        *model.predict(strays)
    ]


class KnowsItsClasses(DirectMapping):
    """Like a generative method, it can score only the classes that it was fitted for."""

    name, uses_unseen_semantics = "knows", True

    def fit(self, train):
        self.vectors_ = np.vstack([train.semantics, train.unseen_semantics])
        return super().fit(train)

    def score(self, features, semantics):
        return super().score(features, self.vectors_)


@pytest.mark.parametrize("embedder", ["gp", KnowsItsClasses])
@pytest.mark.parametrize("known", [15, 18])
def test_classes_can_be_added_later(small, embedder, known):
    model = ZeroShotClassifier(embedder=embedder).fit(*arrays(small), small.semantics[:known])
    X, truth = small.features[small.test_rows], small.labels[small.test_rows]
    assert model.predict(X).max() < known == model.predict_proba(X).shape[1]
    model.add_classes({label: small.semantics[label] for label in range(known, 20)})
    assert model.classes_.tolist() == list(range(20))
    assert np.mean(model.predict(X)[truth >= known] == truth[truth >= known]) > 0.15
    with pytest.raises(gzsl_bench.GzslError, match="already has the class 19"):
        model.add_classes({19: small.semantics[19]})


@pytest.mark.parametrize("pipeline", [{}, {"scorer": "knn"}, {"scorer": "mahalanobis"}])
def test_two_seen_classes_work_untuned(pipeline):
    rng = np.random.default_rng(0)
    centres = 3 * rng.normal(size=(3, 10))
    labels = np.arange(3).repeat(200)
    X, later = centres[labels] + rng.normal(size=(2, 600, 10))
    model = ZeroShotClassifier(**pipeline).fit(X[:400], labels[:400])
    assert model.validation_ == {}
    assert np.mean(model.predict(later[:400]) == labels[:400]) > 0.85
    assert np.mean(model.predict(later[400:]) == -1) > 0.8
    named = ZeroShotClassifier(**pipeline).fit(X[:400], labels[:400], centres)
    assert np.mean(named.predict(later) == labels) > 0.8


def test_the_model_does_not_follow_later_changes_to_the_rows(small):
    features, labels = arrays(small)
    model = ZeroShotClassifier(scorer="knn").fit(features, labels)
    features[:] = 0
    assert model.model_.data.features.any()
