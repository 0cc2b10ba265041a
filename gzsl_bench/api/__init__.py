"""Everything that a plugin imports. docs/plugins.md is the guide.

A plugin knows a class by its position: the training classes are 0 to `n_classes - 1`, and the
unseen ones follow. Higher scores are better, and higher novelty is more novel.
"""

import pluggy

from gzsl_bench.api.adapters import sklearn_scorer
from gzsl_bench.api.evidence import (
    Candidate,
    Decision,
    Domain,
    Embedding,
    Evidence,
    Lesson,
    Metric,
    Outcome,
    Reference,
    ScorerEvidence,
    SeenScores,
    Task,
)
from gzsl_bench.api.methods import (
    Count,
    Embedder,
    GenerativeEmbedder,
    Method,
    NonNegative,
    OutsideEmbedder,
    Positive,
    Scorer,
    ScoreTable,
    SearchSpace,
    Segmenter,
    Share,
)
from gzsl_bench.api.references import fully_trained
from gzsl_bench.api.studies import Ablation, Defaults
from gzsl_bench.api.training import Size, TrainingSet
from gzsl_bench.citations import Citation
from gzsl_bench.data.arrays import read_arrays
from gzsl_bench.data.checks import Floats, Ints, Mask
from gzsl_bench.data.dataset import NO_CLASS, Dataset
from gzsl_bench.data.recipes import Item, Selection, base_and_new, file_named, seeded_unseen
from gzsl_bench.data.sources import BuiltDataset, Download, FolderDataset, RecipeDataset
from gzsl_bench.data.synthetic import synthetic_dataset
from gzsl_bench.errors import DataError, Declined

__all__ = [
    "NO_CLASS",
    "Ablation",
    "BuiltDataset",
    "Candidate",
    "Citation",
    "Count",
    "DataError",
    "Dataset",
    "Decision",
    "Declined",
    "Defaults",
    "Domain",
    "Download",
    "Embedder",
    "Embedding",
    "Evidence",
    "Floats",
    "FolderDataset",
    "GenerativeEmbedder",
    "Ints",
    "Item",
    "Lesson",
    "Mask",
    "Method",
    "Metric",
    "NonNegative",
    "Outcome",
    "OutsideEmbedder",
    "Positive",
    "RecipeDataset",
    "Reference",
    "ScoreTable",
    "Scorer",
    "ScorerEvidence",
    "SearchSpace",
    "SeenScores",
    "Segmenter",
    "Selection",
    "Share",
    "Size",
    "Task",
    "TrainingSet",
    "base_and_new",
    "file_named",
    "fully_trained",
    "hookimpl",
    "read_arrays",
    "seeded_unseen",
    "sklearn_scorer",
    "synthetic_dataset",
]

hookimpl = pluggy.HookimplMarker("gzsl_bench")
