"""CIFAR-100, from its binary version, since the Python one is a pickle.

A copy as `train/CLASS/*.png` and `test/CLASS/*.png` serves too: images are known by their pixels.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

import numpy as np

from gzsl_bench.api import Download, Item, RecipeDataset, Selection, base_and_new, file_named
from gzsl_methods.datasets import papers
from gzsl_methods.datasets.encoders import PROBES, SIGLIP

_ARCHIVE = Download(
    "https://www.cs.toronto.edu/~kriz/cifar-100-binary.tar.gz",
    "58a81ae192c23a4be8b1804d68e518ed807d710a4eb253b1f2a199162a40d8ec",
)
_RECORD = np.dtype([("coarse", "u1"), ("fine", "u1"), ("planes", "u1", (3, 32, 32))])


def select(files: Sequence[Path]) -> Selection:
    read = _pictures if any(path.suffix == ".png" for path in files) else _records
    items = [*read(files, "train"), *read(files, "test")]
    return base_and_new(items, sorted({str(item.label) for item in items}))


def _records(files: Sequence[Path], side: Literal["train", "test"]) -> Iterator[Item]:
    names = file_named(files, "fine_label_names.txt").read_text("utf-8").split()
    records = np.fromfile(file_named(files, f"{side}.bin"), _RECORD)
    for planes, label in zip(records["planes"], records["fine"], strict=True):
        yield Item(planes.transpose(1, 2, 0), names[label], side)


def _pictures(files: Sequence[Path], side: Literal["train", "test"]) -> Iterator[Item]:
    from PIL import Image

    for path in files:
        if path.suffix == ".png" and path.parent.parent.name == side:
            with Image.open(path) as image:
                yield Item(np.asarray(image.convert("RGB")), path.parent.name, side)


RECIPE = RecipeDataset(
    name="cifar100",
    summary="Tiny photos, through SigLIP: 50 seen kinds, 50 unseen.",
    downloads=[_ARCHIVE],
    select=select,
    prompts=["a photo of a {}."],
    probe=PROBES / "cifar100.json",
    citation=(papers.CIFAR, papers.BASE_TO_NEW, papers.SIGLIP),
    **SIGLIP,
)
