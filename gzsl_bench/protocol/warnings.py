"""What a run should say about itself, although it worked."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from gzsl_bench.api import NO_CLASS, Dataset, Ints, Outcome, SearchSpace
from gzsl_bench.fitting.pipeline import Part, Settings

_NAMES_SHOWN = 5


def search_warnings(
    part: Part[Any], space: SearchSpace, chosen: Settings, values: Sequence[float]
) -> list[str]:
    """`values` are the validation scores of everything that was tried."""
    if len(values) > 1 and max(values) - min(values) < 1e-9:
        return [f"all {len(values)} candidates of {part.method.name} tie on validation"]
    return [
        f"{part.role}.{name}={chosen[name]:g} is at the edge of its range"
        for name, options in space.items()
        if _is_edge(chosen[name], options)
    ]


def _is_edge(value: object, options: Sequence[Any]) -> bool:
    if len(set(map(repr, options))) < 3 or not all(type(o) in (int, float) for o in options):
        return False
    # Nothing lies beyond a weight of zero.
    return value in (min(options), max(options)) and value != 0


def outcome_warnings(outcome: Outcome) -> Iterator[str]:
    called_seen = outcome.predicted < outcome.n_seen
    if called_seen.all():
        yield "every row got a seen class"
    elif not called_seen.any():
        yield "no row got a seen class"


def dataset_notes(dataset: Dataset) -> Iterator[str]:
    """They hold for every run on it."""
    if dataset.note:
        yield dataset.note
    if dataset.duplicate_test_rows:
        yield f"Test rows identical to a training row: {dataset.duplicate_test_rows}."
    if dataset.crossing_test_rows > dataset.duplicate_test_rows:
        crossing = dataset.crossing_test_rows
        yield f"Test rows that share a group with a training row, or nearly copy one: {crossing}."
    tested = np.setdiff1d(dataset.labels[dataset.test_rows], NO_CLASS)
    if len(untested := np.setdiff1d(dataset.seen_classes, tested)):
        yield f"Seen classes with no test rows, and so no score: {_named(dataset, untested)}."
    if dataset.redraw:
        yield "Re-drawn unseen classes: the features' backbone may have trained on them."
    elif dataset.semantics is not None:
        absent = np.setdiff1d(
            range(len(dataset.semantics)), np.append(dataset.seen_classes, tested)
        )
        if len(absent):
            yield f"Classes with no training or test rows, left out: {_named(dataset, absent)}."


def _named(dataset: Dataset, classes: Ints) -> str:
    names = dict(enumerate(dataset.class_names or ()))
    shown = ", ".join(names.get(number, str(number)) for number in classes[:_NAMES_SHOWN].tolist())
    more = len(classes) - _NAMES_SHOWN
    return f"{shown} and {more} more" if more > 0 else shown
