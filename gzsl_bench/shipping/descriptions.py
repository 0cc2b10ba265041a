"""Classes as Python users give them: each label with a vector, or with words to encode."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gzsl_bench.api import Floats
from gzsl_bench.errors import DataError, UsageError
from gzsl_bench.extraction.encoder import Encoder


def class_table(semantics: Any, seen: Sequence[Any] = ()) -> dict[Any, Any]:
    """A vector or a description for each label. A list of names needs only the unseen ones."""
    if isinstance(semantics, str):
        semantics = [semantics]
    if hasattr(semantics, "iloc"):
        if len(twice := semantics.index[semantics.index.duplicated()]):
            raise DataError(f"duplicate class name {twice[0]!r} in the semantics")
        semantics = dict(zip(semantics.index.tolist(), semantics.to_numpy(), strict=True))
    elif not isinstance(semantics, Mapping):
        semantics = list(semantics)
        if all(isinstance(name, str) for name in [*seen, *semantics]):
            semantics = {name: name for name in [*seen, *semantics]}
        else:
            semantics = dict(enumerate(semantics))
    if not semantics:
        raise DataError("the semantics describe no class")
    return {_plain(label): _unwrapped(value) for label, value in semantics.items()}


def _plain(label: Any) -> Any:
    return label.item() if isinstance(label, np.generic) else label


def _unwrapped(value: Any) -> Any:
    """A table's one column of descriptions arrives as rows of one text."""
    return value[0] if np.shape(value) == (1,) and isinstance(value[0], str) else value


def class_vectors(
    values: Sequence[Any], encoder: Encoder | None, device: str
) -> tuple[Floats, list[str | None]]:
    """The vectors, and the descriptions of those that were given in words."""
    words = [str(value) if isinstance(value, str) else None for value in values]
    if texts := [text for text in words if text is not None]:
        if encoder is None:
            raise UsageError(
                "a class can be described in words only if an `encoder` makes all the class vectors"
            )
        if not all(text.strip() for text in texts):
            raise DataError("a class's description is empty")
        encoded = iter(encoder.classes(texts, device))
        values = [next(encoded) if isinstance(value, str) else value for value in values]
    if len({np.shape(value) for value in values}) > 1 or np.ndim(values[0]) != 1:
        raise DataError("the class vectors must be lists of numbers, all of one length")
    try:
        return np.array(values, float), words
    except (TypeError, ValueError) as error:
        raise DataError(f"a class vector is not all numbers: {error}") from error
