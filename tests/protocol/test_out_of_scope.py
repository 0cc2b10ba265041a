"""Test rows of no class."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score, roc_curve

import gzsl_bench
from gzsl_bench.api import NO_CLASS
from gzsl_bench.protocol.metrics import measure
from tests.helpers import only_record, outcome_of


@pytest.fixture(scope="module")
def with_strays(small):
    strays = np.random.default_rng(0).permuted(small.features[:60], axis=1)
    return replace(
        small,
        features=np.vstack([small.features, strays]),
        labels=np.append(small.labels, np.full(60, NO_CLASS)),
        test_rows=np.append(small.test_rows, len(small.labels) + np.arange(60)),
    )


def test_they_leave_the_gzsl_metrics_alone_and_have_their_own(small, with_strays):
    plain, record = (only_record(data, embedder="gp") for data in (small, with_strays))
    assert {name: record.metrics[name] for name in plain.metrics} == pytest.approx(plain.metrics)
    assert record.details["class_correct"] == plain.details["class_correct"]
    assert record.metrics["oos_auroc"] > 60
    assert "oos_auroc" in gzsl_bench.results_table([record])


def test_they_are_novel_in_the_open_set_task(with_strays):
    (path,) = gzsl_bench.run(with_strays, task="open-set", scorer="knn", out="results").paths
    details = gzsl_bench.load_record(path).details
    with np.load(path.with_suffix(".npz")) as rows:
        found = np.sum(rows["predicted"][rows["labels"] == NO_CLASS] == NO_CLASS)
    assert (details["classes"][-1], details["class_rows"][-1]) == (NO_CLASS, 60)
    assert details["class_correct"][-1] == found > 40


def test_without_unseen_classes_only_the_open_set_task_runs(with_strays):
    rows = with_strays.test_rows
    dataset = replace(with_strays, test_rows=rows[with_strays.labels[rows] < 15])
    assert only_record(dataset, task="open-set", scorer="knn").metrics["auroc"] > 80
    assert "no unseen class" in str(gzsl_bench.run(dataset, embedder="dm").declined[0].error)


def test_a_training_row_needs_a_class(with_strays):
    with pytest.raises(gzsl_bench.GzslError, match="only test rows"):
        replace(with_strays, trainval_rows=np.append(with_strays.trainval_rows, 900))


@pytest.mark.parametrize("seed", range(6))
def test_their_figures_are_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    labels = rng.integers(7, size=500)
    stray = labels == 6
    novelty, misfit = np.round(rng.normal(size=(2, 500)) + stray, 1)
    outcome = outcome_of(labels, 4, labels % 6, novelty=novelty, misfit=misfit, out_of_scope=stray)
    for task, scores, rows in (
        ("gzsl", misfit, labels >= 0),
        ("open-set", novelty, stray | (labels < 4)),
    ):
        figures = measure(outcome, task)
        false_rejects, recall, _ = roc_curve(stray[rows], scores[rows], drop_intermediate=False)
        assert figures["oos_auroc"] == pytest.approx(100 * roc_auc_score(stray[rows], scores[rows]))
        assert figures["oos_recall"] == pytest.approx(100 * recall[false_rejects <= 0.05].max())
    assert figures["aupr_rows"] == pytest.approx(
        100 * average_precision_score(labels >= 4, novelty)
    )
