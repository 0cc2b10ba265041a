"""What passes from scorers and embedders to segmenters, and from those to metrics."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from enum import IntEnum
from typing import Any, Literal, Self

import numpy as np

from gzsl_bench.api.sharing import Sharing
from gzsl_bench.data.checks import Floats, Ints, Mask

Task = Literal["gzsl", "open-set", "zsl"]


@dataclass(frozen=True, eq=False)
class SeenScores:
    """A scorer's output. The optional parts are rows × the top few classes, best first."""

    novelty: Floats
    classes: Ints | None = None
    confidence: Floats | None = None
    """From 0 to 1."""
    outlier: Floats | None = None
    """The probability that the row lies outside each of those classes."""

    def arrays(self) -> dict[str, Any]:
        """The parts that are given, by name."""
        parts = {part.name: getattr(self, part.name) for part in fields(self)}
        return {name: array for name, array in parts.items() if array is not None}

    @classmethod
    def concatenate(cls, blocks: Sequence[Self]) -> Self:
        arrays = [block.arrays() for block in blocks]
        return cls(**{name: np.concatenate([a[name] for a in arrays]) for name in arrays[0]})


@dataclass(frozen=True, eq=False)
class Reference:
    """A scorer's output for training rows that it was not fitted on, with their labels."""

    scores: SeenScores
    labels: Ints


@dataclass(frozen=True, eq=False)
class Embedding:
    """An embedder's scores for each row's three candidate labels."""

    best_seen: Floats
    best_unseen: Floats
    scorer_top: Floats
    """Equal to `best_seen` where no scorer names a class."""


@dataclass(frozen=True, eq=False, kw_only=True)
class ScorerEvidence:
    """A scorer's output, completed by the harness."""

    novelty: Floats
    classes: Ints
    confidence: Floats
    outlier: Floats


@dataclass(frozen=True, eq=False, kw_only=True)
class Evidence(Sharing):
    """What a segmenter knows of one shuffled, unlabelled batch.

    Without a scorer, `batch`, `reference` and `reference_labels` have no rows.
    """

    batch: ScorerEvidence
    reference: ScorerEvidence
    reference_labels: Ints
    embedding: Embedding | None
    n_seen: int
    seed: int = 0
    sources: Mapping[str, Callable[[], Floats]] = field(default_factory=dict, repr=False)
    """How the harness reads `scores` and `features`, if they are asked for."""

    @property
    def scores(self) -> Floats:
        """The embedder's score for each row and class. Declare `needs_scores`."""
        return self._read("scores")

    @property
    def features(self) -> Floats:
        """The batch's rows. Declare `needs_features`."""
        return self._read("features")

    def _read(self, name: str) -> Floats:
        if name not in self.sources:
            raise AttributeError(f"to read `evidence.{name}`, declare `needs_{name} = True`")
        return self.shared(("source", name), self.sources[name])


@dataclass(frozen=True, eq=False)
class Lesson:
    """Validation rows for a segmenter to learn from: their evidence, and their true domains."""

    evidence: Evidence
    is_unseen: Mask


class Domain(IntEnum):
    SEEN = 0
    UNSEEN = 1
    UNCERTAIN = 2


class Candidate(IntEnum):
    """The labels that a row can be given."""

    SCORER_TOP = 0
    BEST_SEEN = 1
    BEST_UNSEEN = 2


@dataclass(frozen=True, eq=False)
class Decision:
    """For each row, a `Domain`, a novelty score, and either a `Candidate` or any class."""

    domain: Ints
    novelty: Floats
    candidate: Ints | None = None
    label: Ints | None = None
    """Each row's class, by its position."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Outcome:
    """What a metric is given. Without an embedder, every unseen label is `n_seen`."""

    labels: Ints
    n_seen: int
    predicted: Ints
    best_seen: Ints
    best_unseen: Ints
    domain: Ints
    novelty: Floats
    misfit: Floats | None = None
    """Minus the embedder's best score: how badly a row fits every class, seen or unseen."""
    out_of_scope: Mask | None = None
    """Which rows belong to no class, if any do. Their label comes after the last class."""

    def of_rows(self, rows: Mask) -> Self:
        arrays: dict[str, Any] = {
            n: a[rows] for n, a in vars(self).items() if isinstance(a, np.ndarray)
        }
        return replace(self, **arrays)


@dataclass(frozen=True)
class Metric:
    """A further figure for every record of the given tasks."""

    name: str
    summary: str
    compute: Callable[[Outcome], float]
    tasks: tuple[Task, ...] = ("gzsl", "open-set")
