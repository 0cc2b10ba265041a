import shutil

import hdf5storage
import numpy as np
import pytest
from scipy.io import loadmat, savemat

import gzsl_bench
from gzsl_bench.data.matlab import read_variables, variable_names
from tests.data.official_files import official_variables, write_folder


def test_matlab_5_and_7_3_give_the_same_dataset(tmp_path):
    old = gzsl_bench.load_dataset(write_folder(tmp_path / "old"))
    new = gzsl_bench.load_dataset(write_folder(tmp_path / "new", save=hdf5storage.savemat))
    assert old.fingerprint == new.fingerprint
    assert old.validation_classes.tolist() == [6, 7, 8]
    np.testing.assert_array_equal(old.features, official_variables()[0]["features"].T)


def test_a_file_saved_by_matlab_7_3_opens(real):
    file = real("formats/matlab_v73.mat")
    variables = read_variables(file, variable_names(file))
    assert [np.size(value) > 1 for value in variables.values()] == [True, True]


def test_a_registered_name_is_found_in_an_unpacked_archive_in_any_case(tmp_path):
    write_folder(tmp_path / "xlsa17/data/CUB")
    assert gzsl_bench.load_dataset("Cub", data_dir=tmp_path).name == "cub"


def test_missing_data_names_the_fetch_command(cli):
    done = cli("--dataset sun --data-dir nowhere")
    assert done.status == 1
    assert "gzsl-bench data fetch sun" in done.err


def _set(array, position, value):
    array[position] = value


FAULTS = {
    "missing key 'labels'": lambda content, split: content.pop("labels"),
    "missing key 'att'": lambda content, split: split.pop("att"),
    "NaN": lambda content, split: _set(content["features"], (0, 0), np.nan),
    "indices start at 1": lambda content, split: _set(split["trainval_loc"], 0, 0),
    "past the end": lambda content, split: _set(split["test_seen_loc"], 0, 401),
    "of their rows": lambda c, split: _set(split["test_seen_loc"], 0, split["trainval_loc"][0]),
    "of their classes": lambda content, split: _set(
        content["labels"], split["test_unseen_loc"][0] - 1, 1
    ),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_bad_content_gets_one_message_with_the_file(cause, cli, tmp_path):
    variables = official_variables()
    FAULTS[cause](*variables)
    write_folder(tmp_path / "bad", *variables)
    done = cli("--dataset bad --embedder eszsl")
    assert (done.status, done.err.count("error:")) == (1, 1)
    assert cause in done.err
    assert ".mat" in done.err


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"<!DOCTYPE html><html>404</html>", "web page"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "LFS"),
        (b"", "empty"),
        (None, "truncated"),
    ],
)
def test_a_failed_download_is_recognised(content, cause, cli, tmp_path):
    path = write_folder(tmp_path / "bad") / "res101.mat"
    path.write_bytes(path.read_bytes()[:3000] if content is None else content)
    done = cli("--dataset bad")
    assert done.status == 1
    assert cause in done.err
    assert "res101.mat" in done.err


def test_without_validation_indices_the_listed_classes_or_a_seeded_third_serve(tmp_path):
    content, split = official_variables()
    del split["train_loc"], split["val_loc"]
    split["allclasses_names"] = np.array([f"Bird {n}" for n in range(12)], object)
    folder = write_folder(tmp_path / "apy", content, split)
    assert gzsl_bench.load_dataset(folder).validation_source == "seeded"
    (folder / "valclasses1.txt").write_text("bird 2\r\n\r\nBIRD 4\r\n")
    assert gzsl_bench.load_dataset(folder).validation_classes.tolist() == [2, 4]


def test_the_real_split_files_load(real, tmp_path):
    source = real("splits_only/AWA2")
    labels = np.loadtxt(source / "labels.txt")
    shutil.copy(source / "att_splits.mat", tmp_path)
    savemat(tmp_path / "res101.mat", {"labels": labels, "features": np.ones((2, labels.size))})
    dataset = gzsl_bench.load_dataset(tmp_path)
    sizes = map(len, (dataset.trainval_rows, dataset.test_rows, dataset.unseen_classes))
    assert list(sizes) == [23_527, 5_882 + 7_913, 10]


def test_an_exported_dataset_reads_back_whole_and_keeps_its_true_name(cli):
    assert cli("data export digit-pairs out").status == 0
    exported, original = (gzsl_bench.load_dataset(name) for name in ("out", "digit-pairs"))
    assert exported.fingerprint == original.fingerprint
    assert exported.features_name == "pixels"
    assert loadmat("out/res101.mat")["features"].shape == original.features.T.shape
    assert cli("data export digit-pairs out").status == 2
