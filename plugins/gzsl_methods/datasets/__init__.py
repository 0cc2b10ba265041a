"""Registers the built-in datasets, the open ones and the field's standard ones."""

from gzsl_bench.api import (
    BuiltDataset,
    Citation,
    FolderDataset,
    RecipeDataset,
    hookimpl,
    synthetic_dataset,
)
from gzsl_methods.datasets import (
    banking77,
    caltech101,
    cifar100,
    clinc150,
    digit_pairs,
    flowers102,
    papers,
)

_XLSA17 = "https://datasets.d2.mpi-inf.mpg.de/xian/xlsa17.zip"
_CVPR18 = "https://datasets.d2.mpi-inf.mpg.de/xian/cvpr18xian.zip"


def _xlsa17(folder: str, summary: str, *cited: Citation) -> FolderDataset:
    return FolderDataset(folder.lower(), summary, folder, _XLSA17, citation=(*cited, papers.XIAN))


@hookimpl
def gzsl_datasets() -> list[BuiltDataset | FolderDataset | RecipeDataset]:
    return [
        BuiltDataset(
            "digit-pairs",
            "The numbers 00-99 in handwritten digits.",
            digit_pairs.build,
            papers.DIGITS,
        ),
        BuiltDataset("synthetic", "Artificial rows, for timing and tests.", synthetic_dataset),
        *(module.RECIPE for module in (banking77, caltech101, cifar100, clinc150, flowers102)),
        _xlsa17("APY", "aPascal and aYahoo: 20 seen, 12 unseen.", papers.APY),
        _xlsa17("AWA1", "Animals with Attributes: 40 seen, 10 unseen.", papers.AWA1),
        _xlsa17("AWA2", "Animals with Attributes 2: 40 seen, 10 unseen."),
        _xlsa17("CUB", "Caltech-UCSD Birds: 150 seen, 50 unseen.", papers.CUB),
        _xlsa17("SUN", "SUN attributes: 645 seen, 72 unseen.", papers.SUN),
        FolderDataset(
            "flo",
            "Oxford Flowers: 82 seen, 20 unseen.",
            "FLO",
            _CVPR18,
            citation=(papers.FLOWERS, papers.FLOWER_SENTENCES),
        ),
    ]
