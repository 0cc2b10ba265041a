"""The public description of an encoder: which model, at which revision, with which prompts."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self, TypedDict, Unpack

import numpy as np

from gzsl_bench.data.checks import Floats
from gzsl_bench.errors import UsageError, unknown
from gzsl_bench.extraction.checkpoints import Checkpoint, find
from gzsl_bench.fitting.context import Cache, checked_device, resolve_device
from gzsl_bench.progress import Progress, no_progress

IMAGE_MODEL = "microsoft/resnet-50"
TEXT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
PRECISIONS = ("auto", "float32", "bfloat16")
_KINDS = ("texts", "images")


class Running(TypedDict, total=False):
    """How an encoder is run. None of it changes the rows by more than rounding."""

    precision: str
    """`auto` (half precision where the hardware has it), `float32` or `bfloat16`."""
    cache: Cache | None
    """A stage cache, from which a stopped call resumes."""
    progress: Progress


@dataclass(frozen=True)
class Encoder:
    """A pretrained model that turns texts or images into rows, and classes into vectors.

    It holds JSON values only, so `Encoder(**dataset.encoder)` rebuilds a dataset's encoder.
    Weights are loaded at first use, and kept for later calls in the same process.

    Args:
        model: A name on the Hugging Face Hub, or a folder.
        kind: What `rows` takes, "texts" or "images".
        revision: The model's commit, branch or tag. By default, the latest.
        text_model: The model for `classes`. By default `model` if it reads texts, else MiniLM.
        text_revision: Its revision.
        prompts: Templates such as "a photo of a {}.". A class's vector is the mean over them.

    Example:
        encoder = Encoder("google/siglip-base-patch16-224", "images", prompts=["a {} flower"])
        cosines = encoder.rows(["garden.jpg"]) @ encoder.classes(["rose", "lotus"]).T
    """

    model: str
    kind: str = "texts"
    revision: str | None = None
    text_model: str | None = None
    text_revision: str | None = None
    prompts: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.kind not in _KINDS:
            raise unknown("kind", self.kind, _KINDS)
        prompts = (self.prompts,) if isinstance(self.prompts, str) else tuple(self.prompts)
        for prompt in prompts:
            if "{}" not in prompt:
                raise UsageError(f"the prompt '{prompt}' has no {{}} for the class's name")
        object.__setattr__(self, "prompts", prompts)
        object.__setattr__(self, "model", os.fspath(self.model))
        object.__setattr__(self, "text_model", self.text_model and os.fspath(self.text_model))

    def pinned(self) -> Self:
        """A copy that names both models and their exact revisions, and so never changes."""
        rows, classes = self._checkpoint(), self._text_checkpoint()
        return replace(
            self,
            model=rows.name,
            revision=rows.revision,
            text_model=classes.name,
            text_revision=classes.revision,
        )

    @property
    def shared_space(self) -> bool:
        """Whether one model makes rows and class vectors, so that their cosine means something."""
        return self._checkpoint().revision == self._text_checkpoint().revision

    def rows(self, items: Iterable[Any], device: str = "auto", **how: Unpack[Running]) -> Floats:
        """A float32 row for each text, or for each image (a path or a Pillow image)."""
        return _encode(self._checkpoint(), self.kind, _checked(items, self.kind), device, **how)

    def classes(self, words: Iterable[str], device: str = "auto", **how: Unpack[Running]) -> Floats:
        """A vector of unit length for each class's name or description. `_` counts as a space."""
        names = [word.replace("_", " ") for word in _checked(words, "texts")]
        texts = [prompt.replace("{}", name) for name in names for prompt in self.prompts or ["{}"]]
        rows = _encode(self._text_checkpoint(), "texts", texts, device, **how)
        sums = rows.reshape(len(names), -1, rows.shape[1]).sum(axis=1)
        return sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-12)

    def _checkpoint(self) -> Checkpoint:
        return find(self.model, self.revision)

    def _text_checkpoint(self) -> Checkpoint:
        if self.text_model not in (None, self.model):
            return find(self.text_model or "", self.text_revision)
        own = find(self.model, self.text_revision or self.revision)
        if self.text_model or self.kind == "texts" or own.is_image_text:
            return own
        return find(TEXT_MODEL, None)


def _checked(items: Iterable[Any], kind: str) -> list[Any]:
    from PIL.Image import Image

    if isinstance(items, str | os.PathLike | Image):
        raise UsageError(f"give a list of {kind}, not a single one")
    checked = list(items)
    if not checked:
        raise UsageError(f"there are no {kind} to encode")
    for position, item in enumerate(checked):
        if kind == "images" and isinstance(item, str | os.PathLike):
            checked[position] = Path(item).expanduser()
        elif not isinstance(item, Image if kind == "images" else str):
            wanted = "a path or a Pillow image" if kind == "images" else "a text"
            raise UsageError(f"item {position + 1} is of type {type(item).__name__}, not {wanted}")
    return checked


def _encode(
    checkpoint: Checkpoint,
    kind: str,
    items: Sequence[Any],
    device: str,
    precision: str = "auto",
    cache: Cache | None = None,
    progress: Progress = no_progress,
) -> Floats:
    from gzsl_bench.extraction.chunks import encode_items
    from gzsl_bench.extraction.images import BFLOAT16_FAMILIES
    from gzsl_bench.extraction.precision import Hardware

    if precision not in PRECISIONS:
        raise unknown("precision", precision, PRECISIONS)
    family = checkpoint.read("config.json").get("model_type")
    tolerant = kind == "texts" or family in BFLOAT16_FAMILIES
    hardware = Hardware.choose(resolve_device(checked_device(device)), precision, tolerant)
    return encode_items(checkpoint, kind, items, hardware, cache, progress)
