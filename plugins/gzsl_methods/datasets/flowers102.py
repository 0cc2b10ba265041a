"""Oxford Flowers 102. The archive has no class names, so flowers102.txt holds the usual ones."""

import re
from collections.abc import Sequence
from pathlib import Path

from gzsl_bench.api import Download, Item, RecipeDataset, Selection, base_and_new, file_named
from gzsl_methods.datasets import papers
from gzsl_methods.datasets.encoders import PROBES, SIGLIP

_FOLDER = "https://www.robots.ox.ac.uk/~vgg/data/flowers/102"
_SHA256 = {
    "102flowers.tgz": "2d01ecc807db462958cfe3d92f57a8c252b4abd240eb955770201e45f783b246",
    "imagelabels.mat": "4903e94206bac23bf772aadf06451916df56b58fc483a62db32a97b82656651d",
}


def select(files: Sequence[Path]) -> Selection:
    from scipy.io import loadmat

    names = Path(__file__).with_suffix(".txt").read_text("utf-8").splitlines()
    labels = loadmat(file_named(files, "imagelabels.mat"))["labels"].ravel()
    items = [
        Item(path, names[labels[int(match[1]) - 1] - 1])
        for path in files
        if (match := re.fullmatch(r"image_(\d{5})\.jpg", path.name))
    ]
    return base_and_new(items, names)


RECIPE = RecipeDataset(
    name="flowers102",
    summary="Photos of flowers, through SigLIP: 51 seen kinds, 51 unseen.",
    downloads=[Download(f"{_FOLDER}/{name}", sha256) for name, sha256 in _SHA256.items()],
    select=select,
    prompts=["a photo of a {}, a type of flower."],
    probe=PROBES / "flowers102.json",
    citation=(papers.FLOWERS, papers.BASE_TO_NEW, papers.SIGLIP),
    **SIGLIP,
)
