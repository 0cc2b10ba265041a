"""What a plugin can say about pipelines, since the harness itself names no method."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Ablation:
    """A table that compares variants of a pipeline, which `gzsl-bench ablate NAME` makes.

    Example:
        Ablation("my-gate", "With and without the gate", {
            "without": [{"segmenter": "none", "embedder": "dm"}],
            "with": [{"segmenter": "stacking", "embedder": "dm"}],
        })
    """

    name: str
    summary: str
    variants: Mapping[str, Sequence[Mapping[str, Any]]]
    """For each row of the table, one pipeline a task, with the keys of a suite's `[[runs]]`."""
    figure: Literal["domains", "temperature", "distances"] | None = None


@dataclass(frozen=True, kw_only=True)
class Defaults:
    """The methods that fill the roles which a user leaves out. One plugin gives them."""

    scorer: str
    """For the open-set task, when no method is named."""
    embedder: str
    """For the other tasks, when no method is named."""
    segmenter_for_scorers: str
    segmenter_for_embedders: str
    ungated: str
    """The segmenter that leaves an embedder's scores alone."""
    showcase: Sequence[str]
    """Segmenters whose pipelines a bare `gzsl-bench` runs too. The audit takes the first."""
