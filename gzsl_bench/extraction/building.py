"""Builds a recipe's dataset, with an identity that rounding does not move."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from gzsl_bench.data.dataset import NO_CLASS, Dataset
from gzsl_bench.data.recipes import Item, Selection
from gzsl_bench.data.sources import RecipeDataset
from gzsl_bench.data.stored import store
from gzsl_bench.digests import digest
from gzsl_bench.errors import DataError
from gzsl_bench.extraction.contents import groups_of_equal
from gzsl_bench.extraction.encoder import Encoder, Running
from gzsl_bench.extraction.probes import TOLERANCE, Probe, sampled


class Rows:
    """A selection in an order that depends on its content alone: by class, side and checksum."""

    def __init__(self, selection: Selection) -> None:
        self.classes = list(selection.classes)
        number = {None: NO_CLASS} | {name: n for n, name in enumerate(self.classes)}
        sides = [(item, False) for item in selection.train] + [(i, True) for i in selection.test]
        if strays := {item.label for item, _ in sides} - number.keys():
            raise DataError(f"the label '{strays.pop()}' is not one of the classes")
        sides.sort(key=lambda row: (number[row[0].label], row[1], row[0].checksum))
        self.items = [item for item, _ in sides]
        self.labels = np.array([number[item.label] for item in self.items], np.int64)
        self.is_test = np.array([is_test for _, is_test in sides], bool)
        if not self.items:
            raise DataError("it holds none of the dataset's items")
        self.groups = groups_of_equal([item.content for item in self.items])
        self.content = digest(
            self.classes,
            [item.checksum for item in self.items],
            *(values.tolist() for values in (self.labels, self.is_test, self.groups)),
        )


def recipe_encoder(recipe: RecipeDataset, model: str | None = None) -> Encoder:
    """The recipe's own encoder, or another `model` with the recipe's prompts."""
    revision = recipe.revision if model is None else None
    return Encoder(model or recipe.model, recipe.kind, revision, prompts=recipe.prompts).pinned()


def identity(content: str, encoder: Encoder) -> str:
    return digest(content, encoder.revision, encoder.text_revision, encoder.prompts)


def check(rows: Rows, encoder: Encoder, probe: Probe, device: str, **how: Unpack[Running]) -> None:
    """Encode only the probe's sample, so that a wrong encoder costs seconds."""
    items = _inputs([rows.items[row] for row in sampled(len(rows.items))])
    names = [rows.classes[number] for number in sampled(len(rows.classes))]
    built = encoder.rows(items, device, **how), encoder.classes(names, device, **how)
    for name, distance in probe.distances(*built).items():
        if not distance <= TOLERANCE:
            raise DataError(
                f"the {name} that '{encoder.model}' gives here are {distance:.2f} from the "
                f"recipe's probe, and rounding explains at most {TOLERANCE}. So the model, "
                "its pooling or the prompts differ. Nothing was stored"
            )
    if identity(rows.content, encoder) != probe.fingerprint:
        raise DataError("the recipe's probe was made with another revision or other prompts")


def build(
    folder: Path,
    rows: Rows,
    encoder: Encoder,
    probe: Probe | None,
    note: str,
    device: str,
    **how: Unpack[Running],
) -> Dataset:
    """Store the dataset in the new `folder`. One that fails its probe is never stored."""
    if probe is not None:
        check(rows, encoder, probe, device, **how)
    vectors = encoder.classes(rows.classes, device, **how)
    features = encoder.rows(_inputs(rows.items), device, **how)
    return store(
        folder,
        (len(features), features.shape[1]),
        [features],
        identity=identity(rows.content, encoder),
        labels=rows.labels,
        class_names=rows.classes,
        semantics=vectors,
        trainval_rows=np.flatnonzero(~rows.is_test),
        test_rows=np.flatnonzero(rows.is_test),
        groups=rows.groups,
        shared_space=encoder.shared_space,
        encoder=asdict(encoder),
        features_name=Path(encoder.model).name,
        semantics_name=f"names by {Path(str(encoder.text_model)).name}",
        note=note,
    )


def _inputs(items: Sequence[Item]) -> list[Any]:
    from PIL.Image import fromarray

    contents = (item.content for item in items)
    return [fromarray(each) if isinstance(each, np.ndarray) else each for each in contents]
