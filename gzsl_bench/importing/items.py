"""Lists what there is to encode: a folder of images by class, or a table of texts."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from gzsl_bench.data.checks import Ints
from gzsl_bench.errors import DataError, UsageError
from gzsl_bench.importing.inputs import LABEL_NAMES, SPLIT_NAMES
from gzsl_bench.importing.layout import name_key
from gzsl_bench.importing.tables import read_table

if TYPE_CHECKING:
    from PIL.Image import Image

_TEXT_NAMES = ("text", "texts", "sentence", "utterance", "query", "content")
_NOT_IMAGES = {".txt", ".csv", ".json", ".xml", ".md", ".db", ".ini"}


@dataclass(frozen=True)
class Items:
    """Images' paths or texts, with their labels."""

    inputs: list[str]
    labels: list[str]
    splits: list[str] | None
    are_images: bool
    groups: Ints | None = None
    reading: list[str] = field(default_factory=list)


def list_items(
    source: Path,
    text_column: str | None = None,
    label_column: str | None = None,
    *,
    test: Path | None = None,
    group_column: str | None = None,
    ignore: str | None = None,
) -> Items:
    train = _list(source, text_column, label_column)
    if test is None:
        return train
    held = _list(test, text_column, label_column)
    if train.are_images != held.are_images:
        raise UsageError("the source and --test must both be folders, or both tables")
    splits = ["train"] * len(train.inputs) + ["test"] * len(held.inputs)
    return Items(train.inputs + held.inputs, train.labels + held.labels, splits, train.are_images)


def _list(source: Path, text_column: str | None, label_column: str | None) -> Items:
    if source.is_dir():
        return _list_images(source)
    named = [name_key(name) for name in (text_column, label_column) if name]
    table = read_table(source, {*_TEXT_NAMES, *LABEL_NAMES, *SPLIT_NAMES, *named})
    text, label = table.find(_TEXT_NAMES, text_column), table.find(LABEL_NAMES, label_column)
    if text is None or label is None:
        what = "text" if text is None else "label"
        raise DataError(f"{source}: no column '{what}'; name it with --{what}-column")
    split = table.find(SPLIT_NAMES)
    splits = None if split is None else table.texts(split)
    return Items(table.texts(text), table.texts(label), splits, are_images=False)


def _list_images(root: Path) -> Items:
    files = [
        path
        for path in sorted(root.glob("*/**/*"))
        if path.is_file()
        and path.suffix.lower() not in _NOT_IMAGES
        and not any(part.startswith((".", "__MACOSX")) for part in path.relative_to(root).parts)
    ]
    if not files:
        raise DataError(f"{root}: no images; it must hold a folder of them for each class")
    labels = [path.relative_to(root).parts[0] for path in files]
    if len(set(labels)) == 1 and all(len(p.relative_to(root).parts) > 2 for p in files):
        raise DataError(f"{root}: the classes' folders seem to be in {root / labels[0]}")
    return Items(list(map(str, files)), labels, None, are_images=True)


def open_image(path: str) -> "Image":
    """Upright RGB, whatever its mode. Transparent parts are white."""
    from PIL import Image, ImageOps

    with Image.open(path) as stored:
        image = ImageOps.exif_transpose(stored)
    if image.mode.startswith("I"):
        # Pillow would clip 16-bit grey instead of scaling it.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")
