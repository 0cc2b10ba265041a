"""Lets a method's candidates do their common work once."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any

Memo = dict[Hashable, Any]


@dataclass(frozen=True, eq=False)
class Sharing:
    _memo: Memo = field(default_factory=dict, init=False, repr=False)

    def shared[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        """`compute()`, run once for all the candidates that are given this object.

        `key` must hold every setting that the result depends on.
        """
        if key not in self._memo:
            self._memo[key] = compute()
        return self._memo[key]


def share_through(owner: Sharing, memo: Memo) -> None:
    """Give `owner` the results of an earlier object with the same content."""
    object.__setattr__(owner, "_memo", memo)
