"""A tuned pipeline as a scikit-learn estimator."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from gzsl_bench.api import Dataset, Domain, Floats, Task
from gzsl_bench.commands.session import Session
from gzsl_bench.data.splits import Split, validation_splits
from gzsl_bench.errors import DataError, UsageError
from gzsl_bench.fitting import guards
from gzsl_bench.fitting.calls import batch_blocks, embedder_outputs, scorer_outputs
from gzsl_bench.fitting.recognition import assemble
from gzsl_bench.fitting.sizing import prepared
from gzsl_bench.fitting.stages import Stage
from gzsl_bench.fitting.trial import Trial
from gzsl_bench.plan import OWN_METHOD, plan
from gzsl_bench.protocol.evaluation import Splits, evaluate
from gzsl_bench.registry import Registry

_DOMAINS = np.array([domain.name.lower() for domain in Domain])
_NONE = np.empty(0, np.int64)


@dataclass(frozen=True)
class Recognition:
    label: NDArray[Any]
    domain: NDArray[np.str_]
    """Each is "seen", "unseen" or "uncertain"."""
    novelty: Floats


class _TrainingOnly(Dataset):
    def _check_test(self, n_rows: int) -> None:
        """The rows to label come later."""


class ZeroShotClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Tunes a pipeline on validation splits of the training rows, then refits it on all of them.

    By default it is `gp`. Fitted without semantics, it recognises the open set: a row of no
    training class gets `novel_label`, by default -1 among numbers and "novel" among names.
    """

    def __init__(
        self,
        *,
        scorer: str | None = None,
        segmenter: str | None = None,
        embedder: str | None = None,
        augment: str | None = None,
        settings: Mapping[str, object] | None = None,
        novel_label: object = None,
        seed: int = 0,
        device: str = "auto",
        plugins: tuple[str, ...] = (),
    ) -> None:
        self.scorer, self.segmenter, self.embedder = scorer, segmenter, embedder
        self.augment, self.settings, self.novel_label = augment, settings, novel_label
        self.seed, self.device, self.plugins = seed, device, plugins

    def fit(self, X: ArrayLike, y: ArrayLike, semantics: Any = None) -> Self:
        """`semantics` has a vector for every seen and unseen class, by its label.

        It is a mapping, a data frame indexed by label, or a matrix whose rows are labels 0, 1, ….
        """
        features, names = validate_data(self, X, y, dtype=np.float32)
        seen, labels = np.unique(names, return_inverse=True)
        self.classes_, vectors = self._classes(seen, semantics)
        task: Task = "open-set" if vectors is None else "gzsl"
        rows = np.arange(len(labels))
        data = _TrainingOnly(
            name="the training set",
            features=features,
            labels=labels,
            semantics=vectors,
            trainval_rows=rows,
            test_rows=_NONE,
        )
        final = Split("test", data, rows, _NONE, np.arange(len(self.classes_)), len(seen))
        scorer, embedder = self.scorer, self.embedder
        if task == "gzsl":
            embedder = embedder or OWN_METHOD
        elif not (scorer or self.segmenter):
            scorer = OWN_METHOD
        registry = Registry.discover(self.plugins)
        pipeline, *others = plan(
            registry, task, scorer, self.segmenter, embedder, self.augment, self.settings
        )
        if others or pipeline.outside:
            raise UsageError("an estimator takes one pipeline, trained here")

        with Session(cache=False, device=self.device, registry=registry) as session:
            pipeline, context = prepared(pipeline, data), session.bench(data).context(self.seed)
            splits = Splits(validation_splits(data, self.seed), final)
            tuned = evaluate(pipeline, splits, context, validation_only=True)
            trial = Trial(pipeline, final, context, tuned.settings.get("augment"))
            self.models_: dict[str, Any] = {}
            for role, stage in trial.stages.items():
                assert isinstance(stage, Stage)
                with stage.fitted(tuned.settings[role]) as (model, train), guards.blame(stage.part):
                    self.models_[role] = model
                    if role == "scorer":
                        self.reference_ = model.reference(train)
        self.pipeline_, self.settings_, self.validation_ = (
            pipeline,
            tuned.settings,
            tuned.validation,
        )
        self.semantics_, self.n_seen_, self.segmenter_seed_ = vectors, len(seen), trial.seed
        return self

    def _classes(self, seen: NDArray[Any], semantics: Any) -> tuple[NDArray[Any], Floats | None]:
        """Every label that can be predicted, the seen ones first, and their vectors."""
        if semantics is None:
            novel: object = -1 if seen.dtype.kind in "biuf" else "novel"
            novel = novel if self.novel_label is None else self.novel_label
            if novel in seen.tolist():
                raise UsageError(f"{novel!r} is a training label; choose another novel_label")
            return _labels([*seen.tolist(), novel]), None
        if hasattr(semantics, "iloc"):
            if len(twice := semantics.index[semantics.index.duplicated()]):
                raise DataError(f"duplicate class name {twice[0]!r} in the semantics")
            semantics = dict(zip(semantics.index.tolist(), semantics.to_numpy(), strict=True))
        table = dict(semantics if isinstance(semantics, Mapping) else enumerate(semantics))
        if missing := [label for label in seen.tolist() if label not in table]:
            raise DataError(f"no semantics for class {missing[0]!r}")
        classes = list(dict.fromkeys([*seen.tolist(), *table]))
        if len(classes) == len(seen):
            raise DataError("the semantics describe no unseen class; add those, or give none")
        if len({np.shape(table[label]) for label in classes}) > 1:
            raise DataError("the class vectors differ in length")
        return _labels(classes), np.array([table[label] for label in classes], float)

    def recognise(self, X: ArrayLike) -> Recognition:
        """A transductive pipeline adapts to `X`, so give it all the rows at once."""
        check_is_fitted(self, "pipeline_")
        features = validate_data(self, X, dtype=np.float32, reset=False)
        rows, scored, scores = np.arange(len(features)), None, None
        if scorer := self.models_.get("scorer"):
            blocks = batch_blocks(type(scorer), features, rows)
            scored = scorer_outputs(scorer, blocks, self.n_seen_), self.reference_
        if (embedder := self.models_.get("embedder")) and self.semantics_ is not None:
            blocks = batch_blocks(type(embedder), features, rows)
            scores = np.concatenate(list(embedder_outputs(embedder, blocks, self.semantics_)))
        batch = assemble(self.n_seen_, _NONE, scored, scores, self.segmenter_seed_)
        outcome = batch.recognise(self.pipeline_.segmenter, self.settings_["segmenter"])
        labels = self.classes_[outcome.predicted]
        return Recognition(labels, _DOMAINS[outcome.domain], np.array(outcome.novelty))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        return self.recognise(X).label


def _labels(values: list[Any]) -> NDArray[Any]:
    """NumPy would turn numbers beside text into text."""
    mixed = len({isinstance(value, str) for value in values}) > 1 or None in values
    return np.array(values, object if mixed else None)
