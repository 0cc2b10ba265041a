import json
import pickle
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import save_file
from scipy.io import savemat

import gzsl_bench
from gzsl_bench.importing.formats import open_source

CLASSES = ["ant", "Blue Jay", "NA", "007", "émeu", "fox, red", "gnu", "hen"]
RNG = np.random.default_rng(0)
LABELS = np.array(CLASSES * 10)
FEATURES = RNG.normal(size=(80, 5)).astype(np.float32).round(4)
ROWS = pd.DataFrame(FEATURES, columns=list("abcde")).assign(label=LABELS)
VECTORS = pd.DataFrame(RNG.random((8, 4)).round(2), pd.Index(CLASSES, name="class"), list("wxyz"))


@pytest.fixture
def clean():
    np.save("x.npy", FEATURES)
    np.save("y.npy", LABELS)
    VECTORS.to_csv("s.csv")
    return gzsl_bench.import_dataset("clean", "x.npy", labels="y.npy", semantics="s.csv")


def test_classes_are_joined_by_name_and_the_dataset_runs(clean, cli):
    loaded = gzsl_bench.load_dataset("clean")
    assert not loaded.features.flags.owndata
    np.testing.assert_array_equal(loaded.features, FEATURES)
    assert [loaded.class_names[label] for label in loaded.labels] == LABELS.tolist()
    np.testing.assert_array_equal(loaded.semantics, VECTORS.loc[loaded.class_names])
    assert loaded.fingerprint == clean.fingerprint
    assert cli("--dataset clean --embedder gp").status == 0


def _hdf5(file):
    with h5py.File(file, "w") as stored:
        stored["train/features"], stored["labels"] = FEATURES, LABELS.astype(object)


def _matlab_7_3(file):
    content = {"features": FEATURES.T, "labels": LABELS.astype(object)}
    pytest.importorskip("hdf5storage").savemat(file, content, store_python_metadata=False)


LISTS = pd.DataFrame({"embedding": FEATURES.tolist(), "label": LABELS})
FEATURE_FILES = {
    "f.h5": _hdf5,
    "v73.mat": _matlab_7_3,
    "f.csv.gz": ROWS.to_csv,
    "f.tsv.xz": lambda file: ROWS.to_csv(file, sep="\t"),
    "f.csv.zip": ROWS.to_csv,
    "f.xlsx": ROWS.to_excel,
    "f.jsonl": lambda file: ROWS.to_json(file, orient="records", lines=True),
    "lists.jsonl.gz": lambda file: LISTS.to_json(file, orient="records", lines=True),
    "lists.json": lambda file: LISTS.to_json(file, orient="records"),
    "lists.csv": LISTS.to_csv,
    "printed.csv": LISTS.assign(embedding=list(FEATURES)).to_csv,
    "scalars.csv": LISTS.assign(embedding=list(map(list, FEATURES))).to_csv,
    "f.npz": lambda file: np.savez(file, X=FEATURES, y=LABELS),
    "f.mat": lambda file: savemat(file, {"features": FEATURES.T, "labels": LABELS.astype(object)}),
    "indexed.csv": ROWS.to_csv,
    "numbered.csv": lambda file: ROWS.rename_axis("ID").to_csv(file),
    "unnamed.csv": lambda file: ROWS.set_axis([*range(5), "Class"], axis=1).to_csv(
        file, index=False
    ),
    "european.csv": lambda file: ROWS.to_csv(file, sep=";", decimal=",", index=False),
    "files.tsv": lambda file: ROWS.assign(file="a.jpg").to_csv(file, sep="\t", index=False),
    "f.parquet": ROWS.to_parquet,
    "lists.parquet": pd.DataFrame({"embedding": list(FEATURES), "label": LABELS}).to_parquet,
}


