"""Each family of models against its own library's documented call."""

import json
import shutil
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

import gzsl_bench
from gzsl_bench.errors import DataError, UsageError
from gzsl_bench.extraction import chunks
from gzsl_bench.extraction.encoder import TEXT_MODEL, Encoder
from tests.extraction import tiny_models as tiny
from tests.extraction.tiny_models import Image, transformers

SentenceTransformer = pytest.importorskip("sentence_transformers").SentenceTransformer
SIGLIP = "google/siglip-base-patch16-224"


@pytest.fixture(autouse=True)
def _no_gradients():
    with torch.no_grad():
        yield


def assert_rows(encode, expected):
    """Equal in float32, and within the promised cosine at the default precision."""
    expected = np.asarray(expected)
    np.testing.assert_allclose(encode(precision="float32"), expected, atol=2e-5)
    rows = encode()
    assert rows.dtype == np.float32
    assert torch.cosine_similarity(torch.tensor(rows), torch.tensor(expected)).min() >= 0.999


def pixels(folder, images):
    prepare = transformers.AutoImageProcessor.from_pretrained(folder, backend="pil")
    return prepare(images=images, return_tensors="pt")


def test_a_sentence_model_keeps_its_own_pooling_length_and_prompt():
    texts, folder = tiny.texts(300), tiny.sentence_model()
    expected = SentenceTransformer(folder).encode(texts, normalize_embeddings=True)
    assert_rows(lambda **how: gzsl_bench.encode(texts, folder, **how), expected)


def test_a_plain_language_model_gives_the_mean_of_its_tokens():
    texts, folder = tiny.texts(40), tiny.bert()
    model = transformers.AutoModel.from_pretrained(folder)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    means = [model(**tokenizer(text, return_tensors="pt"))[0][0].mean(0) for text in texts]
    expected = torch.nn.functional.normalize(torch.stack(means))
    assert_rows(lambda **how: Encoder(folder).rows(texts, **how), expected)


def test_minilm_stops_at_its_own_256_tokens():
    texts = ["Where is my card?", "", "naïve café 你好", "card " * 254 + "refund " * 200]
    expected = SentenceTransformer(TEXT_MODEL).encode(texts)
    assert_rows(lambda **how: gzsl_bench.encode(texts, **how), expected)


def test_a_vit_classifier_gives_what_its_head_reads():
    images, folder = tiny.pictures(9), tiny.vit()
    classifier = transformers.ViTForImageClassification.from_pretrained(folder)
    expected = classifier.vit(**pixels(folder, images)).last_hidden_state[:, 0]
    assert_rows(lambda **how: gzsl_bench.encode(images, folder, **how), expected)


@pytest.mark.parametrize("make", [tiny.resnet, lambda: tiny.vit(model_class="Dinov2Model")])
def test_a_model_with_a_pooler_gives_its_output(make):
    images, folder = tiny.pictures(9), make()
    output = transformers.AutoModel.from_pretrained(folder)(**pixels(folder, images))
    assert_rows(
        lambda **how: gzsl_bench.encode(images, folder, **how), output.pooler_output.flatten(1)
    )


def test_a_masked_autoencoder_sees_every_patch():
    images, folder = tiny.pictures(2), tiny.vit(model_class="ViTMAEModel")
    first, second = (gzsl_bench.encode(images, folder) for _ in range(2))
    np.testing.assert_allclose(first, second, atol=1e-4)


def test_clip_puts_images_and_averaged_prompts_in_one_space():
    images, folder = tiny.pictures(5), tiny.clip()
    texts = ["a red pink", "a photo red pink", "a blue", "a photo blue"]
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    tokens = tokenizer(texts, padding=True, return_token_type_ids=False, return_tensors="pt")
    output = transformers.CLIPModel.from_pretrained(folder)(**tokens, **pixels(folder, images))
    encoder = Encoder(folder, "images", prompts=["a {}", "a photo {}"])
    assert encoder.shared_space
    assert_rows(lambda **how: encoder.rows(images, **how), output.image_embeds)
    means = torch.nn.functional.normalize(output.text_embeds.reshape(2, 2, -1).mean(1))
    assert_rows(lambda **how: encoder.classes(["red_pink", "blue"], **how), means)


