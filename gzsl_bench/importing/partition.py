"""Divides a new dataset's classes into seen and unseen, and its rows into trainval and test."""

from collections.abc import Sequence

import numpy as np

from gzsl_bench.data.checks import Ints, Mask
from gzsl_bench.data.splits import held_out
from gzsl_bench.digests import derive_seed
from gzsl_bench.errors import DataError, UsageError, unknown
from gzsl_bench.importing.classes import Classes
from gzsl_bench.importing.layout import name_key

Unseen = int | str | Sequence[str] | None
"""How many classes to draw, or their names, in a sequence or a comma list."""

_UNSEEN_SHARE = 0.25
_MIN_SEEN = 3
_IS_TEST = {
    **dict.fromkeys(("train", "training", "trainval", "val", "valid", "validation", "dev"), False),
    **dict.fromkeys(("test", "testing", "test seen", "test unseen"), True),
}


def partition(
    classes: Classes,
    unseen: Unseen,
    splits: Sequence[str] | None,
    seed: int,
    groups: Ints | None = None,
) -> tuple[Ints, Ints]:
    """The trainval rows and the test rows. An unseen class's given training rows are in neither."""
    rng = np.random.default_rng(derive_seed(seed, "import"))
    labels, count = classes.labels, len(classes.names)
    is_test = None if splits is None else _test_rows(splits)
    untrained = np.setdiff1d(labels, labels if is_test is None else labels[~is_test])
    if isinstance(unseen, str | Sequence):
        chosen = _named(unseen, classes.names)
    elif unseen is None and len(untrained):
        chosen = untrained
    else:
        wanted = max(round(_UNSEEN_SHARE * count), 1) if unseen is None else unseen
        if not 0 < wanted <= count - _MIN_SEEN:
            raise UsageError(
                f"{wanted} of {count} classes cannot be unseen: "
                f"it takes at least 1 unseen and {_MIN_SEEN} seen"
            )
        chosen = np.concatenate([untrained, rng.permutation(np.setdiff1d(labels, untrained))])
        chosen = chosen[:wanted]
    if is_test is None:
        is_test = held_out(labels, chosen, rng)
    for faulty, problem in (
        (np.setdiff1d(untrained, chosen), "has no training row, but is not among the unseen"),
        (np.setdiff1d(chosen, labels[is_test]), "is unseen, but has no test row"),
    ):
        if len(faulty):
            raise DataError(f"class '{classes.names[faulty[0]]}' {problem}")
    return np.flatnonzero(~is_test & ~np.isin(labels, chosen)), np.flatnonzero(is_test)


def _test_rows(splits: Sequence[str]) -> Mask:
    keys = {word: name_key(word.replace("-", " ")) for word in set(splits)}
    for word, key in keys.items():
        if key not in _IS_TEST:
            raise DataError(f"row {splits.index(word) + 1}'s split is '{word}', not train or test")
    return np.array([_IS_TEST[keys[word]] for word in splits])


def _named(unseen: str | Sequence[str], names: Sequence[str]) -> Ints:
    number = {name_key(name): n for n, name in enumerate(names)}
    number |= {name: n for n, name in enumerate(names)}
    if isinstance(unseen, str):
        unseen = [unseen] if name_key(unseen) in number else unseen.split(",")
    found = []
    for name in filter(None, (str(name).strip() for name in unseen)):
        if (position := number.get(name, number.get(name_key(name)))) is None:
            raise unknown("class", name, names)
        found.append(position)
    return np.unique(np.array(found, int))
