"""Runs a scorer or embedder on a split, through the stage cache."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

from gzsl_bench.api import (
    Embedder,
    Floats,
    GenerativeEmbedder,
    Reference,
    Scorer,
    SeenScores,
    TrainingSet,
)
from gzsl_bench.api.sharing import share_through
from gzsl_bench.data.arrays import gathered, row_blocks, write_blocks
from gzsl_bench.data.splits import Split
from gzsl_bench.digests import derive_seed, digest
from gzsl_bench.fitting import guards
from gzsl_bench.fitting.calls import (
    batch_blocks,
    embedder_outputs,
    scorer_outputs,
    visible_semantics,
)
from gzsl_bench.fitting.context import Arrays, Context
from gzsl_bench.fitting.pipeline import Part, Settings
from gzsl_bench.fitting.provenance import method_digest


class Stage:
    """One method on one split. Only outputs are cached, so no model is ever unpickled."""

    output = "scores"

    def __init__(self, part: Part[Any], split: Split, context: Context) -> None:
        self.part, self.split, self.context = part, split, context
        self.seed = derive_seed(context.seed, part.method.name, split.name)
        self.device = context.device if part.method.uses_device else "cpu"
        self._last: dict[str, Arrays] = {}

    def _training_arrays(self, workspace: Path) -> dict[str, Any]:
        """The arrays of the method's `TrainingSet`."""
        everything, rows = self.split.dataset.features, self.split.train_rows
        features = gathered(
            (len(rows), everything.shape[1]), row_blocks(everything, rows), workspace
        )
        vectors = visible_semantics(self.part.method, self.split)
        return {
            "features": features,
            "labels": self.split.train_labels,
            "groups": self.split.train_groups,
            **vectors,
        }

    def _predict(self, model: Any, train: TrainingSet, folder: Path) -> Arrays:
        raise NotImplementedError

    def _training_digest(self) -> str:
        vectors = visible_semantics(self.part.method, self.split)
        return digest(self.split.train_digest, *vectors.values())

    def _batch_digest(self) -> str:
        return self.split.batch_digest

    @cached_property
    def _fit_key(self) -> str:
        code = method_digest(self.part.method)
        return digest(code, self._training_digest(), self.seed, self.device)

    @cached_property
    def _prediction_key(self) -> str:
        return digest(self._fit_key, self.output, self._batch_digest())

    def key(self, settings: Settings) -> str:
        return digest(self._prediction_key, settings)

    def outputs(self, settings: Settings) -> Arrays:
        """The last ones are kept, since a search varies one role at a time."""
        if (key := self.key(settings)) not in self._last:
            self._last = {key: self.context.cache.load(key) or self._fit_all([settings])}
        return self._last[key]

    def prepare(self, candidates: Sequence[Settings]) -> None:
        """Fit the candidates that are not cached, together, so that they can share work."""
        if missing := [c for c in candidates if self.context.cache.load(self.key(c)) is None]:
            self._fit_all(missing)

    @contextmanager
    def fitted(self, settings: Settings) -> Iterator[tuple[Any, TrainingSet]]:
        """The model itself, which is never cached, and what it was trained on."""
        with self._training_set(lambda share: None) as train:
            yield self._fit(settings, train), train

    @contextmanager
    def _training_set(self, progress: Callable[[float], None]) -> Iterator[TrainingSet]:
        # A generator's checkpoints serve both its own scores and its synthetic rows.
        keep = issubclass(self.part.method, GenerativeEmbedder)
        with self.context.cache.workspace(self._fit_key, keep) as workspace:
            arrays = self._training_arrays(workspace)
            train = TrainingSet(
                **{name: guards.read_only(array) for name, array in arrays.items()},
                shared_space=self.split.dataset.shares_space,
                seed=self.seed,
                device=self.device,
                workspace=workspace,
                scratch=workspace,
                progress=progress,
            )
            share_through(train, memo := self.context.retained.take(self._fit_key))
            yield train
            # Shared work may point to files, which go with the workspace.
            if self.split.name == "test" and not any(workspace.iterdir()):
                self.context.retained.keep(self._fit_key, memo, self.part.memory)

    def _fit(self, settings: Settings, train: TrainingSet) -> Any:
        with guards.blame(self.part):
            model = self.part.method(**settings)
            model.fit(train)
        return model

    def _fit_all(self, candidates: Sequence[Settings]) -> Arrays:
        """Returns the last candidate's outputs."""
        cache, done = self.context.cache, 0

        def report(share: float) -> None:
            activity = f"{self.part.method.name}, {self.split.name}"
            self.context.progress(activity, done + share, len(candidates))

        def compute(folder: Path) -> Arrays:
            start = perf_counter()
            model = self._fit(candidates[done], train)
            with guards.blame(self.part):
                outputs = self._predict(model, train, folder)
            return {**outputs, "seconds": np.array(perf_counter() - start)}

        with self._training_set(report) as train:
            while done < len(candidates):
                report(0)
                key = self.key(candidates[done])
                # Another process may have stored it while this one waited for the workspace.
                last = cache.load(key) or cache.store(key, compute)
                done += 1
        return last

    def _blocks(self) -> Iterator[Floats]:
        return batch_blocks(self.part.method, self.split.dataset.features, self.split.batch_rows)


