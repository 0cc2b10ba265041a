"""Models that turn texts into rows of unit length."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch

from gzsl_bench.data.checks import Floats, Ints
from gzsl_bench.errors import DataError
from gzsl_bench.extraction.checkpoints import Checkpoint, load_weights, quiet_transformers
from gzsl_bench.extraction.precision import Hardware

Batches = Iterator[tuple[Ints, Floats]]
"""The positions of some items, and their rows."""

_PLAIN_MODEL_TOKENS = 512


class SentenceModel:
    """What sentence-transformers makes of a model: its own pooling, length and default prompt.

    A plain language model gets the mean over its first 512 tokens.
    """

    def __init__(self, checkpoint: Checkpoint, hardware: Hardware) -> None:
        transformers = quiet_transformers()
        from sentence_transformers import SentenceTransformer

        folder, modules = checkpoint.folder(), checkpoint.read("modules.json")
        with checkpoint.loading("a model of texts"):
            if any(not module["type"].startswith("sentence_transformers.") for module in modules):
                raise DataError(f"'{checkpoint.name}' needs code of its own, which is never run")
            self._model = SentenceTransformer(
                str(folder),
                device="cpu",
                local_files_only=True,
                model_kwargs={"use_safetensors": True, "dtype": torch.float32},
            )
            self._tokenizer = self._model.tokenizer
            if not modules:
                own = self._model.max_seq_length or _PLAIN_MODEL_TOKENS
                self._model.max_seq_length = min(own, _PLAIN_MODEL_TOKENS)
            network = getattr(self._model[0], "auto_model", None)
            if isinstance(network, transformers.PreTrainedModel):
                # The library does not tell which weights it missed. A second load maps the file.
                inside = modules[0]["path"] if modules else ""
                missing = load_weights(type(network), Path(folder, inside))[1]
                checkpoint.require_weights(missing, unused=r"pooler\.")
                self._tokenizer.pad_token = self._tokenizer.pad_token or self._tokenizer.eos_token
        hardware.prepare(self._model)
        self._hardware = hardware

    def __call__(self, texts: Sequence[str]) -> Batches:
        for batch in _by_length(self._lengths(texts), self._hardware.batch_tokens):
            with self._hardware.running():
                rows = self._model.encode(
                    [texts[position] for position in batch],
                    batch_size=len(batch),
                    convert_to_tensor=True,
                    show_progress_bar=False,
                )
            yield batch, unit_rows(rows)

    def _lengths(self, texts: Sequence[str]) -> list[int]:
        if not callable(self._tokenizer):
            return [1] * len(texts)  # Static embeddings pad nothing.
        limit = self._model.max_seq_length
        tokens = self._tokenizer(list(texts), truncation=True, max_length=limit)
        return [len(ids) for ids in tokens["input_ids"]]


class TextTower:
    """The text side of an image-text model, with its projection into the images' space."""

    def __init__(self, checkpoint: Checkpoint, hardware: Hardware) -> None:
        transformers, folder = quiet_transformers(), checkpoint.folder()
        with checkpoint.loading("a model of texts"):
            model, missing = load_weights(transformers.AutoModel, folder)
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(
                folder, trust_remote_code=False
            )
            self._features = model.get_text_features
            positions = model.config.text_config.max_position_embeddings
        checkpoint.require_weights(missing, unused=r"^vis(ion|ual)_")
        hardware.prepare(model)
        self._hardware = hardware
        self._limit = min(positions, self._tokenizer.model_max_length)
        # SigLIP pools its last position, and was trained on lower case, full padding and no mask.
        self._is_siglip = model.config.model_type.startswith("siglip")

    def __call__(self, texts: Sequence[str]) -> Batches:
        if self._is_siglip:
            texts = [text.lower() for text in texts]
        tokens = self._tokenizer(
            list(texts),
            padding="max_length" if self._is_siglip else False,
            truncation=True,
            max_length=self._limit,
        )["input_ids"]
        for batch in _by_length(list(map(len, tokens)), self._hardware.batch_tokens):
            inputs = self._tokenizer.pad(
                {"input_ids": [tokens[position] for position in batch]},
                return_attention_mask=not self._is_siglip,
                return_tensors="pt",
            )
            with torch.inference_mode(), self._hardware.running():
                output = self._features(**inputs.to(self._hardware.device))
            yield batch, unit_rows(output.pooler_output)


def unit_rows(rows: torch.Tensor) -> Floats:
    return torch.nn.functional.normalize(rows.float()).cpu().numpy()


def _by_length(lengths: Sequence[int], budget: int) -> Iterator[Ints]:
    """Batches of about `budget` tokens. Texts of like length share one, so little is padded."""
    order = np.argsort(lengths, kind="stable")[::-1]
    while len(order):
        size = max(budget // max(lengths[int(order[0])], 1), 1)
        yield order[:size]
        order = order[size:]
