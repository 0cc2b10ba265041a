"""Caltech 101 (CC BY 4.0), with the 100 classes and the names that CoOp uses."""

import re
from collections.abc import Sequence
from pathlib import Path

from gzsl_bench.api import Download, Item, RecipeDataset, Selection, base_and_new
from gzsl_methods.datasets import papers
from gzsl_methods.datasets.encoders import PROBES, SIGLIP

_ARCHIVE = Download(
    "https://data.caltech.edu/records/mzrjq-6wc02/files/caltech-101.zip",
    "331234750fc7f77520e50d9565e8b6907b03565e30320da1401130db08c61f91",
    inner="101_ObjectCategories.tar.gz",
)
_LEFT_OUT = ("BACKGROUND_Google", "Faces_easy")
_RENAMED = {
    "Faces": "face",
    "Leopards": "leopard",
    "Motorbikes": "motorbike",
    "airplanes": "airplane",
}


def select(files: Sequence[Path]) -> Selection:
    photos = [
        path
        for path in files
        if re.fullmatch(r"image_\d{4}\.jpg", path.name) and path.parent.name not in _LEFT_OUT
    ]
    # Folders with a capital sort first, which decides the base half.
    names = {f: _RENAMED.get(f, f) for f in sorted({path.parent.name for path in photos})}
    return base_and_new((Item(path, names[path.parent.name]) for path in photos), [*names.values()])


RECIPE = RecipeDataset(
    name="caltech101",
    summary="Photos of objects, through SigLIP: 50 seen kinds, 50 unseen.",
    downloads=[_ARCHIVE],
    select=select,
    prompts=["a photo of a {}."],
    probe=PROBES / "caltech101.json",
    citation=(papers.CALTECH101, papers.BASE_TO_NEW, papers.SIGLIP),
    **SIGLIP,
)
