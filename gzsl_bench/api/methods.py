"""The base classes of the three roles."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from itertools import islice, starmap
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from annotated_types import Ge, Gt, Interval

from gzsl_bench.api.evidence import Candidate, Decision, Evidence, Lesson, Reference, SeenScores
from gzsl_bench.api.references import fully_trained
from gzsl_bench.api.training import Size, TrainingSet
from gzsl_bench.citations import Citation
from gzsl_bench.data.arrays import BLOCK_ROWS
from gzsl_bench.data.checks import Floats, Ints, Mask
from gzsl_bench.errors import Declined

SearchSpace = Mapping[str, Sequence[Any]]
_QUANTILES = 16

# Types for settings: a pinned value is checked against its setting's annotation.
Positive = Annotated[float, Gt(0)]
NonNegative = Annotated[float, Ge(0)]
Share = Annotated[float, Interval(ge=0, le=1)]
Count = Annotated[int, Ge(1)]


def listed(space: Mapping[str, Any]) -> SearchSpace:
    """Each setting's values as plain Python. A scipy distribution gives evenly spaced quantiles."""

    def values(given: Any) -> Sequence[Any]:
        if not hasattr(given, "ppf"):
            return given.tolist() if isinstance(given, np.ndarray) else given
        quantiles = np.unique(given.ppf((np.arange(_QUANTILES) + 0.5) / _QUANTILES))
        return (quantiles.astype(int) if hasattr(given, "pmf") else quantiles).tolist()

    return {name: values(given) for name, given in space.items()}


class Method:
    """Settings are the constructor's keyword arguments, each with a default."""

    name: ClassVar[str]
    display_name: ClassVar[str] = ""
    """As a paper's table would print it. By default, `name`."""
    citation: ClassVar[Citation | str] = ""
    checked: ClassVar[str] = ""
    """How this implementation was checked against the published method."""
    version: ClassVar[int] = 1
    """Raise it when the method's results change."""
    search: ClassVar[SearchSpace] = {}
    """The values to try on validation, for each tuned setting. The last one varies fastest."""
    presets: ClassVar[Mapping[str, SearchSpace]] = {}
    """Named replacements for `search`, chosen with `--set ROLE.preset=NAME`."""
    transductive: ClassVar[bool] = False
    """A row's result depends on the other rows of its batch, which then comes in one piece."""
    uses_device: ClassVar[bool] = False
    """The method runs on `TrainingSet.device`."""
    needs_shared_space: ClassVar[bool] = False
    """It compares rows with class vectors directly, and is declined where that means nothing."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.search = listed(cls.search)
        cls.presets = {name: listed(space) for name, space in cls.presets.items()}

    def adapt(self, size: Size) -> Mapping[str, Any]:
        """Settings to fix for data of this size. They are recorded, not tuned, and pins win."""
        return {}

    def memory(self, size: Size) -> int:
        """About how many bytes a fit needs. A run that lacks them is refused before it starts."""
        return 2 * size.feature_bytes


class Scorer(Method, ABC):
    """Tells how well a row fits the seen classes."""

    uses_semantics: ClassVar[bool] = False
    names_classes: ClassVar[bool] = True
    """False for a detector that gives novelty alone."""

    @abstractmethod
    def fit(self, train: TrainingSet) -> Self: ...

    @abstractmethod
    def score(self, features: Floats) -> SeenScores: ...

    def reference(self, train: TrainingSet) -> Reference:
        """Called after `fit`. By default, refits on two thirds of the rows to score the rest.

        One more fit, on eight ninths, tells how far to move their novelty (`fully_trained`).
        """

        def refitted(rest: TrainingSet, held: Mask) -> tuple[SeenScores, Ints]:
            model, rows = copy(self).fit(rest), np.flatnonzero(held)
            blocks = np.array_split(rows, -(-len(rows) // BLOCK_ROWS))
            return SeenScores.concatenate([model.score(train.features[b]) for b in blocks]), rows

        if not (folds := list(starmap(refitted, train.cross_fit(3)))):
            raise Declined("no row can be held out, since each class is one row or one group")
        thirds, members = zip(*folds, strict=True)
        scores, rows = SeenScores.concatenate(thirds), np.concatenate(members)
        for ninth, held in starmap(refitted, islice(train.cross_fit(9), 1)):
            _, here, there = np.intersect1d(rows, held, return_indices=True)
            novelty = fully_trained(scores.novelty, scores.novelty[here], ninth.novelty[there])
            scores = replace(scores, novelty=novelty)
        return Reference(scores, train.labels[rows])


class Embedder(Method, ABC):
    """Scores rows against class vectors, including those of classes that it has no rows of."""

    uses_unseen_semantics: ClassVar[bool] = False

    @abstractmethod
    def fit(self, train: TrainingSet) -> Self: ...

    @abstractmethod
    def score(self, features: Floats, semantics: Floats) -> Floats:
        """Rows × classes. `semantics` holds the training classes, then the unseen ones."""


class GenerativeEmbedder(Embedder):
    """An embedder that can also make rows for the unseen classes."""

    uses_unseen_semantics = True

    @abstractmethod
    def synthesize(self) -> tuple[Floats, Ints]:
        """Rows for every unseen class, in the features' own units, and their labels."""


@dataclass(frozen=True, eq=False)
class ScoreTable:
    """Scores for the dataset's `rows`, with a column for each of the dataset's classes."""

    source: str
    rows: Ints
    scores: Floats


class OutsideEmbedder(Method, ABC):
    """Scores computed elsewhere. The harness joins them to its batches, and never ranks them."""

    @abstractmethod
    def table(self, stage: Literal["validation", "test"]) -> ScoreTable | None: ...


class Segmenter(Method, ABC):
    """Sends each row to a domain, and chooses among its candidate labels."""

    default_scorer: ClassVar[str | None] = None
    """None for a segmenter that uses no scorer."""
    default_embedder: ClassVar[str] = "eszsl"
    needs_embedder: ClassVar[bool] = False
    needs_scores: ClassVar[bool] = False
    """It reads `evidence.scores`, and so needs an embedder too."""
    needs_features: ClassVar[bool] = False
    """It reads `evidence.features`."""
    seen_candidate: ClassVar[Candidate] = Candidate.SCORER_TOP
    """The label that a row gets if it is accepted as seen."""

    @classmethod
    def propose(cls, validation: Sequence[Evidence]) -> SearchSpace:
        """The values to try, for a search that depends on the evidence's scale.

        It may leave out keys of `search` that have no effect, but adds none.
        """
        return cls.search

    def learn(self, lessons: Sequence[Lesson]) -> object:
        """Optional: fit on validation rows, before `segment`.

        While its settings are chosen, it is judged only on rows that it did not learn from.
        """
        return self

    @abstractmethod
    def segment(self, evidence: Evidence) -> Decision: ...
