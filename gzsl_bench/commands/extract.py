"""Makes a stored dataset of images or texts."""

from pathlib import Path
from typing import Unpack

from gzsl_bench.api import Dataset
from gzsl_bench.commands.datasets import PathLike
from gzsl_bench.commands.session import Options, Session
from gzsl_bench.data.stored import store
from gzsl_bench.errors import UsageError
from gzsl_bench.extraction.features import Extractor
from gzsl_bench.files import require_unused
from gzsl_bench.fitting.context import Context
from gzsl_bench.importing.classes import read_classes
from gzsl_bench.importing.items import Items, list_items
from gzsl_bench.importing.partition import Unseen, partition

IMAGE_MODEL = "microsoft/resnet-50"
TEXT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"


def extract_dataset(
    folder: PathLike,
    source: PathLike,
    *,
    test: PathLike | None = None,
    model: str | None = None,
    semantics: PathLike | None = None,
    text_model: str | None = None,
    text_column: str | None = None,
    label_column: str | None = None,
    unseen: Unseen = None,
    seed: int = 0,
    **options: Unpack[Options],
) -> Dataset:
    """Encode a folder of images by class, or a table of texts, into the new `folder`.

    Without a table of numbers as `semantics`, the classes' descriptions or names are encoded.
    """
    target = Path(folder).expanduser()
    require_unused(target)
    items = list_items(Path(source).expanduser(), text_column, label_column)
    if test is not None:
        items = _with_test(items, list_items(Path(test).expanduser(), text_column, label_column))
    table = None if semantics is None else Path(semantics).expanduser()
    classes = read_classes(items.labels, table, numeric=False)
    trainval, test_rows = partition(classes, unseen, items.splits, seed)
    model = model or (IMAGE_MODEL if items.are_images else TEXT_MODEL)
    text_model = text_model or (TEXT_MODEL if items.are_images else model)

    with Session(**options) as session:
        extractor = Extractor(Context(session.cache, seed, session.device, session.progress))
        vectors, semantics_name = classes.vectors, table.stem if table else "names"
        if vectors is None:
            words = classes.descriptions or [name.replace("_", " ") for name in classes.names]
            vectors = extractor.texts(text_model, words)
            semantics_name += f" by {Path(text_model).name}"
        encode = extractor.images if items.are_images else extractor.texts
        features = encode(model, items.inputs)
    return store(
        target,
        (len(features), features.shape[1]),
        [features],
        labels=classes.labels,
        class_names=classes.names,
        semantics=vectors,
        trainval_rows=trainval,
        test_rows=test_rows,
        features_name=Path(model).name,
        semantics_name=semantics_name,
    )


def _with_test(train: Items, test: Items) -> Items:
    if train.are_images != test.are_images:
        raise UsageError("the source and --test must both be folders, or both tables")
    splits = ["train"] * len(train.inputs) + ["test"] * len(test.inputs)
    return Items(train.inputs + test.inputs, train.labels + test.labels, splits, train.are_images)