@pytest.mark.parametrize("file", FEATURE_FILES)
def test_every_kind_of_feature_file_gives_the_same_dataset(file, clean):
    FEATURE_FILES[file](file)
    assert gzsl_bench.import_dataset("d", file, semantics="s.csv").fingerprint == clean.fingerprint


@pytest.mark.parametrize("header", ["", "0\n", "label\n", "species\n", "Our labels\n\nLabel\n"])
def test_bare_numbers_with_a_list_of_labels(header, clean):
    np.savetxt("x.txt", FEATURES)
    Path("y.txt").write_text(header + "".join(f'"{label}"\n' for label in LABELS))
    dataset = gzsl_bench.import_dataset("d", "x.txt", labels="y.txt", semantics="s.csv")
    assert dataset.fingerprint == clean.fingerprint


def _rewritten(change):
    return lambda file: Path(file).write_text(change(VECTORS.to_csv()), newline="")


SEMANTIC_FILES = {
    "t.xlsx": lambda file: VECTORS.to_excel(file, startrow=2, startcol=1),
    "t.parquet": VECTORS.to_parquet,
    "t.json": lambda file: Path(file).write_text(json.dumps(VECTORS.T.to_dict("list"))),
    "percent.csv": VECTORS.map("{:.0%}".format).to_csv,
    "numbered.csv": VECTORS.assign(ClassID=range(10, 90, 10), No=range(1, 9)).to_csv,
    "word2vec.txt": lambda file: Path(file).write_text(
        '11 4\n, 0 0 0 0\n" 1 1 1 1\nHen 2 2 2 2\n'
        + "".join(
            f"{c.replace(' ', '_')} {' '.join(map(str, v))} \n" for c, v in VECTORS.iterrows()
        )
    ),
    "reversed.csv": VECTORS[::-1].to_csv,
    "headless.csv": lambda file: VECTORS.to_csv(file, header=False),
    "european.csv": lambda file: VECTORS.to_csv(file, sep=";", decimal=","),
    "case.csv": VECTORS.rename(lambda name: name.upper().replace(" ", "_")).to_csv,
    "title.csv": _rewritten(lambda text: f"Attributes, version 2\n,,,,\n{text}"),
    "one-word.csv": _rewritten(lambda text: f"Classes\n{text}"),
    "windows.csv": _rewritten(lambda text: "\ufeff" + text.replace("\n", "\r\n\r\n")),
    "spaces.csv": _rewritten(lambda text: text.replace(",0", " , 0").replace("\n", ",\n")),
}


@pytest.mark.parametrize("file", SEMANTIC_FILES)
def test_semantics_as_people_save_them(file, clean):
    SEMANTIC_FILES[file](file)
    dataset = gzsl_bench.import_dataset("d", "x.npy", labels="y.npy", semantics=file)
    assert dataset.fingerprint == clean.fingerprint


