"""A pipeline: which methods fill the roles, and which of their settings are pinned."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from gzsl_bench.api import (
    Dataset,
    Embedder,
    GenerativeEmbedder,
    Method,
    OutsideEmbedder,
    Scorer,
    SearchSpace,
    Segmenter,
    Task,
)
from gzsl_bench.errors import Declined
from gzsl_bench.registry import default_settings

Role = Literal["scorer", "segmenter", "embedder", "augment"]
ROLES: tuple[Role, ...] = get_args(Role)
Settings = dict[str, Any]
Choice = Mapping[Role, Settings]
"""Settings for each role."""


@dataclass(frozen=True)
class Part[M: Method]:
    """One method in one role."""

    role: Role
    method: type[M]
    origin: str
    pins: Mapping[str, Any] = field(default_factory=dict)
    preset: str | None = None
    adapted: Mapping[str, Any] = field(default_factory=dict)
    """What the method itself fixed, for the size of the data."""
    memory: int = 0
    """The bytes that it declares for that size."""

    def __str__(self) -> str:
        return f"{self.role} '{self.method.name}' of {self.origin}"

    @property
    def base_settings(self) -> Settings:
        preset = self.method.presets[self.preset] if self.preset else {}
        stated = {name: values[0] for name, values in preset.items() if len(values) == 1}
        return default_settings(self.method) | dict(self.adapted) | stated | dict(self.pins)

    @property
    def pinned(self) -> Settings:
        """Everything that the user fixed, as `--set` would state it."""
        return dict(self.pins) | ({"preset": self.preset} if self.preset else {})

    def unpinned(self, space: SearchSpace | None = None) -> SearchSpace:
        """What is left to tune of `space`, by default the method's own. A preset replaces it."""
        if self.preset is not None:
            space = self.method.presets[self.preset]
        elif space is None:
            space = self.method.search
        fixed = {*self.pins, *self.adapted}
        return {name: values for name, values in space.items() if name not in fixed}


@dataclass(frozen=True)
class Pipeline:
    task: Task
    segmenter: Part[Segmenter]
    scorer: Part[Scorer] | None = None
    embedder: Part[Embedder | OutsideEmbedder] | None = None
    augment: Part[GenerativeEmbedder] | None = None

    def __str__(self) -> str:
        return " + ".join(part.method.name for part in self.parts)

    @property
    def name(self) -> str:
        """As its records call it."""
        return pipeline_name([part.method.name for part in self.parts], self.pinned)

    @property
    def parts(self) -> list[Part[Method]]:
        parts = (self.scorer, self.segmenter, self.embedder, self.augment)
        return [part for part in parts if part is not None]

    @property
    def pinned(self) -> dict[str, Settings]:
        return {part.role: part.pinned for part in self.parts if part.pinned}

    @property
    def generative(self) -> bool:
        return any(issubclass(part.method, GenerativeEmbedder) for part in self.parts)

    @property
    def outside(self) -> bool:
        return any(issubclass(part.method, OutsideEmbedder) for part in self.parts)

    def require_workable(self, dataset: Dataset) -> None:
        """Decline, with the reason, a combination that cannot work."""
        scorer = self.scorer.method if self.scorer else None
        if self.embedder is None:
            if self.segmenter.method.needs_embedder or self.segmenter.method.needs_scores:
                raise Declined(
                    f"'{self.segmenter.method.name}' compares classes by their semantics, "
                    "so it needs an --embedder"
                )
            if scorer is None or not scorer.names_classes:
                raise Declined(f"'{self}' names no class, so it needs an --embedder to do that")
        learns_semantics = self.embedder is not None and not self.outside
        if dataset.semantics is None and (learns_semantics or (scorer and scorer.uses_semantics)):
            raise Declined(f"{dataset.name} has no class semantics")
        for part in self.parts:
            if part.method.needs_shared_space and not dataset.shares_space:
                raise Declined(
                    f"'{part.method.name}' compares rows with class vectors directly, and those "
                    f"of {dataset.name} do not share a space"
                )
        if self.embedder and not len(dataset.unseen_classes):
            raise Declined(f"{dataset.name} has no unseen class for an embedder to name")
        if self.augment and not learns_semantics:
            raise Declined("--augment needs an embedder that is trained here")


def pipeline_name(methods: Sequence[str], pinned: Mapping[str, Mapping[str, Any]]) -> str:
    pins = pin_texts(pinned)
    return " + ".join(methods) + (f" ({', '.join(pins)})" if pins else "")


def pin_texts(pinned: Mapping[str, Mapping[str, Any]]) -> list[str]:
    """As `--set` takes them."""
    return sorted(f"{role}.{k}={v}" for role, pins in pinned.items() for k, v in pins.items())
