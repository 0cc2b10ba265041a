"""A stage: one scorer or embedder on one split, with the cache in front of it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

from gzsl_bench.api import GenerativeEmbedder, TrainingSet
from gzsl_bench.data.arrays import gathered, row_blocks
from gzsl_bench.data.batch import Batch
from gzsl_bench.data.splits import Split
from gzsl_bench.digests import derive_seed, digest
from gzsl_bench.fitting import guards
from gzsl_bench.fitting.context import Arrays, Context
from gzsl_bench.fitting.methods import FittedMethod, visible_semantics
from gzsl_bench.fitting.pipeline import Part, Settings
from gzsl_bench.fitting.provenance import method_digest
from gzsl_bench.fitting.sizing import require_gpu_memory
from gzsl_bench.fitting.tracking.inputs import Journal
from gzsl_bench.fitting.tracking.states import Stored


@dataclass(frozen=True)
class Synthesis:
    """The generative embedder whose rows join another embedder's training set."""

    stage: Stage
    settings: Settings

    @property
    def key(self) -> str:
        return self.stage.key(self.settings, None)

    def rows(self) -> Stored:
        return self.stage.outputs(self.settings, None)


class Stage:
    """Only outputs are cached, so nothing is ever unpickled.

    They are its answers for a batch. With None for the batch, they are its synthetic rows.
    """

    def __init__(
        self, part: Part[Any], split: Split, context: Context, synthesis: Synthesis | None = None
    ) -> None:
        self.part, self.split, self.context, self.synthesis = part, split, context, synthesis
        self.seed = derive_seed(split.seed, part.method.name, split.name)
        self.device = context.device if part.method.uses_device else "cpu"
        self._last: dict[str, Stored] = {}

    def fitted(self, settings: Settings) -> FittedMethod:
        """The fitted method itself, which is never cached."""
        with self._training_set([settings], lambda share: self._report(share, 1)) as (train, _):
            return FittedMethod.fit(self.part, settings, train, self.split.n_seen)

    def key(self, settings: Settings, batch: Batch | None) -> str:
        if batch is None:
            return digest(self._fit_key, "synthetic rows", settings)
        vectors = None if self.part.role == "scorer" else batch.semantics
        return digest(self._fit_key, batch.digest, vectors, settings)

    def outputs(self, settings: Settings, batch: Batch | None) -> Stored:
        """The last ones are kept, since a search varies one role at a time."""
        if (key := self.key(settings, batch)) not in self._last:
            self._last = {key: self.context.cache.load(key) or self._fit_all([settings], batch)}
        self.context.depend_on(self.part.role, self._last[key].inputs)
        return self._last[key]

    def prepare(self, candidates: Sequence[Settings]) -> None:
        """Fit the candidates that are not cached, together, so that they can share work."""
        cache, batch = self.context.cache, self.split.batch
        if missing := [c for c in candidates if cache.load(self.key(c, batch)) is None]:
            self._fit_all(missing, batch)

    @cached_property
    def _fit_key(self) -> str:
        if self.synthesis is None:
            given: list[Any] = list(visible_semantics(self.part.method, self.split).values())
        else:
            given = [self.split.semantics, self.synthesis.key]
        code = method_digest(self.part.method)
        return digest(code, self.split.train_digest, *given, self.seed, self.device)

    def _report(self, done: float, total: int) -> None:
        self.context.progress(f"{self.part.method.name}, {self.split.name}", done, total)

    def _fit_all(self, candidates: Sequence[Settings], batch: Batch | None) -> Stored:
        """Returns the last candidate's outputs."""
        cache, split, done = self.context.cache, self.split, 0

        def compute(folder: Path) -> Arrays:
            start = perf_counter()
            method = FittedMethod.fit(self.part, candidates[done], train, split.n_seen)
            if batch is None:
                outputs = method.synthetic_rows(train.features.shape[1], len(split.classes))
            else:
                outputs = method.outputs(batch, folder)
            return {**outputs, "seconds": np.array(perf_counter() - start)}

        def report(share: float) -> None:
            self._report(done + share, len(candidates))

        with self._training_set(candidates, report) as (train, journal):
            while done < len(candidates):
                train.progress(0)
                key = self.key(candidates[done], batch)
                # Another process may have stored it while this one waited for the workspace.
                last = cache.load(key) or cache.store(key, compute, journal.inputs)
                done += 1
        return last

    @contextmanager
    def _training_set(
        self, candidates: Sequence[Settings], progress: Callable[[float], None]
    ) -> Iterator[tuple[TrainingSet, Journal]]:
        require_gpu_memory(self.part, self.split.dataset, self.device)
        # A generator's checkpoints serve both its own scores and its synthetic rows.
        keep = issubclass(self.part.method, GenerativeEmbedder)
        with self.context.cache.workspace(self._fit_key, keep) as workspace:
            inherited = self.synthesis.rows().inputs if self.synthesis else {}
            journal = Journal(self.part.method, workspace, inherited)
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
            with journal.watching(candidates):
                yield train, journal

    def _training_arrays(self, workspace: Path) -> dict[str, Any]:
        split, features = self.split, self.split.dataset.features
        blocks = row_blocks(features, split.train_rows)
        labels, groups = split.train_labels, split.train_groups
        vectors: dict[str, Any] = visible_semantics(self.part.method, split)
        if self.synthesis is not None:
            made = self.synthesis.rows()
            blocks = chain(blocks, [made["features"]])
            labels = np.append(labels, made["labels"])
            groups = np.append(groups, np.arange(len(groups), len(labels)))
            # With rows of their own, the unseen classes are training classes too.
            vectors = {"semantics": split.batch.vectors()}
            vectors["unseen_semantics"] = vectors["semantics"][:0]
        rows = gathered((len(labels), features.shape[1]), blocks, workspace)
        return {"features": rows, "labels": labels, "groups": groups, **vectors}
