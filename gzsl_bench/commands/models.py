"""Fits a model on a dataset, and labels a file with a saved one."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Unpack

import numpy as np

from gzsl_bench.api import Dataset, Floats, Task
from gzsl_bench.commands.datasets import PathLike
from gzsl_bench.commands.session import Options, Session
from gzsl_bench.data import checks
from gzsl_bench.errors import UsageError
from gzsl_bench.files import require_replaceable
from gzsl_bench.importing.classes import read_new_classes
from gzsl_bench.importing.unlabelled import read_unlabelled
from gzsl_bench.plan import Methods, plan_one
from gzsl_bench.shipping.folder import load_model, save_model
from gzsl_bench.shipping.model import Model, default_novel_label, top_labels
from gzsl_bench.shipping.training_data import TrainingData

_FEATURE_FILES = (".npy", ".npz", ".mat", ".h5", ".hdf5", ".safetensors")


def fit(
    dataset: PathLike | Dataset,
    model: PathLike,
    *,
    task: Task | None = None,
    scorer: Methods = None,
    segmenter: Methods = None,
    embedder: Methods = None,
    augment: Methods = None,
    settings: Mapping[str, object] | None = None,
    false_rejects: float | None = None,
    novel_label: str | None = None,
    seed: int = 0,
    features: str | None = None,
    semantics: str | None = None,
    **options: Unpack[Options],
) -> Model:
    """Tune one pipeline on a dataset's training rows, and save it in the folder `model`.

    Args:
        task: "gzsl" or "open-set". By default G-ZSL, if the dataset has class vectors.
        false_rejects: reject rows that fit no class, at the cost of this share of those that do.
        novel_label: the label of a rejected row.

    The other arguments are those of `run`.

    Example:
        gzsl_bench.fit("digit-pairs", "digits", false_rejects=0.05)
    """
    if task == "zsl":
        raise UsageError("a model also labels seen classes; its task is gzsl or open-set")
    require_replaceable(folder := Path(model).expanduser())
    with Session(**options) as session:
        given = session.load(dataset, features, semantics, needs_semantics=task == "gzsl")
        task = task or ("open-set" if given.semantics is None else "gzsl")
        pipeline = plan_one(session.registry, task, scorer, segmenter, embedder, augment, settings)
        numbers = given.seen_classes
        if task == "gzsl":
            numbers = np.append(numbers, given.unseen_classes)
        elif pipeline.embedder:
            raise UsageError("an open-set model takes no embedder; use --false-rejects instead")
        classes = [given.class_names[n] if given.class_names else n for n in numbers.tolist()]
        fitted = Model(
            pipeline=pipeline,
            data=TrainingData.from_dataset(given, numbers, with_semantics=task == "gzsl"),
            classes=classes,
            descriptions=[None] * len(classes),
            novel_label=default_novel_label(classes) if novel_label is None else novel_label,
            false_rejects=false_rejects,
            seed=seed,
            device=session.device,
        ).tuned(session.cache, session.progress)
    save_model(fitted, folder)
    return fitted


def predict(
    model: PathLike,
    source: PathLike,
    *,
    classes: PathLike | None = None,
    top: int = 1,
    text_column: str | None = None,
    id_column: str | None = None,
    ignore: str | None = None,
    keep: str | None = None,
    **options: Unpack[Options],
) -> Any:
    """Label the texts, images or features in `source` with the saved `model`.

    Returns a pandas data frame with each row's `id`, `label`, `probability`, `domain` and
    `novelty`.

    Args:
        source: a table or list of texts, a folder of images, or a file of features.
        classes: a table of further classes, for this call: names, with descriptions or vectors.
        top: how many labels to give, as `label_2`, `probability_2` and so on.
        text_column, id_column, ignore, keep: the columns' roles, as for `import_dataset`.

    Example:
        gzsl_bench.predict("intents", "questions.txt", top=3)
    """
    import pandas as pd

    with Session(**options) as session:
        loaded = load_model(Path(model).expanduser(), session.registry, device=session.device)
        if classes is not None:
            new = read_new_classes(classes)
            meanings = new.words() if new.vectors is None else new.vectors
            loaded = loaded.with_classes(dict(zip(new.names, meanings, strict=True)))
        kind = _kind_of(source, loaded)
        found = read_unlabelled(
            source,
            kind,
            dimensions=loaded.data.features.shape[1],
            names=loaded.data.feature_names,
            text_column=text_column,
            id_column=id_column,
            ignore=ignore,
            keep=keep,
        )
        rows = found.inputs
        if loaded.encoder and kind != "features":
            rows = loaded.encoder.rows(rows, session.device, progress=session.progress)
        columns = _columns(loaded, checks.finite_matrix(rows, str(source), np.float32), top)
    return pd.DataFrame({"id": found.ids} | columns)


def _kind_of(source: PathLike, model: Model) -> Literal["features", "texts", "images"]:
    if model.encoder is None or any(suffix in str(source).lower() for suffix in _FEATURE_FILES):
        return "features"
    return "images" if model.encoder.kind == "images" else "texts"


def _columns(model: Model, rows: Floats, top: int) -> dict[str, Any]:
    recognition, logs = model.recognise_with_probabilities(rows)
    labels, probabilities = top_labels(logs, model.labels, top)
    columns: dict[str, Any] = {}
    for rank in range(labels.shape[1]):
        suffix = f"_{rank + 1}" if rank else ""
        columns |= {
            f"label{suffix}": labels[:, rank],
            f"probability{suffix}": probabilities[:, rank],
        }
    return columns | {"domain": recognition.domain, "novelty": recognition.novelty}
