"""Models that turn images into rows."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image, ImageOps

from gzsl_bench.data.checks import Floats
from gzsl_bench.extraction.checkpoints import Checkpoint, load_weights, quiet_transformers
from gzsl_bench.extraction.precision import Hardware, plain_attention
from gzsl_bench.extraction.texts import Batches, unit_rows

_TOKENS_PER_IMAGE = 256
_DECODERS = 8
_PLAIN_ATTENTION = {"siglip_vision_model", "vit"}
BFLOAT16_FAMILIES = {"clip", "siglip", "siglip2", "vit"}
"""In bfloat16 some rows of ResNet and DINOv2 fall under a cosine of 0.999 to the float32 ones."""


class Unreadable(Exception):
    """Its arguments name the images, each with the cause."""


class ImageModel:
    """An image's row is the model's pooled output, or its first token if it has no pooler.

    An image-text model's row is projected into the space of its texts, at unit length.
    """

    def __init__(self, checkpoint: Checkpoint, hardware: Hardware) -> None:
        transformers, folder = quiet_transformers(), checkpoint.folder()
        # A masked autoencoder would drop patches at random.
        whole = {"mask_ratio": 0.0} if "mask_ratio" in checkpoint.read("config.json") else {}
        self._is_image_text = checkpoint.is_image_text
        with checkpoint.loading("a model of images"):
            # With torchvision installed, the default backend would resize a little differently.
            self._prepare = transformers.AutoImageProcessor.from_pretrained(
                folder, trust_remote_code=False, backend="pil"
            )
            model, missing = load_weights(transformers.AutoModel, folder, **whole)
            self._forward = model.get_image_features if self._is_image_text else model
        checkpoint.require_weights(missing, r"^text_" if self._is_image_text else r"^pooler\.")
        # A classifier such as ViT is saved without a pooler, and transformers makes up one.
        self._has_pooler = not any(key.startswith("pooler.") for key in missing)
        tower = getattr(model, "vision_model", model)
        if hardware.is_cpu_bfloat16 and tower.config.model_type in _PLAIN_ATTENTION:
            transformers.AttentionInterface.register("gzsl_plain", plain_attention)
            tower.config._attn_implementation = "gzsl_plain"
        hardware.prepare(model)
        for layer in model.modules():
            if isinstance(layer, torch.nn.Conv2d):
                layer.weight.data = layer.weight.data.contiguous(memory_format=torch.channels_last)
        self._hardware = hardware

    def __call__(self, images: Sequence[Path | Image.Image]) -> Batches:
        size = self._hardware.batch_tokens // _TOKENS_PER_IMAGE
        problems: list[str] = []
        # Pillow releases the interpreter's lock, so later images are decoded while the model runs.
        with ThreadPoolExecutor(min(_DECODERS, torch.get_num_threads())) as decoders:
            prepared = decoders.map(self._inputs, images)
            for start in range(0, len(images), size):
                positions = np.arange(start, min(start + size, len(images)))
                batch = [next(prepared) for _ in positions]
                problems += [inputs for inputs in batch if isinstance(inputs, str)]
                if not problems:
                    yield positions, self._rows(batch)
        if problems:
            raise Unreadable(*problems)

    def _inputs(self, image: Path | Image.Image) -> Any:
        """The model's inputs, or why the image cannot be read."""
        try:
            upright = open_image(image)
        except Exception as error:  # each of Pillow's decoders raises its own kinds
            return f"{image} ({type(error).__name__})"
        # Stated, since an image of 1 or 3 pixels in height could be taken for channels first.
        return self._prepare(
            images=[np.asarray(upright)], input_data_format="channels_last", return_tensors="pt"
        )

    def _rows(self, batch: list[Any]) -> Floats:
        if len({inputs["pixel_values"].shape for inputs in batch}) > 1:
            return np.concatenate([self._rows([inputs]) for inputs in batch])
        device = self._hardware.device
        stacked = {key: torch.cat([each[key] for each in batch]).to(device) for key in batch[0]}
        with torch.inference_mode(), self._hardware.running():
            output = self._forward(**stacked)
        if self._is_image_text:
            return unit_rows(output.pooler_output)
        rows = output.get("pooler_output") if self._has_pooler else None
        if rows is None:
            states = output.last_hidden_state.float()
            rows = states[:, 0] if states.ndim == 3 else states.mean(dim=(2, 3))
        return rows.flatten(1).float().cpu().numpy()


def open_image(source: Path | Image.Image) -> Image.Image:
    """Upright RGB, whatever its mode. Transparent parts are white."""
    if isinstance(source, Image.Image):
        image = ImageOps.exif_transpose(source)
    else:
        with Image.open(source) as stored:
            image = ImageOps.exif_transpose(stored)
    if image.mode.startswith("I"):
        # Pillow would clip 16-bit grey instead of scaling it.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")
