"""The papers' ablations, and those that vary a pipeline's roles or settings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from gzsl_bench.errors import UsageError, unknown
from gzsl_bench.fitting.pipeline import ROLES, Pipeline
from gzsl_bench.plan import expand
from gzsl_bench.registry import Registry
from gzsl_bench.suite import Grid


@dataclass(frozen=True)
class Ablation:
    name: str
    title: str
    variants: Mapping[str, Sequence[Grid]]
    """For each row of the table, one pipeline a task."""
    figure: str | None = None

    def pipelines(self, registry: Registry) -> dict[str, list[Pipeline]]:
        return {
            label: [pipeline for grid in grids for pipeline in grid.pipelines(registry)]
            for label, grids in self.variants.items()
        }


def _both_tasks(segmenter: str, **pins: str) -> list[Grid]:
    fixed = {f"segmenter.{name}": value for name, value in pins.items()}
    return [Grid(task, segmenter=segmenter, set=fixed) for task in ("gzsl", "open-set")]


def _open_set(scorer: str, segmenter: str = "quantile", embedder: str | None = None) -> list[Grid]:
    return [Grid("open-set", scorer, segmenter, embedder)]


def _gzsl(segmenter: str, embedder: str, **others: Any) -> list[Grid]:
    return [Grid(segmenter=segmenter, embedder=embedder, **others)]


ABLATIONS = (
    Ablation(
        "dong-3",
        "Dong et al., Table 3: bootstrapping and the K-S test",
        {
            "bootstrap and K-S": _both_tasks("ks"),
            "K-S alone (A)": _both_tasks("ks", preset="fixed-start"),
            "bootstrap alone (B)": _both_tasks("bootstrap"),
            "neither (C)": _both_tasks("fixed"),
        },
        figure="domains",
    ),
    Ablation(
        "dong-4",
        "Dong et al., Table 4: open-set methods",
        {
            "attribute baseline": _open_set("attribute-baseline"),
            "binary SVM": _open_set("binary-svm"),
            "W-SVM": _open_set("wsvm", "fixed"),
            "one-class SVM": _open_set("one-class-svm"),
            "OpenMax (OSDN)": _open_set("openmax"),
            "LOF": _open_set("lof", embedder="dm"),
            "W-SVM, bootstrap and K-S": _open_set("wsvm", "ks"),
        },
    ),
    Ablation(
        "wang-2",
        "Wang et al., Table 2: calibrated stacking (CS) and domain segmentation (DS)",
        {
            "baseline": _gzsl("none", "mlp-prototype"),
            "+ CS": _gzsl("stacking", "mlp-prototype"),
            "+ DS": _gzsl("threshold-dist", "mlp-prototype", set={"segmenter.offset": 0}),
            "+ DS + CS": _gzsl("threshold-dist", "mlp-prototype"),
        },
        figure="temperature",
    ),
    Ablation(
        "wang-3",
        "Wang et al., Table 3: synthetic rows against calibrated stacking (CS)",
        {
            "baseline": _gzsl("none", "mlp-plain"),
            "+ f-CLSWGAN": _gzsl("none", "mlp-plain", augment="fclswgan"),
            "+ CS": _gzsl("stacking", "mlp-plain"),
        },
        figure="distances",
    ),
)


def named_ablation(name: str) -> Ablation:
    known = {ablation.name: ablation for ablation in ABLATIONS}
    if name.strip().lower() not in known:
        raise unknown("ablation", name, known)
    return known[name.strip().lower()]


def varied(base: Grid, vary: Sequence[str], registry: Registry) -> Ablation:
    """Each of `vary` is `ROLE=NAMES`, `ROLE.SETTING=VALUES`, or `ROLE.SETTING` for its search."""
    pipeline, *others = base.pipelines(registry)
    if others:
        raise UsageError("name one pipeline to vary, such as --segmenter ks --embedder dm")
    # With every role named, varying one leaves the others as they are.
    names: dict[str, Any] = {part.role: part.method.name for part in pipeline.parts}
    base = replace(base, **names)
    axes = [_axis(text, pipeline, registry) for text in vary]
    variants = {"as given": [base]}
    for changes in product(*axes):
        roles: dict[str, Any] = {key: value for key, value in changes if key in ROLES}
        pins = {key: value for key, value in changes if key not in ROLES}
        label = ", ".join(f"{key}={value}" for key, value in changes)
        variants[label] = [replace(base, **roles, set=base.set | pins)]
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
