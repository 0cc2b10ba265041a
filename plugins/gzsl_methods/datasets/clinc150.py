"""CLINC150 (CC BY 3.0): requests to an assistant, by intent, and some that are out of scope."""

import json
from collections.abc import Sequence
from pathlib import Path

from gzsl_bench.api import Download, Item, RecipeDataset, Selection, file_named, seeded_unseen
from gzsl_methods.datasets import papers
from gzsl_methods.datasets.encoders import MINILM, PROBES

_FILE = Download(
    "https://raw.githubusercontent.com/clinc/oos-eval/"
    "828f8093932c8fe6ca7936c3d2e52903b1c523de/data/data_full.json",
    "36923c3705a59e08fe9c3883d8bc2dd966ef93e22cb78ac41171782a698d56e0",
)


def select(files: Sequence[Path]) -> Selection:
    parts = json.loads(file_named(files, _FILE.name).read_bytes())
    # The harness draws its own validation rows, so the authors' join the training rows.
    train = [Item(text, intent, "train") for text, intent in parts["train"] + parts["val"]]
    test = [Item(text, intent, "test") for text, intent in parts["test"]]
    out_of_scope = [Item(text, None, "test") for text, _ in parts["oos_test"]]
    return seeded_unseen(train + test + out_of_scope)


RECIPE = RecipeDataset(
    name="clinc150",
    summary="Requests to an assistant, through MiniLM: 112 seen intents, 38 unseen.",
    downloads=[_FILE],
    select=select,
    probe=PROBES / "clinc150.json",
    citation=(papers.CLINC150, papers.SENTENCE_BERT),
    **MINILM,
)
