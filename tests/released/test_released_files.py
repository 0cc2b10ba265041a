"""What users stored with a release still opens and runs. Never regenerate `files/`.

Release 0.2.0 wrote the model and its labels, and 0.1.0 the rest.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gzsl_bench


@pytest.fixture(autouse=True)
def _copied(_own_folder):
    shutil.copytree(Path(__file__).with_name("files"), ".", dirs_exist_ok=True)


def stored_record(task):
    (path,) = Path("records/animals", task).glob("*.json")
    return path


@pytest.mark.parametrize("task", ["gzsl", "open-set"])
def test_a_record_opens_whole(task):
    path = stored_record(task)
    stored, record = json.loads(path.read_text()), gzsl_bench.load_record(path)
    assert stored.items() <= record.as_dict().items()
    assert record.segmenter in gzsl_bench.results_table([record])


def test_a_dataset_keeps_its_fingerprint_and_agrees_with_the_predictions():
    dataset, path = gzsl_bench.load_dataset("./animals"), stored_record("gzsl")
    record = gzsl_bench.load_record(path)
    assert dataset.fingerprint == record.fingerprint
    assert dataset.class_names[0] == "animal 0"
    with np.load(path.with_suffix(".npz")) as rows:
        hits = rows["predicted"] == dataset.labels[rows["rows"]]
    assert hits.sum() == record.correct_rows().sum()


def test_a_closed_form_method_gives_the_same_scores():
    before = gzsl_bench.load_record(stored_record("gzsl"))
    pins = {f"{role}.{k}": v for role, chosen in before.settings.items() for k, v in chosen.items()}
    (now,) = gzsl_bench.run("./animals", embedder="eszsl", settings=pins).records
    assert {name: now.metrics[name] for name in before.metrics} == pytest.approx(
        before.metrics, abs=0.01
    )


def test_a_saved_model_gives_the_labels_that_it_gave():
    rows, before = np.load("animals/features.npy"), pd.read_csv("model-labels.csv")
    model = gzsl_bench.ZeroShotClassifier.load("model")
    np.testing.assert_array_equal(model.predict(rows), before["label"])


def test_old_records_still_render(cli):
    done = cli("leaderboard --records records")
    assert done.status == 0
    assert "stacking + eszsl" in done.out


def test_a_suite_runs(cli):
    done = cli("leaderboard suite.toml")
    assert done.status == 0
    assert "stacking + dm (embedder.ridge=0.1)" in done.out


def test_a_config_file_runs(cli):
    records = json.loads(cli("--config run.toml --dataset ./animals --json").out)
    assert [(r["embedder"], r["seed"]) for r in records] == [
        (embedder, seed) for seed in (0, 1) for embedder in ("dm", "eszsl")
    ]
    assert records[0]["settings"]["embedder"]["ridge"] == 0.1


def test_the_documented_plugin_conforms_and_runs(cli):
    assert cli("check centroid,logistic --plugin centroid.py").status == 0
    done = cli("--plugin centroid.py --scorer logistic --embedder centroid --dataset ./animals")
    assert done.status == 0
    assert "logistic  quantile     centroid" in done.out