def test_siglip_agrees_with_its_documented_call(real):
    paths = [min(real(f"raw/flowers/images/flower_{n}").iterdir()) for n in (56, 63)]
    names = ["Bishop_of_Llandaff", "black-eyed susan"]
    texts = [f"a photo of a {name.replace('_', ' ')}." for name in names]
    inputs = transformers.AutoTokenizer.from_pretrained(SIGLIP)(
        texts, padding="max_length", return_tensors="pt"
    )
    images = pixels(SIGLIP, [Image.open(path).convert("RGB") for path in paths])
    output = transformers.AutoModel.from_pretrained(SIGLIP)(inputs["input_ids"], **images)
    encoder = Encoder(SIGLIP, "images", prompts="a photo of a {}.")
    assert_rows(lambda **how: encoder.rows(paths, **how), output.image_embeds)
    assert_rows(lambda **how: encoder.classes(names, **how), output.text_embeds)
    assert list((encoder.rows(paths) @ encoder.classes(names).T).argmax(axis=1)) == [0, 1]


@pytest.mark.parametrize(
    ("make", "kind", "lost"),
    [
        (tiny.bert, "texts", "layer.1.output.dense.weight"),
        (tiny.sentence_model, "texts", "word_embeddings"),
        (tiny.vit, "images", "cls_token"),
        (tiny.resnet, "images", "embedder.embedder.normalization.running_var"),
        (tiny.clip, "images", "visual_projection"),
        (tiny.clip, "texts", "text_projection"),
    ],
)
def test_a_model_that_lacks_a_weight_is_not_run(make, kind, lost):
    file = Path(make(), "model.safetensors")
    kept = {key: weight.clone() for key, weight in load_file(file).items() if lost not in key}
    save_file(kept, file, {"format": "pt"})
    with pytest.raises(DataError, match="would be random"):
        Encoder(file.parent, kind).rows(tiny.texts(1) if kind == "texts" else tiny.pictures(1))


def test_pickled_weights_and_a_models_own_code_are_refused():
    file = Path(tiny.bert(), "model.safetensors")
    torch.save(load_file(file), "bert/pytorch_model.bin")
    file.unlink()
    with pytest.raises(DataError, match="safetensors"):
        Encoder("bert").rows(["red"])
    modules = Path(tiny.sentence_model(), "modules.json")
    modules.write_text(modules.read_text().replace("sentence_transformers.models", "own"))
    with pytest.raises(DataError, match="code of its own"):
        Encoder("sentences").rows(["red"])


def test_a_pinned_encoder_survives_json_and_notices_another_model(monkeypatch):
    pinned = Encoder(tiny.bert(), prompts=["a {}"]).pinned()
    assert Encoder(**json.loads(json.dumps(asdict(pinned)))) == pinned
    assert Encoder(shutil.copytree("bert", "copy")).pinned().revision == pinned.revision
    assert len(Encoder(TEXT_MODEL).pinned().revision) == 40
    tiny.bert(seed=1)
    monkeypatch.chdir("copy")
    with pytest.raises(DataError, match=f"not {pinned.revision}"):
        pinned.rows(["red"])


def test_cached_rows_go_by_revision_precision_and_version(monkeypatch):
    cache, encoder = gzsl_bench.stage_cache("cache"), Encoder(tiny.bert())

    def entries_after(precision="float32"):
        encoder.rows(["red"], cache=cache, precision=precision)
        return len(cache.entries())

    assert [entries_after(), entries_after(), entries_after("bfloat16")] == [1, 1, 2]
    tiny.bert(seed=1)
    assert entries_after() == 3
    monkeypatch.setattr(chunks, "VERSION", chunks.VERSION + 1)
    assert entries_after() == 4


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: gzsl_bench.encode("one text"), "not a single one"),
        (lambda: gzsl_bench.encode([]), "no texts"),
        (lambda: gzsl_bench.encode(["text", float("nan")]), "item 2 is of type float"),
        (lambda: gzsl_bench.encode(["text"], precision="int8"), "unknown precision"),
        (lambda: gzsl_bench.encode(["text"], device="gpu"), "device"),
        (lambda: gzsl_bench.encode(["text"], "./absent"), "no such folder"),
        (lambda: gzsl_bench.encode(["text"], tiny.resnet()), "as a model of texts"),
        (lambda: gzsl_bench.encode(tiny.pictures(1), tiny.bert()), "as a model of images"),
        (lambda: gzsl_bench.encode([Path("absent.png")], tiny.resnet()), "no such image"),
        (lambda: Encoder("bert", prompts=["a photo"]), "has no {}"),
    ],
)
def test_a_wrong_call_names_its_cause(call, cause):
    with pytest.raises((DataError, UsageError), match=cause):
        call()
