from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gzsl_bench import GzslError
from gzsl_bench.importing.classes import read_classes, read_new_classes
from gzsl_bench.importing.items import list_items
from gzsl_bench.importing.unlabelled import read_unlabelled

TEXTS = ["send a text", 'say "hi", twice', "NA", "007", "what; time", "two\nlines"] * 2
LABELS = ["text", "talk", "class", "1.10", "time", "talk"] * 2


def folders(*names):
    for name in names:
        Path("root", name).mkdir(parents=True)
        Path("root", name, "1.png").touch()
    return Path("root")


@pytest.mark.parametrize("layout", ["{split}/{name}", "{name}/{split}", "{split}_set/{name}"])
def test_split_folders_are_splits(layout):
    pairs = [(s, n) for s in ("train", "valid", "test") for n in ("bus", "car", "train")]
    items = list_items(folders(*(layout.format(split=s, name=n) for s, n in pairs)))
    assert sorted(zip(items.splits, items.labels, strict=True)) == sorted(pairs)


def test_a_misspelt_column_to_ignore_is_refused():
    pd.DataFrame({"text": TEXTS, "label": LABELS, "user_id": [1, 2] * 6}).to_csv(
        "a.csv", index=False
    )
    assert list_items(Path("a.csv"), ignore="user_id").groups is None
    with pytest.raises(GzslError, match="usr_id"):
        list_items(Path("a.csv"), ignore="usr_id")


def test_a_class_may_be_called_train():
    items = list_items(folders("bus", "car", "train"))
    assert (items.labels, items.splits) == (["bus", "car", "train"], None)


def test_a_folder_beside_the_splits_needs_an_option():
    root = folders("train/a", "train/b", "test/a", "samples")
    with pytest.raises(GzslError, match="--ignore 'samples'"):
        list_items(root)
    assert list_items(root, ignore="samples").labels == ["a", "a", "b"]


def test_numbers_are_not_encoded_as_names():
    labels = ["1", "2", "10"] * 2
    with pytest.raises(GzslError, match="--class-names"):
        read_classes(labels, None).words()
    Path("names.txt").write_text("1 001.Blue_Jay\n2 grizzly+bear\n10 sea lion\n")
    classes = read_classes(labels, None, class_names="names.txt")
    assert classes.words() == ["Blue Jay", "grizzly bear", "sea lion"]
    Path("s.csv").write_text("ClassID,description\n10,swims\n2,growls\n1,flies\n")
    assert read_classes(labels, "s.csv", numeric=False).words() == ["flies", "growls", "swims"]


@pytest.mark.parametrize("separator", [",", "\t"])
def test_a_table_of_texts_without_a_header(separator):
    table = pd.DataFrame({"text": TEXTS, "label": LABELS})
    table.to_csv("t.csv", sep=separator, header=False, index=False)
    with pytest.raises(GzslError, match="--text-column NUMBER"):
        list_items(Path("t.csv"))
    items = list_items(Path("t.csv"), "1", "2")
    assert (items.inputs, items.labels) == (TEXTS, LABELS)


def test_texts_have_groups_and_splits():
    table = pd.DataFrame({"text": TEXTS, "label": LABELS, "user_id": np.arange(12) // 2})
    table.assign(set=["train", "test"] * 6).to_json("t.jsonl", orient="records", lines=True)
    items = list_items(Path("t.jsonl"))
    assert items.groups.tolist() == table.user_id.tolist()
    assert items.splits == ["train", "test"] * 6


def test_unlabelled_inputs_keep_their_ids():
    Path("f.csv").write_text("id,a,b,label\n007,1,2,\n7,3,4,5\n")
    batch = read_unlabelled("f.csv", "features", dimensions=2)
    assert (batch.ids, batch.inputs.tolist()) == (["007", "7"], [[1, 2], [3, 4]])
    np.save("f.npy", np.ones((2, 5)))
    assert read_unlabelled("f.npy", "features", dimensions=2).inputs.shape == (5, 2)
    with pytest.raises(GzslError, match="5 features a row, not 3"):
        read_unlabelled("f.npy", "features", dimensions=3)
    Path("t.txt").write_text('one, "two"\n\ntext\n')
    batch = read_unlabelled("t.txt", "texts")
    assert (batch.ids, batch.inputs) == (["1", "3"], ['one, "two"', "text"])
    for top in ("", "# Exported today\n"):
        Path("t.csv").write_text(f"{top}text\n" + ('"a, b"\n' if top else "a, b\n") * 3)
        assert read_unlabelled("t.csv", "texts").inputs == ["a, b"] * 3
    assert read_unlabelled(folders("a", "b/c"), "images").ids == ["a/1.png", "b/c/1.png"]


def test_new_classes_have_vectors_descriptions_or_only_names():
    Path("s.csv").write_text("name,a,b\nzebu,1,yes\nant,2,no\n")
    new = read_new_classes("s.csv")
    assert (new.names, new.vectors.tolist()) == (["zebu", "ant"], [[1, 1], [2, 0]])
    assert read_new_classes({"lost": "has lost a card"}).words() == ["has lost a card"]
    Path("names.txt").write_text("lost_card\nrefund\n")
    assert read_new_classes("names.txt").words() == ["lost card", "refund"]


def test_a_models_features_are_found_by_name():
    Path("f.csv").write_text("B,extra,a\n2,9,1\n4,9,3\n")
    batch = read_unlabelled("f.csv", "features", dimensions=2, names=["a", "b"])
    assert batch.inputs.tolist() == [[1, 2], [3, 4]]
    assert any("'extra': not among" in line for line in batch.reading)
    with pytest.raises(GzslError, match="lacks the features 'c'"):
        read_unlabelled("f.csv", "features", names=["a", "c"])
