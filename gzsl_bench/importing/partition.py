"""Divides a new dataset's classes into seen and unseen, and its rows into trainval and test."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from numbers import Integral
from pathlib import Path

import numpy as np

from gzsl_bench.data.checks import Ints, Mask
from gzsl_bench.data.dataset import NO_CLASS
from gzsl_bench.data.splits import held_out
from gzsl_bench.digests import derive_seed
from gzsl_bench.errors import DataError, UsageError, unknown
from gzsl_bench.importing.classes import Classes
from gzsl_bench.importing.formats import FORMATS, open_source, split_key
from gzsl_bench.importing.names import IS_TEST, as_name, hint, name_key
from gzsl_bench.importing.semantics import loosely, read_class_list

Unseen = int | str | Path | Iterable[str | int] | None
"""How many classes to draw, or their names: in a sequence, a comma list or a file."""

_UNSEEN_SHARE = 0.25
_MIN_SEEN = 3


def given_test_rows(splits: Sequence[str] | None) -> Mask | None:
    """None if the test rows are still to be drawn."""
    is_test = np.array([IS_TEST[split] for split in splits or ()], bool)
    return is_test if is_test.any() else None


def partition(
    classes: Classes,
    unseen: Unseen,
    splits: Sequence[str] | None,
    seed: int,
    groups: Ints | None = None,
) -> tuple[Ints, Ints]:
    """The trainval rows and the test rows. A drawn test split keeps each of the `groups` whole.

    Given training rows of an unseen class, or of no class, are in neither.
    """
    rng = np.random.default_rng(derive_seed(seed, "import"))
    labels, count = classes.labels, len(classes.names)
    is_test, everyone = given_test_rows(splits), np.arange(count)
    untrained = everyone[:0] if is_test is None else np.setdiff1d(everyone, labels[~is_test])
    if unseen is None and len(untrained):
        chosen = untrained
    elif unseen is None or isinstance(unseen, int | Integral):
        wanted = max(round(_UNSEEN_SHARE * count), 1) if unseen is None else int(unseen)
        if not 0 < wanted <= count - _MIN_SEEN:
            raise UsageError(
                f"{wanted} of {count} classes cannot be unseen: "
                f"it takes at least 1 unseen and {_MIN_SEEN} seen"
            )
        chosen = np.append(untrained, rng.permutation(np.setdiff1d(everyone, untrained)))[:wanted]
    else:
        chosen = _named(unseen, classes)
    untaught = np.append(chosen, NO_CLASS)
    if is_test is None:
        is_test = held_out(labels, untaught, rng, groups)
    for faulty, problem in (
        (np.setdiff1d(untrained, chosen), "has no training row, but is not among the unseen"),
        (np.setdiff1d(chosen, labels[is_test]), "is unseen, but has no test row"),
    ):
        if len(faulty):
            raise DataError(f"class '{classes.names[faulty[0]]}' {problem}")
    if np.isin(labels[is_test], untaught).all():
        raise DataError(
            "no seen class has a test row. The test rows must include some; where they are drawn, "
            "a class needs two rows that are neither copies nor of one group"
        )
    return np.flatnonzero(~is_test & ~np.isin(labels, untaught)), np.flatnonzero(is_test)


def _named(unseen: str | Path | Iterable[str | int], classes: Classes) -> Ints:
    spelled = classes.spellings | {name: n for n, name in enumerate(classes.names)}
    number = {key(name): n for key in (loosely, name_key, str) for name, n in spelled.items()}

    def find(name: str) -> list[int]:
        """A name, or else a comma list or a numbered name."""
        for key in (name, name_key(name), loosely(name)):
            if key in number:
                return [number[key]]
        if numbered := re.fullmatch(r"\d+\s+(\S.*)", name):
            return find(numbered[1])
        if "," not in name:
            raise unknown("class", name, classes.names)
        return [n for part in name.split(",") if part.strip() for n in find(part.strip())]

    if not isinstance(unseen, str | Path):
        names = list(map(as_name, unseen))
    elif str(unseen) not in number and _is_file(unseen):
        names = _listed(unseen)
        names = names[1:] if hint(names[0]) and name_key(names[0]) not in number else names
    else:
        names = [line.strip() for line in str(unseen).splitlines()]
    return np.unique(np.array([n for name in names if name for n in find(name)], int))


def _is_file(given: str | Path) -> bool:
    if any(re.search(rf"\{suffix}(:|$)", str(given)) for suffix in FORMATS):
        return True
    # A comma list may be too long for a file's name.
    with suppress(OSError):
        return Path(given).expanduser().is_file()
    return False


def _listed(file: str | Path) -> list[str]:
    source = open_source(file, "unseen")
    if source.is_table and not source.has_header and not split_key(file)[1]:
        rows = zip(*(column.cells for column in source.columns), strict=True)
        numbered = len(source.columns) == 2 and source.columns[1].kind == "text"
        if not (numbered and source.columns[0].kind == "numbers"):
            return [", ".join(filter(None, row)) for row in rows]
    return read_class_list(source).names