FAULTS = {
    "no semantics for class 'gnu'": lambda: VECTORS.drop("gnu").to_csv("s.csv"),
    "duplicate class name 'hen', 'Hen'": lambda: (
        VECTORS.iloc[[*range(8), 0]].set_axis([*CLASSES, "Hen"]).to_csv("s.csv")
    ),
    "x.npy has 80 rows, but y.npy has 79": lambda: np.save("y.npy", LABELS[1:]),
    "pickled": lambda: np.save("y.npy", LABELS.astype(object)),
    "row 80 holds NaN": lambda: np.save("x.npy", np.vstack([FEATURES[1:], [np.nan] * 5])),
    "row 2, column 'w' is 'n/a'": lambda: VECTORS.assign(w=["n/a", *range(7)]).to_csv("s.csv"),
    "row 9, column 'x' is empty": lambda: VECTORS.assign(x=[*range(7), None]).to_csv("s.csv"),
    "not UTF-8": lambda: VECTORS.to_csv("s.csv", encoding="utf-16"),
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_failed_import_names_the_cause_and_leaves_nothing(message, clean, cli):
    FAULTS[message]()
    before = set(Path().iterdir())
    done = cli("data import new --features x.npy --labels y.npy --semantics s.csv")
    assert done.status == 1
    assert message in done.err
    assert set(Path().iterdir()) == before


def test_nothing_is_overwritten(clean, cli):
    assert cli("data import clean --features x.npy --labels y.npy --seed 5").status == 2
    assert gzsl_bench.load_dataset("clean").fingerprint == clean.fingerprint


def test_given_splits_and_unseen_names_are_kept(clean, cli):
    ROWS.assign(split=["Train"] * 56 + ["test"] * 24).to_csv("f.csv", index=False)
    assert cli("data import d --features f.csv --unseen 'ANT, blue_jay'").status == 0
    dataset = gzsl_bench.load_dataset("d")
    assert [dataset.class_names[c] for c in dataset.unseen_classes] == ["ant", "Blue Jay"]
    assert dataset.test_rows.tolist() == list(range(56, 80))
    assert len(dataset.trainval_rows) == 42


def test_describe_reports_duplicates_and_thin_classes(cli):
    rows = pd.concat([ROWS, ROWS[:1].assign(label="rare"), ROWS[:1]])
    rows.assign(split=["train"] * 56 + ["test"] * 24 + ["train", "test"]).to_csv("f.csv")
    cli("data import d --features f.csv --unseen hen")
    facts = json.loads(cli("data describe d --json").out)
    assert facts["duplicate_rows_across_splits"] == 1
    assert facts["thin_classes"] == ["rare", "hen"]


def test_a_newer_format_is_refused(clean, cli):
    Path("clean/dataset.json").write_text('{"format_version": 99}')
    assert "newer gzsl-bench" in cli("--dataset clean").err


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234.5", "2.5"], [1234.5, 2.5]),
        (["1.234,5", "1,055"], [1234.5, 1.055]),
        (["1 234 567", "-0,5"], [1234567, -0.5]),
        (["1 508", "2"], [1508, 2]),
        (["1,055", "2"], None),
        (["1.055", "0,5"], None),
    ],
)
def test_separators_in_numbers_are_read_unless_they_are_ambiguous(cells, expected):
    Path("t.csv").write_text(f"class;size\na;{cells[0]}\nb;{cells[1]}\n")
    table = open_source("t.csv", "table")
    if expected:
        assert table.columns[1].numbers.tolist() == expected
    else:
        with pytest.raises(gzsl_bench.GzslError, match="decimals or thousands"):
            table.columns[1].numbers.tolist()


def test_a_column_that_repeats_the_labels_is_refused(cli):
    ROWS.assign(code=list(range(8)) * 10).to_csv("f.csv")
    assert "gives the labels away" in cli("data import d --features f.csv").err


def test_safetensors_and_half_precision():
    torch = pytest.importorskip("torch")
    from safetensors.torch import save_file as save_tensors

    save_file({"embeddings": FEATURES, "labels": np.arange(80) % 8}, "f.safetensors")
    np.testing.assert_array_equal(
        gzsl_bench.import_dataset(None, "f.safetensors").features, FEATURES
    )
    short = torch.tensor(FEATURES).bfloat16()
    save_tensors({"x": short}, "short.safetensors")
    dataset = gzsl_bench.import_dataset(None, "short.safetensors", labels=LABELS)
    np.testing.assert_array_equal(dataset.features, short.float())


@pytest.mark.parametrize(
    ("file", "content", "name"),
    [
        ("f.pt", b"PK\x03\x04\0", "PyTorch pickle"),
        ("f.dat", pickle.dumps([1]), "Python pickle"),
        ("f.csv", b"\x93NUMPY\x01\0", "NumPy .npy"),
        ("f.feather", b"ARROW1\0\0", "Feather"),
        ("f.csv.zst", b"\x28\xb5\x2f\xfd", "Zstandard"),
        ("f.xls", b"\xd0\xcf\x11\xe0", "Excel"),
        ("f.h5", b"<html>", "web page"),
        ("f.npy.gz", b"\x1f\x8b", "compressed"),
    ],
)
def test_a_format_that_is_not_read_is_called_by_its_name(file, content, name):
    Path(file).write_bytes(content)
    with pytest.raises(gzsl_bench.GzslError, match=name):
        gzsl_bench.import_dataset("d", file)


