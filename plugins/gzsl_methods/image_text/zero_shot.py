"""The untrained cosine between a row and a class's vector: the control for every shared space."""

from dataclasses import dataclass
from typing import Self

from gzsl_bench.api import Citation, Embedder, Floats, Size, TrainingSet
from gzsl_methods.image_text.cosines import cosines


@dataclass
class ZeroShot(Embedder):
    """The cosine between a row and a class's vector, with no training."""

    name = "zero-shot"
    display_name = "Zero-shot"
    citation = Citation(
        title="Learning Transferable Visual Models From Natural Language Supervision",
        authors=(
            "Alec Radford",
            "Jong Wook Kim",
            "Chris Hallacy",
            "Aditya Ramesh",
            "Gabriel Goh",
            "Sandhini Agarwal",
            "Girish Sastry",
            "Amanda Askell",
            "Pamela Mishkin",
            "Jack Clark",
            "Gretchen Krueger",
            "Ilya Sutskever",
        ),
        venue="ICML",
        year=2021,
        url="https://arxiv.org/abs/2103.00020",
        code="https://github.com/openai/CLIP",
    )
    checked = "From a description alone; its scores equal scikit-learn's cosine similarity."
    needs_shared_space = True

    def memory(self, size: Size) -> int:
        return 0

    def fit(self, train: TrainingSet) -> Self:
        return self

    def score(self, features: Floats, semantics: Floats) -> Floats:
        return cosines(features, semantics)
