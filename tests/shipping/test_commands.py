"""`fit` and `predict`, and models of texts and images."""

import io
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gzsl_bench
from gzsl_bench import ZeroShotClassifier

TEXT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"


def table_of(done):
    assert done.status == 0, done.err
    return pd.read_csv(io.StringIO(done.out))


def test_a_saved_model_predicts_what_the_benchmark_did(cli):
    (path,) = gzsl_bench.run("digit-pairs", embedder="gp", out="results").paths
    dataset = gzsl_bench.load_dataset("digit-pairs")
    np.save("rows.npy", dataset.features[dataset.test_rows])
    assert "80 seen and 20 unseen" in cli("fit digit-pairs model").out
    table = table_of(cli("predict model rows.npy --top 2"))
    with np.load(path.with_suffix(".npz")) as rows:
        assert np.mean(table["label"] == rows["predicted"]) > 0.999
    assert (table["probability"] >= table["probability_2"]).all()


def test_further_classes_come_from_a_table_and_stay_text(cli, small):
    names = [f"class {n}" for n in range(20)]
    rows = small.test_rows[small.labels[small.test_rows] < 19]
    gzsl_bench.fit(replace(small, test_rows=rows, class_names=names), "model")
    pd.DataFrame(small.semantics[19:], pd.Index(["=1+1"], name="class")).add_prefix("a").to_csv(
        "new.csv"
    )
    np.save("rows.npy", small.features[small.labels == 19])
    table = table_of(cli("predict model rows.npy --classes new.csv"))
    assert table["label"].mode()[0] == "'=1+1"


def test_bad_input_is_named(cli, small):
    gzsl_bench.fit(small, "model", embedder="dm")
    np.save("narrow.npy", small.features[:50, :5])
    np.save("holes.npy", np.full((3, 24), np.nan))
    Path("thesis").mkdir()
    Path("thesis/draft.txt").write_text("mine")
    for arguments, message in (
        ("predict model narrow.npy", "24"),
        ("predict model holes.npy", "NaN"),
        ("predict thesis narrow.npy", "not a saved model"),
        ("fit synthetic thesis", "not replaced"),
        ("fit synthetic other --embedder dm,gp", "one pipeline"),
    ):
        done = cli(arguments)
        assert done.status
        assert message in done.err


def test_texts_become_a_model_that_gains_a_class_and_rejects_nonsense(real, cli):
    clinc = json.loads(real("raw/clinc150/data_full.json").read_text())
    texts, labels = np.array(clinc["train"][:3000:4]).T
    model = ZeroShotClassifier(encoder=TEXT_MODEL, false_rejects=0.05)
    model.fit(texts, labels, ["pizza delivery"]).save("intents")
    model = ZeroShotClassifier.load("intents").add_classes({"vet": "my dog needs a veterinarian"})
    asked = ["how do you say cat in french", "find a vet for my sick dog", "zxq blorp 77 wug"]
    assert model.predict(asked).tolist() == ["translate", "vet", "novel"]
    model.save("intents")
    Path("asked.txt").write_text("\n".join(asked))
    assert table_of(cli("predict intents asked.txt"))["label"].tolist() == [
        "translate",
        "vet",
        "novel",
    ]
    assert texts[0].encode() not in b"".join(p.read_bytes() for p in Path("intents").iterdir())


def test_images_are_files_or_pictures(real):
    from PIL import Image

    folders = sorted(real("raw/flowers/images").iterdir())[:3]
    files = [file for folder in folders for file in sorted(folder.iterdir())[:5]]
    model = ZeroShotClassifier(encoder="microsoft/resnet-50", false_rejects=0)
    model.fit(files, [file.parent.name for file in files])
    assert model.predict([Image.open(files[-1])]).tolist() == [folders[-1].name]


@pytest.mark.parametrize(
    ("X", "message"), [(["a", "b"], "need an `encoder`"), ("a", "a list"), (["a", None], "item 1")]
)
def test_misplaced_texts_are_explained(X, message):
    with pytest.raises(gzsl_bench.GzslError, match=message):
        ZeroShotClassifier().fit(X, [0, 1])


def test_a_tables_columns_are_found_by_name(cli, small):
    table = pd.DataFrame(small.features).add_prefix("x")
    rows = small.trainval_rows
    ZeroShotClassifier().fit(table.iloc[rows], small.labels[rows]).save("model")
    table[:40].to_csv("plain.csv", index=False)
    table.iloc[:40, ::-1].to_csv("turned.csv", index=False)
    assert table_of(cli("predict model turned.csv")).equals(
        table_of(cli("predict model plain.csv"))
    )
