import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import gzsl_bench
from gzsl_bench import GzslError, ZeroShotClassifier
from gzsl_bench.shipping.state import Flattener, NotPlain, Restorer
from gzsl_methods.embedders.dm import DirectMapping
from tests.helpers import ROOT
from tests.protocol.test_learning_gates import Learnt
from tests.shipping.test_estimator import arrays

CENTROID = ROOT / "tests/released/files/centroid.py"


def saved(dataset, with_semantics=True, **pipeline):
    semantics = dataset.semantics if with_semantics else None
    model = ZeroShotClassifier(**pipeline).fit(*arrays(dataset), semantics)
    model.save("model")
    return model


@pytest.mark.parametrize(
    "pipeline",
    [
        {"false_rejects": 0.05},
        {"with_semantics": False},
        {"segmenter": "ks"},
        {"segmenter": Learnt, "embedder": "dm"},
        {"embedder": "cn-zsl", "settings": {"embedder.epochs": 2}},
        {"embedder": "dm", "augment": "cada-vae", "settings": {"augment.epochs": 2}},
    ],
    ids=lambda pipeline: str(next(iter(pipeline.values()))),
)
def test_a_loaded_model_gives_the_same_probabilities_with_or_without_its_state(small, pipeline):
    model, X = saved(small, **pipeline), small.features[small.test_rows]
    for _ in range(2):
        loaded = ZeroShotClassifier.load("model", plugins=Learnt)
        np.testing.assert_allclose(loaded.predict_proba(X), model.predict_proba(X), atol=1e-5)
        assert (loaded.settings_, loaded.validation_) == (model.settings_, model.validation_)
        Path("model/state.npz").unlink(missing_ok=True)


@pytest.mark.parametrize("embedder", ["gp", "cn-zsl"])
def test_built_in_methods_load_without_a_fit(small, embedder, monkeypatch):
    pins = {"embedder.epochs": 2} if embedder == "cn-zsl" else None
    model = saved(small, embedder=embedder, settings=pins)
    monkeypatch.setattr(model.pipeline_.embedder.method, "fit", None)
    assert len(ZeroShotClassifier.load("model").predict(small.features[:3])) == 3


def test_another_process_agrees_given_the_plugin_file_from_anywhere(small):
    model = saved(small, scorer="logistic", embedder="centroid", plugins=[CENTROID])
    with pytest.raises(GzslError, match=r"needs the scorer 'logistic' of centroid\.py"):
        ZeroShotClassifier.load("model")
    np.save("rows.npy", small.features)
    shutil.copy(CENTROID, "moved.py")
    script = (
        "import gzsl_bench, numpy;"
        "model = gzsl_bench.ZeroShotClassifier.load('model', plugins='moved.py');"
        "print(model.predict(numpy.load('rows.npy')).tolist())"
    )
    printed = subprocess.check_output([sys.executable, "-c", script])
    assert json.loads(printed) == model.predict(small.features).tolist()


def test_the_folder_holds_only_json_and_plain_arrays(small):
    saved(small)
    assert {path.suffix for path in Path("model").glob("[!.]*")} == {".json", ".npz"}
    for path in Path("model").glob("*.npz"):
        with np.load(path, allow_pickle=False) as archive:
            assert all(archive[name].dtype.kind in "biufU" for name in archive)


@pytest.mark.parametrize(
    ("module", "name"), [("subprocess", "Popen"), ("gzsl_methods.embedders.dm", "dataclass")]
)
def test_stored_state_names_no_class_from_elsewhere(module, name):
    node = {"number": 0, "module": module, "class": name, "state": {}}
    with pytest.raises(NotPlain):
        Restorer(DirectMapping, {}).restore(node)
    with pytest.raises(NotPlain):
        Flattener(DirectMapping, {}).flatten([lambda: 0])


@pytest.mark.parametrize("file", ["model.json", "training.npz", "state.npz"])
@pytest.mark.parametrize("damage", ["cut", "flip"])
def test_damage_is_named(small, file, damage):
    saved(small, embedder="dm")
    content = bytearray(Path("model", file).read_bytes())
    content[len(content) // 3] ^= 1
    Path("model", file).write_bytes(content[:-40] if damage == "cut" else content)
    with pytest.raises(GzslError, match=file):
        ZeroShotClassifier.load("model")


def test_a_newer_model_and_another_folder_are_named(small):
    saved(small, embedder="dm")
    Path("model/model.json").write_text('{"format_version": 99}')
    with pytest.raises(GzslError, match="needs a newer gzsl-bench"):
        ZeroShotClassifier.load("model")
    with pytest.raises(GzslError, match="not a saved model"):
        ZeroShotClassifier.load(".")


def test_a_model_outlives_its_methods_version(small, monkeypatch):
    model = saved(small, embedder="dm")
    monkeypatch.setattr(DirectMapping, "version", 99)
    with pytest.warns(UserWarning, match="version 99 is installed"):
        loaded = ZeroShotClassifier.load("model")
    np.testing.assert_array_equal(loaded.predict(small.features), model.predict(small.features))


def test_saving_replaces_a_model_and_nothing_else(small):
    model = saved(small, embedder="dm")
    model.add_classes({"new": small.semantics.mean(axis=0)}).save("model")
    assert ZeroShotClassifier.load("model").classes_.tolist() == [*range(20), "new"]
    Path("model/notes.txt").write_text("mine")
    with pytest.raises(gzsl_bench.GzslError, match="not replaced"):
        model.save("model")
    assert Path("model/notes.txt").read_text() == "mine"
