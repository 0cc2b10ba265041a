"""Files laid out as those of AWA, CUB, SUN and ImageNet are."""

from pathlib import Path

import numpy as np
import pytest
from scipy.io import loadmat, savemat

import gzsl_bench
from gzsl_bench import GzslError

RNG = np.random.default_rng(0)
NAMES = [f"beast+{letter}" for letter in "lkjihgfedcba"]
VECTORS = (100 * RNG.random((12, 6))).round(2)
VECTORS[:2, 0] = -1
NUMBERS = np.repeat(np.arange(12), 10)
FEATURES = RNG.normal(size=(120, 8)).astype(np.float32)


def write(file, lines):
    Path(file).write_text("".join(f"{line}\n" for line in lines))


def imported(features=FEATURES, **options):
    return gzsl_bench.import_dataset(None, features, **options)


def assert_described(dataset, names=None):
    np.testing.assert_array_equal(dataset.semantics[dataset.labels], VECTORS[NUMBERS])
    if names:
        assert [dataset.class_names[c] for c in dataset.labels] == [names[n] for n in NUMBERS]


@pytest.fixture(autouse=True)
def awa(_own_folder):
    np.savetxt("matrix.txt", VECTORS, "%7.2f", delimiter="")
    write("classes.txt", (f"{n:6d}\t{name}" for n, name in enumerate(NAMES, 1)))


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize("file", ["matrix.txt", "a.npy", "a.mat:original_att", "keyed.txt"])
def test_a_matrix_without_names_is_joined_by_class_number(file, first):
    np.save("a.npy", VECTORS)
    savemat("a.mat", {"att": VECTORS.T / 2, "original_att": VECTORS.T})
    np.savetxt("keyed.txt", np.column_stack([np.arange(12) + first, VECTORS])[::-1])
    np.savetxt("labels.txt", NUMBERS + first)
    assert_described(imported(labels="labels.txt", semantics=file))


@pytest.mark.parametrize("labels", [NUMBERS + 1, np.array(NAMES)[NUMBERS]])
def test_awa(labels):
    write("unseen.txt", NAMES[:2])
    options = {"semantics": "matrix.txt", "class_names": "classes.txt", "unseen": "unseen.txt"}
    dataset = imported(labels=labels, **options)
    assert_described(dataset, NAMES)
    assert {dataset.class_names[c] for c in dataset.unseen_classes} == set(NAMES[:2])


def test_a_class_list_pasted_beside_its_matrix():
    halves = (Path(file).read_text().splitlines() for file in ("classes.txt", "matrix.txt"))
    write("pasted.txt", map("\t".join, zip(*halves, strict=True)))
    for labels in (NUMBERS + 1, np.array(NAMES)[NUMBERS]):
        assert_described(imported(labels=labels, semantics="pasted.txt"))


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (np.array(NAMES)[NUMBERS], "--class-names"),
        (NUMBERS.clip(1), "from 0 or from 1"),
        (NUMBERS + 2, "labels go from 2 to 13"),
    ],
)
def test_a_matrix_is_not_joined_by_a_guess(labels, message):
    with pytest.raises(GzslError, match=message):
        imported(labels=labels, semantics="matrix.txt")


def test_cub():
    names = [f"{n:03d}.Bird_{name[-1]}" for n, name in enumerate(NAMES, 1)]
    write("classes.txt", (f"{n} {name}" for n, name in enumerate(names, 1)))
    write("labels.txt", (f"{row} {n + 1}" for row, n in enumerate(NUMBERS, 1)))
    write("images.txt", (f"{row} {names[n]}/{row}.jpg" for row, n in enumerate(NUMBERS, 1)))
    write("split.txt", (f"{row} {row % 2}" for row in range(120, 0, -1)))
    write("unseen.txt", (f"{n + 1} {names[n]}" for n in (3, 5)))
    options = {"semantics": "matrix.txt", "class_names": "classes.txt", "unseen": "unseen.txt"}
    for labels in ("labels.txt", "images.txt"):
        dataset = imported(labels=labels, splits="split.txt", **options)
        assert_described(dataset, names)
        assert dataset.test_rows.tolist() == list(range(1, 120, 2))
        assert dataset.unseen_classes.tolist() == [3, 5]


