"""The built-in recipes, on small made-up archives in the official layouts, with tiny encoders."""

import hashlib
import io
import shutil
import tarfile
import zipfile
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.io import savemat

import gzsl_bench
from gzsl_bench.api import Item, base_and_new, hookimpl
from gzsl_bench.errors import DataError, MissingDataError
from gzsl_bench.extraction.building import Rows, check, identity, recipe_encoder
from gzsl_bench.extraction.probes import Probe
from gzsl_bench.registry import Registry
from gzsl_methods.datasets import banking77, caltech101, cifar100, clinc150, flowers102
from tests.data.loopback import serving
from tests.extraction import tiny_models as tiny
from tests.extraction.tiny_models import WORDS, Image

CLASSES = [*WORDS, "a", "photo", "red_blue"]


@pytest.fixture
def server(tmp_path, monkeypatch):
    Path("official").mkdir()
    with serving(tmp_path, monkeypatch) as running:
        yield running


def write(files, folder):
    for name, content in files.items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_bytes(content)


def tar(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def saved(image, kind):
    file = io.BytesIO()
    image.save(file, kind)
    return file.getvalue()


def make_flowers():
    labels = np.repeat([1, 2, 3, 4, 52, 78], 20)
    names = [f"image_{number:05}.jpg" for number in range(1, 121)]
    photos = dict(zip(names, (saved(each, "jpeg") for each in tiny.pictures(120)), strict=True))
    write({"102flowers.tgz": tar({f"jpg/{n}": photos[n] for n in names})}, "official")
    write({f"{n[-5]}/{n}": photos[n] for n in names}, "copy")
    savemat("official/imagelabels.mat", {"labels": labels[None].astype(np.uint8)})
    shutil.copy("official/imagelabels.mat", "copy")
    return flowers102.RECIPE, {"pink primrose": (16, 4), "wild pansy": (0, 20), "lotus": (0, 20)}


def make_caltech():
    folders = ["BACKGROUND_Google", "Faces", "Faces_easy", "Leopards", *CLASSES[:4]]
    names = [f"101_ObjectCategories/{f}/image_{n:04}.jpg" for f in folders for n in range(1, 19)]
    photos = dict(zip(names, (saved(p, "jpeg") for p in tiny.pictures(len(names))), strict=True))
    with zipfile.ZipFile("official/caltech-101.zip", "w") as archive:
        archive.writestr("caltech-101/101_ObjectCategories.tar.gz", tar(photos))
        archive.writestr("__MACOSX/caltech-101/._101_ObjectCategories.tar.gz", "")
        archive.writestr("caltech-101/Annotations.tar", "")
    write(photos, "copy")
    return caltech101.RECIPE, {"face": (16, 2), "blue": (16, 2), "cyan": (0, 18)}


def make_cifar():
    rng, names = np.random.default_rng(0), sorted(CLASSES[:6])
    files = {"cifar-100-binary/fine_label_names.txt": "\n".join([*names, "", ""]).encode()}
    for side, count in (("train", 17), ("test", 3)):
        records = b""
        for number, label in enumerate(rng.permutation(np.repeat(range(6), count)).tolist()):
            image = Image.fromarray(rng.integers(256, size=(32, 32, 3), dtype=np.uint8))
            records += bytes([19, label]) + b"".join(band.tobytes() for band in image.split())
            write({f"{side}/{names[label]}/{number}.png": saved(image, "png")}, "copy")
        files[f"cifar-100-binary/{side}.bin"] = records
    write({"cifar-100-binary.tar.gz": tar(files)}, "official")
    return cifar100.RECIPE, {"a": (16, 3), "red": (0, 3)}


def make_banking():
    for side, seed in (("train", 0), ("test", 1)):
        rows = [f"{text},{CLASSES[n % 8]}" for n, text in enumerate(tiny.texts(80, seed))]
        write({f"{side}.csv": "\n".join(["text,category", *rows]).encode()}, "official")
        write({f"{side}.csv": "\r\n".join(["\ufefftext,category", *rows[::-1]]).encode()}, "copy")
    return banking77.RECIPE, {}


def served(recipe, server):
    """The recipe, with the made-up files as its official ones, and with a probe of its own."""
    downloads = [
        replace(
            wanted,
            url=f"{server.address}/official/{wanted.name}",
            sha256=hashlib.sha256(Path("official", wanted.name).read_bytes()).hexdigest(),
        )
        for wanted in recipe.downloads
    ]
    model = tiny.clip() if recipe.kind == "images" else tiny.sentence_model()
    recipe = replace(recipe, downloads=downloads, model=model, revision=None, probe=None)
    build(recipe, "first", precision="float32")
    return replace(recipe, probe=Path("first", recipe.name, "probe.json"))


def only(recipe):
    registry = Registry()
    registry.add(SimpleNamespace(gzsl_datasets=hookimpl(lambda: [recipe])), "test")
    return registry


def build(recipe, data_dir="data", **options):
    folders = gzsl_bench.fetch(recipe.name, data_dir=data_dir, registry=only(recipe), **options)
    return gzsl_bench.load_dataset(*folders.values())


@pytest.mark.parametrize("make", [make_flowers, make_caltech, make_cifar, make_banking])
def test_the_official_files_and_a_copy_give_one_identity(make, server):
    recipe, counts = make()
    recipe = served(recipe, server)
    first, copy = gzsl_bench.load_dataset(f"first/{recipe.name}"), build(recipe, origin="copy")
    assert first.fingerprint == copy.fingerprint == Probe.read(recipe.probe).fingerprint
    assert first.shared_space
    assert [path.name for path in Path("data").iterdir()] == [recipe.name]
    for name, expected in counts.items():
        is_member = copy.labels == copy.class_names.index(name)
        assert (is_member[copy.trainval_rows].sum(), is_member[copy.test_rows].sum()) == expected


def test_renamed_files_a_folder_and_a_mirror_all_serve(server):
    recipe = served(make_flowers()[0], server)
    shutil.copy("official/102flowers.tgz", "102flowers (1).tgz")
    shutil.copy("official/imagelabels.mat", "labels.mat")
    shutil.copytree("official", "mirror")
    origins = [["102flowers (1).tgz", "labels.mat"], "official", f"{server.address}/mirror/"]
    built = [build(recipe, f"data{n}", origin=o, cache_dir="new") for n, o in enumerate(origins)]
    built.append(build(recipe))
    assert {dataset.fingerprint for dataset in built} == {Probe.read(recipe.probe).fingerprint}
    names = ["102flowers.tgz", "imagelabels.mat"]
    expected = [f"/{folder}/{name}" for folder in ("official", "mirror") for name in names]
    assert [path for path, _ in server.requests] == expected


@pytest.mark.parametrize(
    ("files", "origin", "cause"),
    [
        ({"test.csv": b"text,category\nred,red"}, "official", "not the recipe's own.*SHA-256"),
        ({"test.csv": b"other,columns\n1,2"}, "official", "'text'.*SHA-256"),
        ({"test.csv": b"changed"}, "{address}/official", "SHA-256"),
        ({}, "official/train.csv", "there is no test.csv"),
        ({"cut.tgz": tar({"a": bytes(99)})[:40]}, "official/cut.tgz", "truncated or damaged"),
        ({"out.tgz": tar({"../../a": b""})}, "official/out.tgz", "unsafe path"),
    ],
)
def test_wrong_raw_files_are_named_and_leave_nothing(files, origin, cause, server):
    recipe = served(make_banking()[0], server)
    write(files, "official")
    with pytest.raises(DataError, match=cause):
        build(recipe, origin=origin.format(address=server.address), cache_dir="new")
    assert not list(Path("data").iterdir())


@pytest.mark.parametrize(
    "change",
    [
        lambda: {"model": tiny.sentence_model("other", seed=1)},
        lambda: {"model": tiny.sentence_model("other", pooling="mean")},
        lambda: {"prompts": ["a photo {}"]},
    ],
    ids=["model", "pooling", "prompt"],
)
def test_the_probe_catches_a_wrong(change, server):
    recipe = served(make_banking()[0], server)
    with pytest.raises(DataError, match="from the recipe's probe"):
        build(replace(recipe, **change()))
    assert not list(Path("data").iterdir())


def test_another_model_makes_another_dataset_with_the_same_split(server):
    recipe = served(make_banking()[0], server)
    own, other = build(recipe), build(recipe, model=tiny.bert())
    assert (other.name, other.features_name) == ("banking77-bert", "bert")
    assert other.fingerprint != own.fingerprint
    for field in ("labels", "trainval_rows", "test_rows", "groups"):
        np.testing.assert_array_equal(getattr(own, field), getattr(other, field))
    with pytest.raises(DataError, match="holds another dataset"):
        build(recipe, model=tiny.bert("elsewhere/bert", seed=1))


def test_a_missing_recipe_says_how_to_build_it():
    with pytest.raises(MissingDataError, match="data fetch flowers102 --data-dir empty"):
        gzsl_bench.load_dataset("flowers102", data_dir="empty")


def test_no_image_is_used_twice_whatever_its_order():
    rng = np.random.default_rng(0)
    items = [Item(np.array([n % 50 + 50 * (n // 60)], np.uint8), "ab"[n // 60]) for n in range(120)]
    first, second = (Rows(base_and_new(rng.permutation(items), "ab")) for _ in range(2))
    assert first.content == second.content
    assert len({item.checksum for item in first.items}) == len(first.items) == 16 + 30 + 30


def test_clinc150_has_the_probes_content_and_its_rows_of_no_class(real):
    rows = Rows(clinc150.select(list(real("raw/clinc150").iterdir())))
    assert rows.content == Probe.read(clinc150.RECIPE.probe).content
    assert (rows.is_test.sum(), (rows.labels[rows.is_test] == -1).sum()) == (5500, 1000)
    assert np.unique(rows.labels[~rows.is_test], return_counts=True)[1].tolist() == [120] * 112


@pytest.mark.parametrize("precision", ["float32", "auto"])
def test_minilm_passes_the_committed_probe_in_either_precision(precision, real):
    recipe = banking77.RECIPE
    rows = Rows(recipe.select(list(real("raw/banking77").iterdir())))
    probe, encoder = Probe.read(recipe.probe), recipe_encoder(recipe)
    check(rows, encoder, probe, "cpu", precision=precision)
    with pytest.raises(DataError, match="class vectors"):
        check(rows, replace(encoder, prompts=["{}."]), probe, "cpu", precision=precision)


@pytest.mark.parametrize("module", [banking77, caltech101, cifar100, clinc150, flowers102])
def test_each_committed_probe_is_of_its_recipes_encoder(module):
    recipe = module.RECIPE
    probe = Probe.read(recipe.probe)
    encoder = gzsl_bench.Encoder(
        recipe.model, recipe.kind, recipe.revision, recipe.model, recipe.revision, recipe.prompts
    )
    assert identity(probe.content, encoder) == probe.fingerprint


@pytest.mark.parametrize(("name", "published"), [("flowers102", 85.5), ("cifar100", 72.2)])
def test_siglip_reaches_its_published_zero_shot_accuracy(name, published, real):
    dataset = gzsl_bench.load_dataset(real(name))
    rows = dataset.test_rows
    guesses = (dataset.features[rows] @ dataset.semantics.T).argmax(axis=1)
    assert 100 * np.mean(guesses == dataset.labels[rows]) == pytest.approx(published, abs=1.5)
