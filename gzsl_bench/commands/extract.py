"""Encodes images or texts, and makes a stored dataset of them."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, Unpack

from gzsl_bench.api import Dataset, Floats
from gzsl_bench.commands.datasets import PathLike
from gzsl_bench.commands.session import Options, Session
from gzsl_bench.data.stored import store
from gzsl_bench.errors import UsageError
from gzsl_bench.extraction.contents import groups_of_equal
from gzsl_bench.extraction.encoder import IMAGE_MODEL, TEXT_MODEL, Encoder, Running
from gzsl_bench.files import require_unused
from gzsl_bench.importing.classes import read_classes
from gzsl_bench.importing.items import list_items
from gzsl_bench.importing.partition import Unseen, partition
from gzsl_bench.progress import Progress, no_progress


def encode(
    items: Iterable[Any],
    model: PathLike | None = None,
    *,
    revision: str | None = None,
    device: str = "auto",
    precision: str = "auto",
    progress: Progress = no_progress,
) -> Floats:
    """A float32 row for each text, or for each image.

    Args:
        items: Texts as `str`, or images as `Path` objects or Pillow images.
        model: A name on the Hugging Face Hub, or a folder. By default MiniLM, or ResNet-50.
        revision: The model's commit, branch or tag.
        precision: `auto` is half precision where the hardware has it. Or `float32`, or `bfloat16`.

    Example:
        rows = gzsl_bench.encode(["Where is my card?", "I lost my phone."])
    """
    if isinstance(items, str | Path):
        raise UsageError("give a list of texts or images, not a single one")
    listed = list(items)
    are_texts = not listed or isinstance(listed[0], str)
    name = str(model or (TEXT_MODEL if are_texts else IMAGE_MODEL))
    encoder = Encoder(name, "texts" if are_texts else "images", revision)
    return encoder.rows(listed, device, precision=precision, progress=progress)


def extract_dataset(
    folder: PathLike,
    source: PathLike,
    *,
    test: PathLike | None = None,
    model: str | None = None,
    revision: str | None = None,
    semantics: PathLike | None = None,
    text_model: str | None = None,
    prompts: Sequence[str] = (),
    shared_space: bool | None = None,
    precision: str = "auto",
    text_column: str | None = None,
    label_column: str | None = None,
    group_column: str | None = None,
    class_names: PathLike | None = None,
    out_of_scope: str | None = None,
    ignore: str | None = None,
    unseen: Unseen = None,
    seed: int = 0,
    **options: Unpack[Options],
) -> Dataset:
    """Encode a folder of images by class, or a table of texts, into the new `folder`.

    Args:
        source, test: The items, and the test items if they are given apart.
        model, revision, text_model, prompts: As for `Encoder`.
        semantics: A table of numbers or descriptions. Without it the classes' names are encoded.
        shared_space: Whether rows and class vectors can be compared. By default, if one model made
            both; with a table of numbers, if they are equally wide.
        precision: As for `encode`. The other parameters are those of `import_dataset`.

    Example:
        dataset = gzsl_bench.extract_dataset("intents", "texts.csv", unseen=5)
    """
    target = Path(folder).expanduser()
    require_unused(target)
    items = list_items(
        Path(source).expanduser(),
        text_column,
        label_column,
        test=None if test is None else Path(test).expanduser(),
        group_column=group_column,
        ignore=ignore,
    )
    table = None if semantics is None else Path(semantics).expanduser()
    classes = read_classes(
        items.labels,
        table,
        numeric=False,
        class_names=class_names,
        out_of_scope=out_of_scope,
        ignore=ignore,
    )
    print(*items.reading, *classes.reading, sep="\n", file=sys.stderr)
    words = classes.words() if classes.vectors is None else None
    if prompts and words is None:
        raise UsageError(f"{table} holds numbers, so there are no words to put in a prompt")
    contents = [Path(item) if items.are_images else item for item in items.inputs]
    groups = groups_of_equal(contents, items.groups)
    trainval, test_rows = partition(classes, unseen, items.splits, seed, groups)

    kind, default = ("images", IMAGE_MODEL) if items.are_images else ("texts", TEXT_MODEL)
    # Given vectors need no model of texts, so none is looked up.
    text_model = text_model if words else model or default
    with Session(**options) as session:
        encoder = Encoder(model or default, kind, revision, text_model, prompts=prompts).pinned()
        how = Running(precision=precision, cache=session.cache, progress=session.progress)
        vectors, semantics_name = classes.vectors, table.stem if table else "names"
        if words is not None:
            vectors = encoder.classes(words, session.device, **how)
            semantics_name += f" by {Path(str(encoder.text_model)).name}"
        features = encoder.rows(items.inputs, session.device, **how)
    described = asdict(encoder)
    if words is None:
        described |= {"text_model": None, "text_revision": None}
    elif shared_space is None:
        shared_space = encoder.shared_space
    return store(
        target,
        (len(features), features.shape[1]),
        [features],
        labels=classes.labels,
        class_names=classes.names,
        semantics=vectors,
        trainval_rows=trainval,
        test_rows=test_rows,
        groups=items.groups,
        shared_space=shared_space,
        encoder=described,
        features_name=Path(encoder.model).name,
        semantics_name=semantics_name,
    )