def test_sun_has_attributes_for_each_image():
    paths = [f"a/abbey_{n}/outdoor/sun_{row}.jpg" for row, n in enumerate(NUMBERS)]
    savemat("images.mat", {"images": np.array(paths, object)[:, None]})
    votes = RNG.integers(4, size=(120, 6)) / 3
    savemat("votes.mat", {"labels_cv": votes})
    dataset = imported(labels="images.mat", semantics="votes.mat")
    assert dataset.class_names[11] == "abbey_11_outdoor"
    np.testing.assert_allclose(dataset.semantics, votes.reshape(12, 10, 6).mean(axis=1))


def test_the_real_sun_matrix_brings_its_names(real):
    folder = real("splits_only/SUN")
    stored, numbers = loadmat(folder / "att_splits.mat"), np.loadtxt(folder / "labels.txt", int)
    dataset = imported(
        RNG.normal(size=(len(numbers), 4)),
        labels=folder / "labels.txt",
        semantics=f"{folder}/att_splits.mat:original_att",
    )
    np.testing.assert_array_equal(
        dataset.semantics[dataset.labels], stored["original_att"].T[numbers - 1]
    )
    assert dataset.class_names[0] == "abbey"


def test_imagenet_has_test_rows_in_a_variable_and_in_a_file_for_each_class():
    trained, tested = (NUMBERS < 9) & (np.arange(120) % 10 < 7), NUMBERS < 9
    tested &= ~trained
    savemat(
        "seen.mat",
        {"features": FEATURES[trained], "labels": NUMBERS[trained] + 1.0}
        | {"features_val": FEATURES[tested].T, "labels_val": NUMBERS[tested] + 1.0},
    )
    Path("unseen").mkdir()
    for number in (9, 10, 11):
        savemat(f"unseen/{number + 1}.mat", {"features": FEATURES[number == NUMBERS].T})
    wnids = np.array([f"n{n:08d}" for n in range(14)], object)
    savemat("w2v.mat", {"w2v": np.vstack([VECTORS, VECTORS[:2] + 1]), "wnids": wnids})
    dataset = imported("seen.mat", test=["seen.mat:features_val", "unseen"], semantics="w2v.mat")
    order = np.lexsort([np.arange(120), dataset.labels])
    np.testing.assert_array_equal(dataset.features[order], FEATURES)
    np.testing.assert_array_equal(dataset.semantics, VECTORS)
    assert dataset.unseen_classes.tolist() == [9, 10, 11]


@pytest.mark.parametrize("layout", ["{name}.npy", "{name}.csv.gz", "{name}/{row:03d}.txt"])
def test_a_feature_file_for_each_class(layout):
    files = {}
    for row, n in enumerate(NUMBERS[:50]):
        files.setdefault(Path("all", layout.format(name=NAMES[::-1][n], row=row)), []).append(row)
    for file, rows in files.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        save = np.save if file.suffix == ".npy" else np.savetxt
        save(file, FEATURES[rows].squeeze())
    expected = imported(FEATURES[:50], labels=np.array(NAMES[::-1])[NUMBERS[:50]])
    assert imported("all").fingerprint == expected.fingerprint


def test_matrices_that_could_lie_either_way_are_refused():
    Path("all").mkdir()
    for n, name in enumerate(NAMES):
        savemat(f"all/{name}.mat", {"x": FEATURES[n == NUMBERS].T})
    with pytest.raises(GzslError, match="--dimensions"):
        imported("all")
    assert imported("all", dimensions=8).features.shape == (120, 8)