def test_arrays_and_data_frames_need_no_files(clean):
    as_dict = VECTORS.T.to_dict("list")
    for given in (
        {"features": ROWS, "semantics": VECTORS},
        {"features": FEATURES, "labels": LABELS.tolist(), "semantics": as_dict},
        {"features": ROWS.iloc[:, :5], "labels": ROWS.label, "semantics": VECTORS.reset_index()},
        {
            "features": FEATURES.tolist(),
            "labels": np.arange(80) % 8,
            "semantics": VECTORS.to_numpy(),
            "class_names": CLASSES,
        },
    ):
        assert gzsl_bench.import_dataset(None, **given).fingerprint == clean.fingerprint


def _column(kind, count, rng):
    """The cells as they are typed, and the numbers that they mean, if any."""
    whole, truth = rng.integers(-50, 50, count), rng.random(count) < 0.5
    decimals = rng.normal(0, 10.0 ** rng.integers(-3, 4), count).round(6)
    pairs = rng.random((count, 2)).round(3)
    return {
        "decimal": (decimals, decimals),
        "whole": (whole, whole),
        "nullable": (pd.array(whole, "Int64"), whole),
        "category": (pd.Categorical(whole), whole),
        "digits": (whole.astype(str), whole),
        "bool": (truth, truth),
        "yes": (np.where(truth, "Yes", "no"), truth),
        "letter": (np.where(truth, "T", "F"), truth),
        "percent": ([f"{n}%" for n in whole], whole / 100),
        "list": (pairs.tolist(), pairs),
        "note": ([f"as seen on day {n}" for n in whole], None),
        "day": (pd.Timestamp("2020-06-01") + pd.to_timedelta(whole, "D"), None),
        "blank": ([None] * count, None),
    }[kind]


def _table(labels, rng):
    kinds = "whole nullable category digits bool yes letter percent list note day blank"
    kinds = rng.permutation(["decimal", *rng.choice(kinds.split(), 5, replace=False)])
    columns = {f"a {kind} one": _column(kind, len(labels), rng) for kind in kinds}
    table = pd.DataFrame({name: cells for name, (cells, _) in columns.items()})
    table.insert(int(rng.integers(7)), "class", labels)
    return table, np.column_stack([meant for _, meant in columns.values() if meant is not None])


@pytest.mark.parametrize("seed", range(12))
def test_one_table_has_one_fingerprint_as_csv_excel_and_parquet(seed):
    rng = np.random.default_rng(seed)
    numerals = ["1", "01", "1.1", "1.10", "1.0", "2", "1e3", "True"]
    names = np.array([CLASSES, numerals, range(8)][seed % 3])
    (rows, features), (traits, vectors) = _table(np.tile(names, 5), rng), _table(names, rng)
    fingerprints, index = set(), bool(seed % 2)
    for suffix, write in (("csv", "to_csv"), ("xlsx", "to_excel"), ("parquet", "to_parquet")):
        getattr(rows, write)(f"f.{suffix}", index=index)
        getattr(traits, write)(f"s.{suffix}", index=index)
        dataset = gzsl_bench.import_dataset(None, f"f.{suffix}", semantics=f"s.{suffix}")
        np.testing.assert_array_equal(dataset.features, features.astype(np.float32))
        np.testing.assert_array_equal(dataset.semantics[dataset.labels[:8]], vectors)
        fingerprints.add(dataset.fingerprint)
    assert len(fingerprints) == 1
