"""A pipeline on one split."""

from collections.abc import Mapping

from gzsl_bench.api import OutsideEmbedder
from gzsl_bench.data.splits import Split
from gzsl_bench.digests import derive_seed
from gzsl_bench.fitting.context import Context
from gzsl_bench.fitting.outside import OutsideStage
from gzsl_bench.fitting.pipeline import Pipeline, Role, Settings
from gzsl_bench.fitting.recognition import Batch, assemble
from gzsl_bench.fitting.stages import EmbedderStage, ScorerStage, Stage, SynthesisStage

Choice = Mapping[Role, Settings]
"""Settings for each role."""


class Trial:
    """The fitted stages of a pipeline on one split, given the augmenter's settings."""

    def __init__(
        self, pipeline: Pipeline, split: Split, context: Context, augment: Settings | None
    ) -> None:
        self.split = split
        self.seconds: dict[str, float] = {}
        """What the last batch's stages took when they were computed."""
        self.seed = derive_seed(context.seed, pipeline.segmenter.method.name, split.name)
        self.stages: dict[Role, Stage | OutsideStage] = {}
        self._synthesis = synthesis = None
        if pipeline.augment and augment is not None:
            self._synthesis = synthesis = SynthesisStage(pipeline.augment, split, context), augment
        if pipeline.embedder and issubclass(pipeline.embedder.method, OutsideEmbedder):
            self.stages["embedder"] = OutsideStage(pipeline.embedder, split)
        elif pipeline.embedder:
            self.stages["embedder"] = EmbedderStage(pipeline.embedder, split, context, synthesis)
        if pipeline.scorer:
            self.stages["scorer"] = ScorerStage(pipeline.scorer, split, context)

    def batch(self, choice: Choice) -> Batch:
        outputs = {role: stage.outputs(choice[role]) for role, stage in self.stages.items()}
        self.seconds = {role: float(arrays["seconds"]) for role, arrays in outputs.items()}
        if self._synthesis is not None:
            stage, settings = self._synthesis
            self.seconds["augment"] = float(stage.outputs(settings)["seconds"])
        scored = ScorerStage.unpack(outputs["scorer"]) if "scorer" in outputs else None
        scores = outputs["embedder"]["scores"] if "embedder" in outputs else None
        return assemble(self.split.n_seen, self.split.batch_labels, scored, scores, self.seed)
