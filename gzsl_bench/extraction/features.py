"""Encodes items in chunks that go through the stage cache, so that a stopped run resumes."""

from collections.abc import Sequence
from functools import cache, partial
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from gzsl_bench.data.checks import Floats
from gzsl_bench.digests import digest
from gzsl_bench.errors import DataError
from gzsl_bench.extraction.encoders import Encoder
from gzsl_bench.fitting.context import Arrays, Context
from gzsl_bench.importing.items import open_image

_BATCH = {"images": 12, "texts": 64}
_BATCHES_PER_CHUNK = 16


class Extractor:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._encoder = cache(lambda name, images: Encoder(name, images, context.device))

    def texts(self, model: str, texts: Sequence[str]) -> Floats:
        # Texts of like length share a batch, which then needs little padding.
        order = sorted(range(len(texts)), key=lambda row: len(texts[row]))
        rows = self._encode(model, "texts", [[texts[row] for row in order]])
        return rows[np.argsort(order)]

    def images(self, model: str, paths: Sequence[str]) -> Floats:
        # Chunks end with each folder, so that a change to one leaves the others' cached.
        folders = [list(group) for _, group in groupby(paths, lambda path: Path(path).parent)]
        return self._encode(model, "images", folders)

    def _encode(self, model: str, kind: str, groups: Sequence[Sequence[str]]) -> Floats:
        chunks = [c for group in groups for c in _cut(group, _BATCH[kind] * _BATCHES_PER_CHUNK)]
        weights = [_stamp(path) for path in sorted(Path(model).glob("*"))]
        problems: list[str] = []
        blocks, done = [], 0
        for chunk in chunks:
            self._context.progress(f"encoding {kind}", done, sum(map(len, groups)))
            content = [_stamp(Path(path)) for path in chunk] if kind == "images" else list(chunk)
            key = digest("extracted", model, weights, content)
            try:
                compute = partial(self._compute, model, kind, chunk)
                stored = self._context.cache.load(key) or self._context.cache.store(key, compute)
                blocks.append(stored["rows"])
            except _Unreadable as error:
                problems += error.args
            done += len(chunk)
        if problems:
            raise DataError(
                f"unreadable images: {'; '.join(problems)}. "
                "Mend or remove them and run again; the rest is kept"
            )
        return np.concatenate(blocks)

    def _compute(self, model: str, kind: str, chunk: Sequence[str], _: Path) -> Arrays:
        encoder = self._encoder(model, kind == "images")
        rows, problems = [], []
        for batch in _cut(chunk, _BATCH[kind]):
            if kind == "texts":
                rows.append(encoder.texts(batch))
                continue
            images = []
            for path in batch:
                try:
                    images.append(open_image(path))
                except Exception as error:  # each of Pillow's decoders raises its own kinds
                    problems.append(f"{path} ({type(error).__name__})")
            if not problems:
                rows.append(encoder.images(images))
        if problems:
            raise _Unreadable(*problems)
        return {"rows": np.concatenate(rows)}


class _Unreadable(Exception):
    pass


def _cut(items: Sequence[str], size: int) -> list[Sequence[str]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def _stamp(path: Path) -> list[Any]:
    status = path.stat()
    return [str(path.resolve()), status.st_size, status.st_mtime_ns]
