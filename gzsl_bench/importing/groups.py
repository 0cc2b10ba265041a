"""An id whose values repeat within a file is a group, unless it mirrors the labels."""

from collections.abc import Sequence

import numpy as np

from gzsl_bench.data.checks import Ints
from gzsl_bench.errors import DataError
from gzsl_bench.importing.columns import Column
from gzsl_bench.importing.joins import Facts
from gzsl_bench.importing.names import listing, words


def find_groups(parts: Sequence[Facts], labels: Sequence[str]) -> Ints | None:
    """A number a row. Columns of one name hold the same groups, in whichever file they are."""
    by_name: dict[str, list[Column]] = {}
    for column in (column for part in parts for column in part.ids):
        by_name.setdefault(words(column.handle), []).append(column)
    named = [same for same in by_name.values() if any(c.role == "group" for c in same)]
    found: dict[Column, Ints] = {}
    for same in named or by_name.values():
        if not named and not any(c.repeats and not c.chosen and not _restarts(c) for c in same):
            continue
        values = _values(parts, same)
        if not named and len(set(zip(labels, values, strict=True))) == len(set(labels)):
            for column in same:
                column.assign("ignored", "mirrors the labels")
            continue
        number: dict[str | int, int] = {}
        groups = np.array(
            [number.setdefault(v or row, len(number)) for row, v in enumerate(values)]
        )
        for column in same:
            column.assign("group", f"{len(number):,} groups")
        if not any(np.array_equal(groups, other) for other in found.values()):
            found[same[0]] = groups
    if len(found) > 1:
        raise DataError(
            f"{next(iter(found)).file}: {listing(found)} could each be the group; "
            "choose one with --group-column NAME"
        )
    return next(iter(found.values()), None)


def _values(parts: Sequence[Facts], same: Sequence[Column]) -> list[str]:
    """A row without a value is a group by itself."""
    values: list[str] = []
    for part in parts:
        values += next((part.ids[c] for c in same if c in part.ids), [""] * len(part))
    return values


def _restarts(column: Column) -> bool:
    """As the index of several data frames does, once they are put together."""
    if column.hint != "counter" or column.kind != "numbers":
        return False
    return column.name.startswith("Unnamed") or np.mean(np.diff(column.numbers) == 1) > 0.5
