from dataclasses import replace

import numpy as np
import pytest

import gzsl_bench
from gzsl_bench.data import arrays
from tests.helpers import only_record, training_set


@pytest.mark.parametrize(
    "pipeline",
    [
        {"embedder": "gp"},
        {"embedder": "ale"},
        {"segmenter": "threshold-dist", "settings": {"embedder.steps": 5, "scorer.epochs": 2}},
        {"segmenter": "ks", "settings": {"scorer.kernel": "linear"}},
        {"scorer": "mahalanobis", "embedder": "sae", "augment": "cada-vae"},
    ],
    ids=lambda pipeline: next(iter(pipeline.values())),
)
def test_mapped_rows_give_the_results_of_rows_in_memory(pipeline, monkeypatch):
    dataset = replace(gzsl_bench.synthetic_dataset(400, 16, 9, 3, 8), validation_classes=range(3))
    expected = only_record(dataset, cache=False, **pipeline).metrics
    monkeypatch.setattr(arrays, "MAPPED_FROM_BYTES", 0)
    assert only_record(dataset, cache=False, **pipeline).metrics == pytest.approx(expected, abs=0.5)


@pytest.mark.parametrize("mapped_from", [0, 2**30])
def test_transformed_rows_are_the_function_of_all_rows(mapped_from, small, monkeypatch):
    monkeypatch.setattr(arrays, "MAPPED_FROM_BYTES", mapped_from)
    monkeypatch.setattr(arrays, "BLOCK_ROWS", 100)
    train, _ = training_set(small)
    result = train.transformed(lambda block: np.sqrt(block[:, :5]))
    np.testing.assert_array_equal(result, np.sqrt(train.features[:, :5]))
    assert isinstance(result.base, np.memmap) == (mapped_from == 0)
