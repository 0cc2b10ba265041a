"""BANKING77 (CC BY 4.0): questions to a bank, by intent. The authors' test split is kept."""

import csv
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from gzsl_bench.api import Download, Item, RecipeDataset, Selection, file_named, seeded_unseen
from gzsl_methods.datasets import papers
from gzsl_methods.datasets.encoders import MINILM, PROBES

_FOLDER = (
    "https://raw.githubusercontent.com/PolyAI-LDN/task-specific-datasets/"
    "57ec275d8078af65b7731c2a98be812d844a6d6b/banking_data"
)
_SHA256 = {
    "train.csv": "b06e26ac675513959a63135f11b94ea7786ed02da65db93a5650d8838cbc664b",
    "test.csv": "d12d6e3bc4c3103966ae786dc435913c0c563dfa328f5a3646d0e62cfeeb474d",
}


def select(files: Sequence[Path]) -> Selection:
    return seeded_unseen([*_read(files, "train"), *_read(files, "test")])


def _read(files: Sequence[Path], side: Literal["train", "test"]) -> Iterator[Item]:
    with file_named(files, f"{side}.csv").open(encoding="utf-8-sig") as file:
        for row in csv.DictReader(file):
            yield Item(row["text"], row["category"], side)


RECIPE = RecipeDataset(
    name="banking77",
    summary="Questions to a bank, through MiniLM: 58 seen intents, 19 unseen.",
    downloads=[Download(f"{_FOLDER}/{name}", sha256) for name, sha256 in _SHA256.items()],
    select=select,
    probe=PROBES / "banking77.json",
    citation=(papers.BANKING77, papers.SENTENCE_BERT),
    **MINILM,
)
