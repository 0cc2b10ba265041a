"""Encodes items in chunks that go through the stage cache, so that a stopped run resumes."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from gzsl_bench.data.checks import Floats
from gzsl_bench.data.recipes import checksum
from gzsl_bench.digests import digest
from gzsl_bench.errors import DataError, UsageError
from gzsl_bench.extraction.checkpoints import Checkpoint
from gzsl_bench.extraction.images import ImageModel, Unreadable, open_image
from gzsl_bench.extraction.precision import Hardware
from gzsl_bench.extraction.texts import Batches, SentenceModel, TextTower
from gzsl_bench.fitting.context import Arrays, Cache
from gzsl_bench.progress import Progress

VERSION = 2
"""Part of every cache key. Raise it when the rows of any model change."""

_CHUNK = {"images": 192, "texts": 4096}


def encode_items(
    checkpoint: Checkpoint,
    kind: str,
    items: Sequence[Any],
    hardware: Hardware,
    cache: Cache | None,
    progress: Progress,
) -> Floats:
    """A row for each item. Equal items are encoded once, so their rows are equal too."""
    contents = list(items) if kind == "texts" else [_content(image) for image in items]
    distinct = dict(zip(contents, items, strict=True))
    rows: dict[str, Floats] = {}
    problems: list[str] = []

    def compute(chunk: list[str], _: Path | None = None) -> Arrays:
        found: dict[int, Floats] = {}
        if not rows:
            progress(f"loading {checkpoint.name}", 0, None)
        for positions, block in _model(checkpoint, kind, hardware)([distinct[c] for c in chunk]):
            if not np.isfinite(block).all():
                raise DataError(
                    f"'{checkpoint.name}' gave values that are not finite in {hardware.dtype}"
                )
            found.update(zip(positions.tolist(), block, strict=True))
            progress(f"encoding {kind}", len(rows) + len(found), len(distinct))
        return {"rows": np.stack([found[position] for position in range(len(chunk))])}

    model_key = [VERSION, checkpoint.revision, kind, hardware.device, str(hardware.dtype)]
    for chunk in _chunks(distinct, _CHUNK[kind]):
        progress(f"encoding {kind}", len(rows), len(distinct))
        try:
            if cache is None:
                stored = compute(chunk)
            else:
                key = digest("extracted", model_key, chunk)
                stored = cache.load(key) or cache.store(key, partial(compute, chunk))
            rows.update(zip(chunk, stored["rows"], strict=True))
        except Unreadable as error:
            problems += error.args
    if problems:
        kept = "" if cache is None else "; the rest is kept"
        raise DataError(
            f"unreadable images: {'; '.join(problems)}. Mend or remove them and run again{kept}"
        )
    return np.stack([rows[content] for content in contents])


@lru_cache(maxsize=3)
def _model(
    checkpoint: Checkpoint, kind: str, hardware: Hardware
) -> Callable[[Sequence[Any]], Batches]:
    if kind == "images":
        return ImageModel(checkpoint, hardware)
    return (TextTower if checkpoint.is_image_text else SentenceModel)(checkpoint, hardware)


def _content(image: Any) -> str:
    if not isinstance(image, Path):
        return digest(np.asarray(open_image(image)))
    if not image.is_file():
        raise UsageError(f"{image}: no such image file")
    return checksum(image)


def _chunks(items: dict[str, Any], size: int) -> list[list[str]]:
    """Chunks end with each folder, so that a change to one leaves the others' cached."""
    folders = defaultdict(list)
    for content, item in items.items():
        folders[item.parent if isinstance(item, Path) else None].append(content)
    return [
        members[start : start + size]
        for members in folders.values()
        for start in range(0, len(members), size)
    ]
