"""Keeps a final fit's shared work for the next pipeline, which may refit with other settings."""

from gzsl_bench.api.sharing import Memo

_BUDGET_BYTES = 2**29


class Retained:
    """The latest memos whose fits' declared memory is small in all."""

    def __init__(self) -> None:
        self._memos: dict[str, tuple[Memo, int]] = {}

    def take(self, fit_key: str) -> Memo:
        return self._memos.pop(fit_key, ({}, 0))[0]

    def keep(self, fit_key: str, memo: Memo, size: int) -> None:
        if size > _BUDGET_BYTES // 2:
            return
        self._memos[fit_key] = memo, size
        while sum(size for _, size in self._memos.values()) > _BUDGET_BYTES:
            del self._memos[next(iter(self._memos))]
