"""The fitted pipeline: the one path from rows to an outcome."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from gzsl_bench.api import Lesson, Outcome, Segmenter
from gzsl_bench.data.batch import Batch
from gzsl_bench.data.splits import Split
from gzsl_bench.digests import derive_seed
from gzsl_bench.fitting.assessment import Assessment, assess, taught
from gzsl_bench.fitting.context import Arrays, Context
from gzsl_bench.fitting.methods import FittedMethod
from gzsl_bench.fitting.outside import OutsideStage
from gzsl_bench.fitting.pipeline import Choice, Pipeline, Role, Settings
from gzsl_bench.fitting.stages import Stage, Synthesis


@dataclass(frozen=True, eq=False)
class FittedPipeline:
    pipeline: Pipeline
    choice: Choice
    answers: Mapping[Role, Callable[[Batch], Arrays]]
    """For the scorer and the embedder: a fitted method, or its stage with the cache in front."""
    n_seen: int
    seed: int
    lessons: Sequence[Lesson] = ()
    """Validation evidence, for a segmenter that learns."""

    @cached_property
    def segmenter(self) -> Segmenter:
        return taught(self.pipeline.segmenter, self.choice["segmenter"], self.lessons)

    def assess(self, batch: Batch) -> Assessment:
        outputs = {role: answer(batch) for role, answer in self.answers.items()}
        return assess(batch, outputs, self.pipeline.segmenter, self.n_seen, self.seed)

    def recognise(self, batch: Batch) -> Outcome:
        return self.assess(batch).decided_by(self.segmenter)


def segmenter_seed(pipeline: Pipeline, seed: int, split: str) -> int:
    return derive_seed(seed, pipeline.segmenter.method.name, split)


class Fitter:
    """A pipeline's stages on one split. It makes a fitted pipeline of any choice of settings."""

    def __init__(
        self, pipeline: Pipeline, split: Split, context: Context, augment: Settings | None = None
    ) -> None:
        self.pipeline, self.split = pipeline, split
        self.seed = segmenter_seed(pipeline, split.seed, split.name)
        self.stages: dict[Role, Stage | OutsideStage] = {}
        self._synthesis = None
        if pipeline.augment and augment is not None:
            self._synthesis = Synthesis(Stage(pipeline.augment, split, context), augment)
        if pipeline.embedder and pipeline.outside:
            self.stages["embedder"] = OutsideStage(pipeline.embedder, split)
        elif pipeline.embedder:
            self.stages["embedder"] = Stage(pipeline.embedder, split, context, self._synthesis)
        if pipeline.scorer:
            self.stages["scorer"] = Stage(pipeline.scorer, split, context)

    def cached(self, choice: Choice, lessons: Sequence[Lesson] = ()) -> FittedPipeline:
        """It fits nothing until it meets a batch whose answers are not in the cache."""
        answers = {role: partial(s.outputs, choice[role]) for role, s in self.stages.items()}
        return FittedPipeline(self.pipeline, choice, answers, self.split.n_seen, self.seed, lessons)

    def methods(self, choice: Choice) -> dict[Role, FittedMethod]:
        stages = {role: stage for role, stage in self.stages.items() if isinstance(stage, Stage)}
        return {role: stage.fitted(choice[role]) for role, stage in stages.items()}

    def seconds(self, choice: Choice) -> dict[Role, float]:
        """What each stage took on the split's batch, when it was computed."""
        outputs = {r: s.outputs(choice[r], self.split.batch) for r, s in self.stages.items()}
        if self._synthesis is not None:
            outputs["augment"] = self._synthesis.rows()
        return {role: float(arrays["seconds"]) for role, arrays in outputs.items()}
