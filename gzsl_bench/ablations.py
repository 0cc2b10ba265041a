"""An ablation's pipelines, and the ablations that vary a pipeline's roles or settings."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import Any

from gzsl_bench.api import Ablation
from gzsl_bench.errors import UsageError, unknown
from gzsl_bench.fitting.pipeline import ROLES, Pipeline
from gzsl_bench.plan import expand
from gzsl_bench.registry import Registry
from gzsl_bench.suite import Grid


def named_ablation(name: str, registry: Registry) -> Ablation:
    return registry.get("ablation", name.strip()).item


def ablation_pipelines(ablation: Ablation, registry: Registry) -> dict[str, list[Pipeline]]:
    return {
        label: [pipeline for grid in grids for pipeline in Grid(**grid).pipelines(registry)]
        for label, grids in ablation.variants.items()
    }


def varied(base: Grid, vary: Sequence[str], registry: Registry) -> Ablation:
    """Each of `vary` is `ROLE=NAMES`, `ROLE.SETTING=VALUES`, or `ROLE.SETTING` for its search."""
    pipeline, *others = base.pipelines(registry)
    if others:
        raise UsageError("name one pipeline to vary, such as --segmenter ks --embedder dm")
    # With every role named, varying one leaves the others as they are.
    methods: dict[str, Any] = {part.role: part.method for part in pipeline.parts}
    base = replace(base, **methods)
    axes = [_axis(text, pipeline, registry) for text in vary]
    variants = {"as given": [vars(base)]}
    for changes in product(*axes):
        roles: dict[str, Any] = {key: value for key, value in changes if key in ROLES}
        if "segmenter" in roles:
            gate = registry.get("segmenter", roles["segmenter"]).item
            roles |= {} if gate.default_scorer else {"scorer": None}
        pins = {key: value for key, value in changes if key not in ROLES}
        label = ", ".join(f"{key}={value}" for key, value in changes)
        variants[label] = [vars(replace(base, **roles, set=base.set | pins))]
    return Ablation("varied", f"Variants of {pipeline}", variants)


def _axis(text: str, pipeline: Pipeline, registry: Registry) -> list[tuple[str, object]]:
    target, equals, values = (piece.strip() for piece in text.partition("="))
    role, _, setting = target.lower().partition(".")
    for known in ROLES:
        if role == known and not setting:
            kind = "embedder" if known == "augment" else known
            return [(role, name) for name in expand(values or "all", kind, registry)]
    if equals:
        return [(target, value.strip()) for value in values.split(",")]
    searched = {
        f"{part.role}.{name}".lower(): options
        for part in pipeline.parts
        for name, options in part.method.search.items()
    }
    if target.lower() not in searched:
        raise UsageError(f"{unknown('tuned setting', target, searched)} Or give values: NAME=1,2")
    return [(target, value) for value in searched[target.lower()]]
