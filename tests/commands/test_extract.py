"""With tiny random models that are saved here, so that nothing is downloaded."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gzsl_bench

transformers = pytest.importorskip("transformers")
Image = pytest.importorskip("PIL.Image")
WORDS = ["red", "green", "blue", "cyan", "pink"]


@pytest.fixture
def text_model():
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS]
    transformers.BertTokenizer({word: n for n, word in enumerate(vocabulary)}).save_pretrained(
        "bert"
    )
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    transformers.BertModel(transformers.BertConfig(vocab_size=10, **sizes)).save_pretrained("bert")
    return "bert"


@pytest.fixture
def photos(text_model):
    config = transformers.ResNetConfig(embedding_size=8, hidden_sizes=[16], depths=[1])
    transformers.ResNetModel(config).save_pretrained("resnet")
    settings = '{"image_processor_type": "ConvNextImageProcessor", "size": {"shortest_edge": 16}}'
    Path("resnet/preprocessor_config.json").write_text(settings)
    rng = np.random.default_rng(0)
    for word in WORDS:
        Path("photos", word).mkdir(parents=True)
        for number in range(6):
            Image.fromarray(rng.integers(256, size=(20, 30), dtype=np.uint8)).save(
                f"photos/{word}/{number}.png"
            )
    return "data extract set --from photos --model resnet --text-model bert --cache-dir cache"


def test_texts_get_their_own_vectors_whatever_their_batch(text_model):
    import torch

    rng = np.random.default_rng(0)
    texts = [" ".join(rng.choice(WORDS, rng.integers(1, 9))) for _ in range(100)]
    pd.DataFrame({"Text": texts, "Intent": WORDS * 20}).to_csv("texts.csv", sep=";")
    pd.DataFrame({"class": WORDS, "description": texts[:5]}).to_excel("words.xlsx", index=False)
    dataset = gzsl_bench.extract_dataset(
        "set", "texts.csv", model=text_model, semantics="words.xlsx"
    )
    model, tokenizer = (
        a.from_pretrained(text_model) for a in (transformers.AutoModel, transformers.AutoTokenizer)
    )
    with torch.no_grad():
        states = [model(**tokenizer(text, return_tensors="pt"))[0][0].mean(0) for text in texts]
    expected = torch.nn.functional.normalize(torch.stack(states))
    np.testing.assert_allclose(dataset.features, expected, atol=1e-5)
    np.testing.assert_allclose(dataset.semantics[dataset.labels[:5]], expected[:5], atol=1e-5)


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
