"""A tuned pipeline as a scikit-learn estimator."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from gzsl_bench.api import Floats, Method, Task
from gzsl_bench.commands.datasets import PathLike
from gzsl_bench.data import checks
from gzsl_bench.data.copies import source_groups
from gzsl_bench.errors import DataError, UsageError
from gzsl_bench.extraction.encoder import Encoder
from gzsl_bench.fitting.context import checked_device
from gzsl_bench.plan import plan_one
from gzsl_bench.registry import Registry
from gzsl_bench.shipping.descriptions import class_table, class_vectors
from gzsl_bench.shipping.folder import load_model, save_model
from gzsl_bench.shipping.items import raw_items
from gzsl_bench.shipping.model import Model, Recognition, default_novel_label, top_labels
from gzsl_bench.shipping.training_data import TrainingData

_Method = str | type[Method] | None
_Plugins = PathLike | type[Method] | Sequence[PathLike | type[Method]]


class _InvalidData(DataError, ValueError):
    """scikit-learn's tools expect a ValueError."""


class ZeroShotClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Tunes a pipeline on validation splits of the training rows, then refits it on all of them.

    Fitted with semantics, it also names classes that it has no rows of. Fitted without, it
    recognises the open set: a row of no training class gets `novel_label`.

    Args:
        scorer, segmenter, embedder, augment: names or classes, as for `run`. By default, `gp`.
        settings: values to pin instead of tuning, such as `{"embedder.ridge": 0.1}`.
        encoder: a Hugging Face model's name or folder. With it, `X` may be texts or images (files
            or PIL images), and classes may be described in words.
        prompts: templates for those words, such as "a photo of a {}.". Several are averaged.
        shared_space: whether rows and class vectors can be compared directly. By default the
            encoder knows, or else equal widths decide.
        false_rejects: reject rows that fit no class, at the cost of this share of those that do.
            With 0, no row is ever rejected.
        novel_label: for rejected rows; by default -1 among numbers and "novel" among names.
        seed, device: as for `run`.
        plugins: Python files whose methods may be named.

    Attributes:
        classes_: the seen labels, the unseen ones, and last `novel_label` if it can be predicted.
        pipeline_, settings_: the methods, and the settings that validation chose.
        validation_: their validation metrics; empty if the classes were too few to tune on.

    Example:
        model = ZeroShotClassifier(encoder="sentence-transformers/all-MiniLM-L6-v2")
        model.fit(texts, labels, {"refund": "asks for money back", "lost": "has lost a card"})
        model.predict(["where is my card?"])
    """

    def __init__(
        self,
        *,
        scorer: _Method = None,
        segmenter: _Method = None,
        embedder: _Method = None,
        augment: _Method = None,
        settings: Mapping[str, object] | None = None,
        encoder: PathLike | None = None,
        prompts: str | Sequence[str] = (),
        shared_space: bool | None = None,
        false_rejects: float | None = None,
        novel_label: object = None,
        seed: int = 0,
        device: str = "auto",
        plugins: _Plugins = (),
    ) -> None:
        self.scorer, self.segmenter, self.embedder = scorer, segmenter, embedder
        self.augment, self.settings, self.shared_space = augment, settings, shared_space
        self.encoder, self.prompts = encoder, prompts
        self.false_rejects, self.novel_label = false_rejects, novel_label
        self.seed, self.device, self.plugins = seed, device, plugins

    def fit(
        self, X: ArrayLike, y: ArrayLike, semantics: Any = None, groups: ArrayLike | None = None
    ) -> Self:
        """Tune and fit.

        Args:
            X, y: rows of features, texts or images; and their labels.
            semantics: a vector or a description for every seen and unseen class. It is a mapping
                or a data frame by label, a matrix whose rows are the labels 0, 1, …, or a list of
                class names.
            groups: each row's source, such as its subject. Validation never parts a group.
        """
        task: Task = "open-set" if semantics is None else "gzsl"
        methods = self.scorer, self.segmenter, self.embedder, self.augment
        pipeline = plan_one(_discover(self.plugins)[0], task, *methods, self.settings)
        device, encoder, raw = checked_device(self.device), None, raw_items(X)
        if self.encoder is not None:
            kind = raw.kind if raw else "texts"
            encoder = Encoder(str(self.encoder), kind=kind, prompts=self.prompts).pinned()
        features, names = validate_data(self, self._encoded(X, encoder), y, dtype=np.float32)
        check_classification_targets(names)
        seen, labels = np.unique(names, return_inverse=True)
        try:
            classes, vectors, words = self._classes(seen.tolist(), semantics, encoder)
            named = None if groups is None else checks.groups(groups, len(labels))
            shared_space = self.shared_space
            if encoder and not any(words):
                encoder = replace(encoder, text_model=None, text_revision=None)
            elif encoder and raw and shared_space is None:
                shared_space = encoder.shared_space
            data = TrainingData.of(
                # A copy, since the model keeps it.
                np.array(features, order="C"),
                labels,
                source_groups(features, labels, named),
                vectors,
                shared_space=shared_space,
                encoder=asdict(encoder) if encoder else None,
                feature_names=list(getattr(self, "feature_names_in_", ())) or None,
            )
            novel = default_novel_label(classes) if self.novel_label is None else self.novel_label
            model = Model(
                pipeline=pipeline,
                data=data,
                classes=classes,
                descriptions=words or [None] * len(classes),
                novel_label=novel,
                false_rejects=self.false_rejects,
                seed=self.seed,
                device=device,
            )
            return self._holding(model.tuned())
        except DataError as error:
            raise _InvalidData(error) from error

    def _classes(
        self, seen: list[Any], semantics: Any, encoder: Encoder | None
    ) -> tuple[list[Any], Floats | None, list[str | None]]:
        if semantics is None:
            return seen, None, []
        table = class_table(semantics, seen)
        if missing := [label for label in seen if label not in table]:
            raise DataError(f"no semantics for class {missing[0]!r}")
        classes = list(dict.fromkeys([*seen, *table]))
        return classes, *class_vectors([table[label] for label in classes], encoder, self.device)

    def _holding(self, model: Model) -> Self:
        self.model_, self.classes_, self.pipeline_ = model, model.labels, model.pipeline
        self.settings_, self.validation_ = model.choice, model.validation
        return self

    def _encoded(self, X: Any, encoder: Encoder | None) -> Any:
        if (raw := raw_items(X)) is None:
            return X
        if encoder is None:
            raise _InvalidData(f"X holds {raw.kind} (strings or files), which need an `encoder`")
        return encoder.rows(raw.items, device=self.device)

    def _features(self, X: ArrayLike) -> Floats:
        check_is_fitted(self, "model_")
        encoded = self._encoded(X, self.model_.encoder)
        return validate_data(self, encoded, dtype=np.float32, reset=False)

    def recognise(self, X: ArrayLike) -> Recognition:
        """Each row's label, domain and novelty. Give a transductive pipeline all rows at once."""
        features = self._features(X)
        return self.model_.recognise(features)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Each row's label."""
        return self.recognise(X).label

    def predict_log_proba(self, X: ArrayLike) -> Floats:
        features = self._features(X)
        return self.model_.recognise_with_probabilities(features)[1]

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Rows × `classes_`, calibrated on validation. The largest is that of `predict`'s label."""
        return np.exp(self.predict_log_proba(X))

    def decision_function(self, X: ArrayLike) -> Floats:
        """The probabilities' logarithms; with two `classes_`, the log-odds of the second."""
        logs = self.predict_log_proba(X)
        return logs[:, 1] - logs[:, 0] if logs.shape[1] == 2 else logs

    def top_k(self, X: ArrayLike, k: int = 5) -> tuple[NDArray[Any], Floats]:
        """Each row's `k` likeliest labels, best first, and their probabilities."""
        return top_labels(self.predict_log_proba(X), self.classes_, k)

    def add_classes(self, semantics: Any) -> Self:
        """Add unseen classes: a mapping from labels to descriptions or vectors, or a list of names.

        A method that reads unseen classes' vectors in training is refitted; others are not.
        """
        check_is_fitted(self, "model_")
        labelled = isinstance(semantics, Mapping | str) or hasattr(semantics, "iloc")
        if not labelled and not all(isinstance(name, str) for name in semantics):
            raise UsageError("give each new vector's label: add_classes({label: vector})")
        return self._holding(self.model_.with_classes(class_table(semantics)))

    def save(self, folder: PathLike) -> None:
        """Write the model as JSON and plain arrays. They include its training features."""
        check_is_fitted(self, "model_")
        save_model(self.model_, Path(folder).expanduser())

    @classmethod
    def load(cls, folder: PathLike, *, plugins: _Plugins = (), device: str = "auto") -> Self:
        """Open a saved model. No code in the folder is run.

        Args:
            plugins: the files or classes of any of its methods that are not installed.
        """
        registry, classes = _discover(plugins)
        model = load_model(Path(folder).expanduser(), registry, classes, checked_device(device))
        pipeline, encoder = model.pipeline, model.encoder
        methods: dict[str, Any] = {
            part.role: part.method if part.method in classes else part.method.name
            for part in pipeline.parts
        }
        pins = {f"{r}.{name}": v for r, pins in pipeline.pinned.items() for name, v in pins.items()}
        loaded = cls(
            **methods,
            settings=pins or None,
            encoder=encoder.model if encoder else None,
            prompts=encoder.prompts if encoder else (),
            shared_space=model.data.shared_space,
            false_rejects=model.false_rejects,
            novel_label=model.novel_label,
            seed=model.seed,
            device=device,
            plugins=plugins,
        )
        loaded.n_features_in_ = model.data.features.shape[1]
        if model.data.feature_names is not None:
            loaded.feature_names_in_ = np.array(model.data.feature_names, object)
        return loaded._holding(model)


def _discover(plugins: _Plugins) -> tuple[Registry, list[type[Method]]]:
    given = [plugins] if isinstance(plugins, str | Path | type) else plugins
    files = [plugin for plugin in given if not isinstance(plugin, type)]
    return Registry.discover(files), [plugin for plugin in given if isinstance(plugin, type)]