class ScorerStage(Stage):
    def _predict(self, model: Scorer, train: TrainingSet, folder: Path) -> Arrays:
        n_seen = self.split.n_seen
        scores = scorer_outputs(model, self._blocks(), n_seen)
        reference = guards.reference(model.reference(train), scores, n_seen)
        return {
            **{f"batch-{name}": array for name, array in scores.arrays().items()},
            **{f"reference-{name}": array for name, array in reference.scores.arrays().items()},
            "labels": reference.labels,
        }

    @staticmethod
    def unpack(outputs: Arrays) -> tuple[SeenScores, Reference]:
        def scores(prefix: str) -> SeenScores:
            parts = {n.removeprefix(prefix): a for n, a in outputs.items() if n.startswith(prefix)}
            return SeenScores(**parts)

        return scores("batch-"), Reference(scores("reference-"), outputs["labels"])


class SynthesisStage(Stage):
    output = "synthetic rows"

    def _batch_digest(self) -> str:
        return ""

    def _predict(self, model: GenerativeEmbedder, train: TrainingSet, folder: Path) -> Arrays:
        features, labels = guards.synthetic_rows(
            model.synthesize(), train.features.shape[1], self.split.n_seen, len(self.split.classes)
        )
        return {"features": features, "labels": labels}


class EmbedderStage(Stage):
    """Its scores go to disk block by block, where any scorer's top class can be looked up."""

    def __init__(
        self,
        part: Part[Any],
        split: Split,
        context: Context,
        synthesis: tuple[SynthesisStage, Settings] | None = None,
    ) -> None:
        super().__init__(part, split, context)
        self._synthesis = synthesis

    def _training_digest(self) -> str:
        if self._synthesis is None:
            return super()._training_digest()
        stage, settings = self._synthesis
        return digest(self.split.train_digest, self.split.semantics, stage.key(settings))

    def _batch_digest(self) -> str:
        return digest(self.split.batch_digest, self.split.semantics)

    def _training_arrays(self, workspace: Path) -> dict[str, Any]:
        arrays = super()._training_arrays(workspace)
        if self._synthesis is not None:
            stage, settings = self._synthesis
            synthetic = stage.outputs(settings)
            arrays["labels"] = np.concatenate([arrays["labels"], synthetic["labels"]])
            arrays["groups"] = np.append(
                arrays["groups"], np.arange(len(arrays["groups"]), len(arrays["labels"]))
            )
            parts = arrays["features"], synthetic["features"]
            arrays["features"] = gathered(
                (len(arrays["labels"]), parts[0].shape[1]), parts, workspace
            )
            # With rows of their own, the unseen classes are training classes too.
            arrays["semantics"] = self.split.semantics
            arrays["unseen_semantics"] = arrays["semantics"][:0]
        return arrays

    def _predict(self, model: Embedder, train: TrainingSet, folder: Path) -> Arrays:
        vectors = self.split.semantics
        assert vectors is not None
        shape = (len(self.split.batch_rows), len(vectors))
        with (folder / "scores.npy").open("wb") as file:
            write_blocks(file, shape, embedder_outputs(model, self._blocks(), vectors))
        return {}
