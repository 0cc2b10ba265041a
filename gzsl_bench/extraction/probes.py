"""A small summary of a recipe's rows, by which any machine checks that it built the same."""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import numpy as np

from gzsl_bench.data.checks import Floats, Ints
from gzsl_bench.data.dataset import Dataset
from gzsl_bench.errors import DataError

TOLERANCE = 0.05
"""As a share of a vector's length. A cosine of 0.999 is a distance of 0.045."""

_SAMPLES, _PROJECTIONS = 12, 24


@dataclass(frozen=True)
class Probe:
    """`content` is the digest of the raw items and their split, which no encoder changes."""

    fingerprint: str
    content: str
    rows: list[list[float]]
    classes: list[list[float]]

    @classmethod
    def of(cls, dataset: Dataset, content: str) -> Self:
        assert dataset.semantics is not None
        rows, classes = (
            _projected(vectors[sampled(len(vectors))]).round(3).tolist()
            for vectors in (dataset.features, dataset.semantics)
        )
        return cls(dataset.fingerprint, content, rows, classes)

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls(**json.loads(path.read_bytes()))
        except (OSError, ValueError, TypeError) as error:
            raise DataError(f"{path} is not a probe ({error})") from error

    def text(self) -> str:
        """JSON, with a line for each vector."""
        lines = json.dumps(asdict(self)).replace("], [", "],\n  [").replace(', "', ',\n "')
        return lines + "\n"

    def distances(self, rows: Floats, classes: Floats) -> dict[str, float]:
        """How far the farthest of the sampled rows, and of the classes, is from the probe's."""
        pairs = {"rows": (rows, self.rows), "class vectors": (classes, self.classes)}
        return {
            name: float(np.linalg.norm(_projected(built) - expected, axis=1).max())
            for name, (built, expected) in pairs.items()
        }


def sampled(count: int) -> Ints:
    return np.arange(min(count, _SAMPLES)) * count // min(count, _SAMPLES)


def _projected(vectors: Floats) -> Floats:
    """Random signs keep distances nearly as they are. A hash gives the same ones for ever."""
    noise = hashlib.shake_128(b"probe").digest(vectors.shape[1] * _PROJECTIONS)
    signs = np.frombuffer(noise, np.uint8).reshape(-1, _PROJECTIONS) % 2 * 2.0 - 1
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True) * _PROJECTIONS**0.5
    return vectors @ signs / lengths
