"""Scores from files, so that a model trained elsewhere can be gated and measured.

Each file is an .npz with `rows` (the dataset's row numbers, from 0) and `scores` (those rows × all
the dataset's classes, in the dataset's order; higher is better). The validation rows are those of
`gzsl-bench data split`, or your own held-out rows of trainval.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from gzsl_bench.api import Declined, OutsideEmbedder, ScoreTable, read_arrays


@dataclass
class Precomputed(OutsideEmbedder):
    """Score matrices from .npz files. Its results are unranked."""

    test: str = ""
    validation: str = ""
    """Without it nothing can be tuned, so all other settings must be pinned."""

    name = "precomputed"

    def table(self, stage: Literal["validation", "test"]) -> ScoreTable | None:
        if not (self.test or self.validation):
            raise Declined("'precomputed' needs scores: --set embedder.test=FILE.npz")
        if not (file := self.test if stage == "test" else self.validation):
            return None
        arrays = read_arrays(Path(file).expanduser(), required=("rows", "scores"))
        return ScoreTable(file, arrays["rows"], arrays["scores"])
