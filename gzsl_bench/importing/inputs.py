"""Reads a user's features, labels and splits, from whichever kind of file holds them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gzsl_bench.data.arrays import map_array, read_arrays
from gzsl_bench.data.matlab import read_variables
from gzsl_bench.errors import DataError, unknown
from gzsl_bench.importing.layout import name_key
from gzsl_bench.importing.tables import Table, as_name, read_table

LABEL_NAMES = ("label", "labels", "class", "classes", "class name", "category", "intent", "target")
SPLIT_NAMES = ("split", "splits", "subset", "partition")
_FEATURE_KEYS = ("features", "feature", "feats", "x", "embeddings", "data", "arr 0")
_LABEL_KEYS = (*LABEL_NAMES, "y", "arr 1")


@dataclass(frozen=True)
class Source:
    """A file, and what to take from it if that is not plain: `FILE:KEY`, or `FILE:COLUMN`."""

    path: Path
    key: str | None = None
    label_column: str | None = None

    @classmethod
    def parse(cls, text: str | Path, label_column: str | None = None) -> "Source":
        path = Path(text).expanduser()
        keyed = re.fullmatch(r"(.+\.\w+):([^/\\]+)", str(path))
        if keyed and not path.exists():
            return cls(Path(keyed[1]), keyed[2], label_column)
        return cls(path, None, label_column)

    @cached_property
    def content(self) -> Table | dict[str, Any]:
        if not self.path.is_file():
            raise DataError(f"{self.path}: no such file")
        match self.path.suffix.lower():
            case ".npy":
                return {"": map_array(self.path)}
            case ".npz":
                return read_arrays(self.path)
            case ".mat":
                return read_variables(self.path, (), optional=None)
        named = [name_key(name) for name in (self.key, self.label_column) if name]
        return read_table(self.path, {*LABEL_NAMES, *SPLIT_NAMES, *named}, verbatim=False)

    def _array(self, usual: Sequence[str], key: str | None) -> Any:
        """None if there are several, and none has a usual name."""
        assert isinstance(self.content, dict)
        arrays = {name_key(k): v for k, v in self.content.items() if not k.startswith("__")}
        if key is not None and name_key(key) not in arrays:
            raise DataError(f"{self.path}: {unknown('key', key, arrays)}")
        found = [name_key(key)] if key else [name for name in usual if name in arrays]
        if len(found) > 1:
            raise DataError(f"{self.path}: choose one of {', '.join(found)} as {self.path}:KEY")
        return arrays[found[0]] if found else None

    def _only_array(self, usual: Sequence[str]) -> Any:
        assert isinstance(self.content, dict)
        arrays = {k: v for k, v in self.content.items() if not k.startswith("__")}
        if (array := self._array(usual, self.key)) is not None:
            return array
        if len(arrays) != 1:
            raise DataError(
                f"{self.path}: no key '{usual[0]}'; choose one of {', '.join(arrays)} "
                f"as {self.path}:KEY"
            )
        return next(iter(arrays.values()))

    def features(self) -> NDArray[Any]:
        if isinstance(table := self.content, Table):
            others = table.find(LABEL_NAMES, self.label_column), table.find(SPLIT_NAMES)
            columns = [table.find((), self.key) or 0] if self.key else table.content(but=others)
            return table.numbers([c for c in columns if table.is_numeric(c)], np.float32)
        array = self._only_array(_FEATURE_KEYS)
        if not isinstance(array, np.ndarray) or array.dtype.kind not in "biuf" or array.ndim != 2:
            raise DataError(f"{self.path}: the features must be a dense matrix of real numbers")
        return array

    def included_labels(self) -> list[str] | None:
        """The labels in a file of features."""
        return self._included(LABEL_NAMES, _LABEL_KEYS, self.label_column)

    def included_splits(self) -> list[str] | None:
        return self._included(SPLIT_NAMES, SPLIT_NAMES, None)

    def _included(
        self, columns: Sequence[str], keys: Sequence[str], given: str | None
    ) -> list[str] | None:
        if isinstance(table := self.content, Table):
            column = table.find(columns, given)
            return None if column is None else table.texts(column)
        array = self._array(keys, given)
        return None if array is None else self._names(array)

    def column(self, usual: Sequence[str], rows: Sequence[int]) -> list[str]:
        """The labels or splits in a file of their own, for one of some numbers of `rows`."""
        if not isinstance(table := self.content, Table):
            return self._names(self._only_array(_LABEL_KEYS if usual is LABEL_NAMES else usual))
        column = table.find(usual, self.key or self.label_column)
        if column is None:
            options = table.content(but=[table.find(SPLIT_NAMES)])
            if len(options) != 1:
                raise DataError(
                    f"{self.path}: no column '{usual[0]}'; choose one as {self.path}:COLUMN"
                )
            column = options[0]
        values = table.texts(column)
        # Above a column of words, only its uniqueness marks a header.
        if not any(table.names) and len(values) - 1 in rows and values.count(values[0]) == 1:
            return values[1:]
        return values

    def _names(self, values: Any) -> list[str]:
        array = np.atleast_1d(np.squeeze(np.asarray(values)))
        if array.ndim != 1:
            raise DataError(f"{self.path}: expected one value a row, not the shape {array.shape}")
        if array.dtype.kind == "f" and not (np.isfinite(array) & (array == array.round())).all():
            raise DataError(f"{self.path}: labels must be names or whole numbers")
        return [as_name(value) for value in array.tolist()]
