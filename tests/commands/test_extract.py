"""With tiny random models that are saved here, so that nothing is downloaded."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gzsl_bench
from gzsl_bench.extraction.encoder import Encoder
from tests.extraction import tiny_models as tiny
from tests.extraction.tiny_models import WORDS, Image


@pytest.fixture
def photos():
    tiny.resnet(), tiny.bert()
    rng = np.random.default_rng(0)
    for word in WORDS:
        Path("photos", word).mkdir(parents=True)
        for number in range(6):
            Image.fromarray(rng.integers(256, size=(20, 30), dtype=np.uint8)).save(
                f"photos/{word}/{number}.png"
            )
    return "data extract set --from photos --model resnet --text-model bert --cache-dir cache"


def test_a_dataset_of_texts_can_rebuild_its_encoder():
    texts = tiny.texts(100)
    pd.DataFrame({"Text": texts, "Intent": WORDS * 20}).to_csv("texts.csv", sep=";")
    pd.DataFrame({"class": WORDS, "description": texts[:5]}).to_excel("words.xlsx", index=False)
    how = {"precision": "float32"}
    gzsl_bench.extract_dataset("set", "texts.csv", model=tiny.bert(), semantics="words.xlsx", **how)
    dataset = gzsl_bench.load_dataset("set")
    expected = Encoder(**dataset.encoder).rows(texts[::-1], **how)[::-1]
    np.testing.assert_allclose(dataset.features, expected, atol=1e-5)
    np.testing.assert_allclose(dataset.semantics[dataset.labels[:5]], expected[:5], atol=1e-5)
    assert dataset.shared_space


def test_groups_and_retyped_texts_stay_on_one_side(cli):
    texts = [f"{text} {'a ' * number}" for number, text in enumerate(tiny.texts(100))]
    table = pd.DataFrame({"text": texts, "label": WORDS * 20, "author": np.arange(100) // 10})
    retyped = table.assign(text=table.text.str.upper() + "?", author=table.author + 10)
    strays = pd.DataFrame({"text": ["photo", "a photo"], "label": "other", "author": 99})
    pd.concat([table, retyped, strays]).to_csv("texts.csv", index=False)
    options = f"--model {tiny.bert()} --group-column author --out-of-scope other"
    assert cli(f"data extract set --from texts.csv {options}").status == 0
    dataset = gzsl_bench.load_dataset("set")
    assert list(dataset.labels[dataset.test_rows[-2:]]) == [-1, -1]
    seen_test = dataset.test_rows[np.isin(dataset.labels[dataset.test_rows], dataset.seen_classes)]
    assert not set(seen_test % 100 // 10) & set(dataset.trainval_rows % 100 // 10)


def test_an_image_text_model_reads_the_class_names_itself(photos, cli):
    prompts = "--prompt 'a {}' --prompt 'a photo {}'"
    assert cli(f"data extract set --from photos --model {tiny.clip()} {prompts}").status == 0
    dataset = gzsl_bench.load_dataset("set")
    expected = Encoder("clip", prompts=["a {}", "a photo {}"]).classes(dataset.class_names)
    np.testing.assert_allclose(dataset.semantics, expected, atol=1e-6)
    assert dataset.shared_space


@pytest.mark.parametrize(("option", "shared"), [("", False), ("--shared-space", True)])
def test_two_models_of_equal_width_share_no_space_unless_told(option, shared, photos, cli):
    assert cli(f"{photos} {option}").status == 0
    dataset = gzsl_bench.load_dataset("set")
    assert dataset.features.shape[1] == dataset.semantics.shape[1]
    assert dataset.shares_space == shared


def test_grey_cmyk_16_bit_and_rotated_images_give_the_same_row(photos, cli):
    with Image.open("photos/blue/0.png") as grey:
        turned = Image.Exif()
        turned[0x0112] = 6
        grey.convert("RGB").convert("CMYK").save("photos/blue/0a.TIFF")
        grey.rotate(90, expand=True).save("photos/blue/0b.png", exif=turned)
        Image.fromarray(np.asarray(grey).astype(np.uint16) * 257).save("photos/blue/0c.png")
    Path("photos/blue/.DS_Store").touch()
    assert cli(photos).status == 0
    features = gzsl_bench.load_dataset("set").features
    np.testing.assert_allclose(features[1:4], features[[0, 0, 0]], atol=1e-5)
    assert not np.allclose(features[4], features[0], atol=1e-5)


def test_an_unreadable_image_is_named_and_the_rest_is_kept(photos, cli):
    Path("photos/green/broken.jpg").write_bytes(b"not a picture")
    done = cli(photos)
    assert (done.status, "green/broken.jpg" in done.err, Path("set").exists()) == (1, True, False)
    kept = len(gzsl_bench.stage_cache("cache").entries())
    Path("photos/green/broken.jpg").unlink()
    assert cli(photos).status == 0
    assert (kept, len(gzsl_bench.stage_cache("cache").entries())) == (5, 6)
