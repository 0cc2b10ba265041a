"""The raw items that a recipe reads, and the two ways to split them.

Every draw here goes by the items' checksums, never by their order or a random generator. So any
copy of the data gives the same split, with any version of numpy.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from gzsl_bench.errors import DataError

Content = str | Path | NDArray[np.uint8]
"""A text, an image's file, or an image's pixels (height × width × RGB)."""


def checksum(content: Content) -> str:
    if isinstance(content, Path):
        with content.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    raw = content.encode() if isinstance(content, str) else content.tobytes()
    return hashlib.sha256(raw).hexdigest()


@dataclass(frozen=True, eq=False)
class Item:
    """A text or an image, its class's name (None if out of scope), and its side if that is given.

    Example:
        Item("Where is my card?", "card_arrival", "train")
    """

    content: Content
    label: str | None
    side: Literal["train", "test"] | None = None

    @cached_property
    def checksum(self) -> str:
        return checksum(self.content)


@dataclass(frozen=True)
class Selection:
    """The classes in their order, and the items to encode. A class with no `train` is unseen."""

    classes: Sequence[str]
    train: Sequence[Item]
    test: Sequence[Item]


def file_named(files: Iterable[Path], name: str) -> Path:
    """The one of a recipe's raw `files` that is called `name`."""
    found = [path for path in files if path.name == name]
    if not found:
        raise DataError(f"there is no {name}")
    if len(set(map(checksum, found))) > 1:
        raise DataError(f"{name} could be {' or '.join(map(str, found))}")
    return found[0]


def seeded_unseen(items: Iterable[Item], share: float = 0.25, seed: int = 0) -> Selection:
    """Keep the items' given sides, and leave out the training items of a `share` of the classes.

    Example:
        seeded_unseen(Item(row["text"], row["intent"], row["side"]) for row in rows)
    """
    listed = list(items)
    classes = sorted({item.label for item in listed if item.label is not None})
    drawn = sorted(classes, key=lambda name: checksum(f"{seed} {name}"))
    seen = set(drawn[round(share * len(classes)) :])
    train = [item for item in listed if item.side == "train" and item.label in seen]
    return Selection(classes, train, [item for item in listed if item.side == "test"])


def base_and_new(
    items: Iterable[Item], classes: Sequence[str], shots: int = 16, test_rows: int = 30
) -> Selection:
    """The first half of `classes` is seen, with `shots` training items each (Zhou et al. 2022).

    Each class has up to `test_rows` test items. Given sides are kept, and no item is used twice.

    Example:
        base_and_new((Item(path, path.parent.name) for path in photos), ["ant", "bee", ...])
    """
    members = defaultdict(list)
    for item in sorted(items, key=lambda item: item.checksum):
        members[item.label].append(item)
    used: set[str] = set()

    def take(name: str, side: str, count: int) -> list[Item]:
        taken: list[Item] = []
        for item in members[name]:
            if len(taken) < count and item.side in (side, None) and item.checksum not in used:
                used.add(item.checksum)
                taken.append(item)
        return taken

    base = classes[: (len(classes) + 1) // 2]
    train = [item for name in base for item in take(name, "train", shots)]
    test = [item for name in classes for item in take(name, "test", test_rows)]
    return Selection(classes, train, test)
