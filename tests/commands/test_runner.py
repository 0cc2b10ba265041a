import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from sklearn.ensemble import IsolationForest
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import LocalOutlierFactor
from sklearn.svm import LinearSVC

import gzsl_bench
from gzsl_bench.api import sklearn_scorer
from tests.helpers import only_record, registry_with


@pytest.mark.parametrize("task", ["gzsl", "open-set"])
def test_every_combination_runs_or_is_declined(small, task, monkeypatch):
    embedders = "dm,conse" if task == "gzsl" else None
    scorers = "wsvm,softmax-evt,lof" if task == "gzsl" else "all"
    monkeypatch.setattr("gzsl_bench.data.splits._FOLDS", 1)
    results = gzsl_bench.run(small, task=task, scorer=scorers, segmenter="all", embedder=embedders)
    assert not results.failed
    assert len(results.records) == (2 * (3 * 6 + 2) if task == "gzsl" else 13 * 5)
    assert all(re.search("--embedder|space", str(item.error)) for item in results.declined)
    assert bool(results.declined) == (task == "open-set")


def test_classes_with_very_few_rows_run_with_every_method(small):
    rows, labels = small.trainval_rows, small.labels[small.trainval_rows]
    kept = np.concatenate([rows[labels == c][: (1, 2, 3, 6)[c % 4]] for c in small.seen_classes])
    thin = replace(small, trainval_rows=kept, validation_classes=np.arange(5))
    quick = {"settings": {"embedder.epochs": 1}}
    for grid in ({"scorer": "all", "segmenter": "ks"}, {"embedder": "all", **quick}):
        results = gzsl_bench.run(thin, **grid)
        assert not results.failed
        assert len(results.records) > 10


def test_results_do_not_depend_on_what_else_runs(small):
    alone = only_record(small, embedder="ale", cache=False, seed=3)
    *_, last = gzsl_bench.run(small, embedder="cmt,ale", cache=False, seed=2, seeds=2).records
    assert replace(last, timings={}) == replace(alone, timings={})


@pytest.mark.parametrize(
    "estimator",
    [
        LogisticRegression(max_iter=500),
        LinearSVC(),
        IsolationForest(n_estimators=20),
        LocalOutlierFactor(),
    ],
)
def test_a_scikit_learn_estimator_is_a_scorer_in_a_line(small, estimator):
    registry = registry_with(scorers=[sklearn_scorer("mine", estimator)])
    assert only_record(small, scorer="mine", registry=registry).metrics["auroc"] > 50


def test_synthetic_rows_teach_an_embedder_the_unseen_classes(small):
    plain = only_record(small, segmenter="none", embedder="conse")
    augmented = only_record(small, segmenter="none", embedder="conse", augment="fvaegan")
    assert augmented.metrics["U"] > 2 * plain.metrics["U"]
    assert augmented.declarations["uses_unseen_semantics"]


def test_outside_scores_are_joined_by_row_and_tuned_only_on_validation(small):
    gzsl_bench.export_split(small, "split.npz")
    with np.load("split.npz") as split:
        for stage in ("validation", "test"):
            rows = np.random.default_rng(0).permutation(split[f"{stage}_rows"])
            np.savez(f"{stage}.npz", rows=rows, scores=np.eye(20)[small.labels[rows]])
    pins = {"embedder.test": "test.npz"}
    untuned = gzsl_bench.run(small, embedder="precomputed", settings=pins)
    assert "pin segmenter.offset" in str(untuned.declined[0].error)
    pins["embedder.validation"] = Path("validation.npz")
    assert only_record(small, embedder="precomputed", settings=pins).metrics["H"] == 100
