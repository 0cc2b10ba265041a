from dataclasses import replace

import numpy as np
import pytest

import gzsl_bench
from gzsl_bench.api import Embedder
from gzsl_bench.protocol import evaluation
from tests.data.official_files import write_folder
from tests.helpers import only_record, registry_with
from tests.protocol.test_learning_gates import Learnt, Memorising


def with_shuffled_test_labels(dataset):
    labels = dataset.labels.copy()
    labels[dataset.test_rows] = np.random.default_rng(0).permutation(labels[dataset.test_rows])
    return replace(dataset, labels=labels)


def choices(dataset, pipeline):
    results = gzsl_bench.run(dataset, **pipeline, cache=False, out="results")
    with np.load(results.paths[0].with_suffix(".npz")) as rows:
        made = {name: rows[name].tolist() for name in rows if name != "labels"}
    return results.records[0].settings, made


@pytest.mark.parametrize(
    "pipeline",
    [
        {"segmenter": "ks"},
        {"segmenter": "threshold-dist"},
        {"embedder": "gp-transductive"},
        {"scorer": "gp", "task": "open-set"},
        {"segmenter": Learnt, "embedder": "dm"},
        {"segmenter": Memorising, "embedder": "dm"},
        {"embedder": "dm", "task": "zsl"},
    ],
)
def test_test_labels_change_no_setting_and_no_prediction(small, pipeline):
    assert choices(small, pipeline) == choices(with_shuffled_test_labels(small), pipeline)


def test_a_protocol_that_tunes_on_test_fails_that_comparison(small, monkeypatch):
    monkeypatch.setattr(evaluation, "validation_for", lambda pipeline, splits: [splits.test])
    pipeline = {"embedder": "eszsl"}
    assert choices(small, pipeline) != choices(with_shuffled_test_labels(small), pipeline)


def spy_on(dataset, **options):
    """The rows that an embedder is fitted on and scores, and its last class vectors in `fit`."""
    fitted, scored, vectors = set(), [], []

    class Spy(Embedder):
        name = "spy"

        def fit(self, train):
            fitted.update(map(bytes, train.features))
            vectors.extend(map(bytes, [*train.semantics, *train.unseen_semantics]))
            return self

        def score(self, features, semantics):
            scored.append(set(map(bytes, features)))
            return features[:, :1] * semantics[:, 0]

    only_record(
        dataset, embedder="spy", registry=registry_with(embedders=[Spy]), cache=False, **options
    )
    return fitted, scored, set(vectors)


def test_no_test_row_reaches_fitting_or_validation_with_overlapping_split_files(tmp_path):
    dataset = gzsl_bench.load_dataset(write_folder(tmp_path / "old"))
    test_rows = set(map(bytes, dataset.features[dataset.test_rows]))
    fitted, (*validated, tested), vectors = spy_on(dataset)
    assert tested == test_rows
    assert validated
    assert test_rows.isdisjoint(fitted.union(*validated))
    assert vectors.isdisjoint(map(bytes, dataset.semantics[dataset.unseen_classes]))


def test_validation_only_never_scores_a_test_row(small):
    _, scored, _ = spy_on(small, validation_only=True)
    assert set(map(bytes, small.features[small.test_rows])).isdisjoint(set().union(*scored))
