import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import gzsl_bench
from gzsl_bench import ZeroShotClassifier


def arrays(dataset):
    return dataset.features[dataset.trainval_rows], dataset.labels[dataset.trainval_rows]


@pytest.mark.parametrize("pipeline", [{"embedder": "gp"}, {"segmenter": "ks", "embedder": "dm"}])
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
