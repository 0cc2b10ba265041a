"""Tiny random models of each family, saved in the current folder, and items for them."""

import json
from pathlib import Path

import numpy as np
import pytest

transformers = pytest.importorskip("transformers")
Image = pytest.importorskip("PIL.Image")

WORDS = ["red", "green", "blue", "cyan", "pink"]
_SIZES = {
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
}
_PICTURES = {**_SIZES, "image_size": 16, "patch_size": 4}


def texts(count, seed=0):
    rng = np.random.default_rng(seed)
    return [" ".join(rng.choice(WORDS, rng.integers(1, 14))) for _ in range(count)]


def pictures(count, seed=0):
    rng = np.random.default_rng(seed)
    return [
        Image.fromarray(rng.integers(256, size=(20 + n % 3, 30, 3), dtype=np.uint8))
        for n in range(count)
    ]


def _save(folder, model_class, config, seed=0):
    transformers.set_seed(seed)
    model_class(config).save_pretrained(folder)
    return folder


def _tokenizer(folder):
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[MASK]", *WORDS, "a", "photo", "[SEP]"]
    numbers = {word: number for number, word in enumerate(vocabulary)}
    transformers.BertTokenizer(numbers).save_pretrained(folder)


def _processor(folder, family, **settings):
    settings["image_processor_type"] = f"{family}ImageProcessor"
    Path(folder, "preprocessor_config.json").write_text(json.dumps(settings))


def bert(folder="bert", seed=0):
    _tokenizer(folder)
    config = transformers.BertConfig(vocab_size=12, initializer_range=0.2, **_SIZES)
    return _save(folder, transformers.BertModel, config, seed)


def sentence_model(folder="sentences", pooling="cls", seed=0):
    """With a pooling, a length and a default prompt of its own."""
    bert(folder, seed)
    modules = [("", "Transformer"), ("1_Pooling", "Pooling")]
    files = {
        "modules.json": [
            {"idx": n, "name": str(n), "path": path, "type": f"sentence_transformers.models.{kind}"}
            for n, (path, kind) in enumerate(modules)
        ],
        "1_Pooling/config.json": {"word_embedding_dimension": 32, "pooling_mode": pooling},
        "sentence_bert_config.json": {"max_seq_length": 9},
        "config_sentence_transformers.json": {
            "prompts": {"query": "a "},
            "default_prompt_name": "query",
        },
    }
    Path(folder, "1_Pooling").mkdir(exist_ok=True)
    for name, content in files.items():
        Path(folder, name).write_text(json.dumps(content))
    return folder


def resnet(folder="resnet"):
    config = transformers.ResNetConfig(embedding_size=8, hidden_sizes=[32], depths=[1])
    _save(folder, transformers.ResNetForImageClassification, config)
    _processor(folder, "ConvNext", size={"shortest_edge": 16})
    return folder


def vit(folder="vit", model_class="ViTForImageClassification"):
    """As a classifier it has no pooler, like google/vit-base-patch16-224."""
    model_class = getattr(transformers, model_class)
    _save(folder, model_class, model_class.config_class(**_PICTURES))
    _processor(folder, "ViT", size={"height": 16, "width": 16})
    return folder


def clip(folder="clip"):
    _tokenizer(folder)
    words = {**_SIZES, "vocab_size": 12, "bos_token_id": 2, "eos_token_id": 11}
    config = transformers.CLIPConfig(text_config=words, vision_config=_PICTURES, projection_dim=24)
    _save(folder, transformers.CLIPModel, config)
    _processor(folder, "CLIP", size={"shortest_edge": 16}, crop_size={"height": 16, "width": 16})
    return folder
