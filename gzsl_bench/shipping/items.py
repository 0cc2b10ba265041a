"""Tells texts and images, as Python users hold them, from rows of features."""

from dataclasses import dataclass
from os import PathLike
from pathlib import PurePath
from typing import Any, Literal

import numpy as np

from gzsl_bench.errors import DataError

_IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".gif", ".tif", ".tiff", ".webp")


@dataclass(frozen=True)
class RawItems:
    kind: Literal["texts", "images"]
    items: list[Any]


def raw_items(given: Any) -> RawItems | None:
    """None for anything but a list or a column of texts, image files or PIL images."""
    if isinstance(given, str | PathLike) or _is_picture(given):
        raise DataError("X must be a list of texts or images, even if there is only one")
    if hasattr(given, "iloc") and given.shape[1:] in ((), (1,)):
        given = given.to_numpy()
    if (
        isinstance(given, np.ndarray)
        and given.dtype.kind in "OUT"
        and given.shape[1:] in ((), (1,))
    ):
        given = given.reshape(-1).tolist()
    if not isinstance(given, list | tuple) or not any(map(_is_item, given)):
        return None
    for position, item in enumerate(given):
        if not _is_item(item):
            raise DataError(f"item {position} of X is {item!r}, not a text or an image")
    if all(map(_is_image, given)):
        return RawItems("images", [item if _is_picture(item) else str(item) for item in given])
    if not all(isinstance(item, str) for item in given):
        raise DataError("X mixes texts and images")
    return RawItems("texts", list(given))


def _is_picture(item: Any) -> bool:
    return hasattr(item, "getpixel")


def _is_item(item: Any) -> bool:
    return isinstance(item, str | PathLike) or _is_picture(item)


def _is_image(item: Any) -> bool:
    return not isinstance(item, str) or PurePath(item).suffix.lower() in _IMAGE_SUFFIXES
