"""A table before it has a format."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from math import fsum, sqrt
from typing import Self


@dataclass(frozen=True)
class Figure:
    value: float
    spread: float | None = None
    """The standard deviation over runs."""
    digits: int = 2

    @classmethod
    def of(cls, values: Sequence[float]) -> Self | None:
        if not values:
            return None
        mean = fsum(values) / len(values)
        squares = fsum((value - mean) ** 2 for value in values)
        return cls(mean, sqrt(squares / (len(values) - 1)) if len(values) > 1 else None)

    def parts(self) -> list[str]:
        return [f"{n:z.{self.digits}f}" for n in (self.value, self.spread) if n is not None]

    def __str__(self) -> str:
        return " ± ".join(self.parts())


Cell = str | Figure | None


@dataclass(frozen=True)
class Sheet:
    name: str
    """The stem of its CSV file."""
    title: str
    header: list[str]
    sections: dict[str, list[list[Cell]]]
    """Rows under headings. The only heading may be empty."""
    notes: list[str] = field(default_factory=list)

    @property
    def rows(self) -> list[list[Cell]]:
        return [row for rows in self.sections.values() for row in rows]

    @property
    def numeric(self) -> list[bool]:
        rows = self.rows
        return [any(isinstance(r[n], Figure) for r in rows) for n in range(len(self.header))]


def grouped[T, K: Hashable](items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups: dict[K, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups
