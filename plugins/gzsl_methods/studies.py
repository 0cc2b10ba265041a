"""Registers the papers' ablations, and the pipelines that run when none is named."""

from typing import Any

from gzsl_bench.api import Ablation, Defaults, hookimpl

_Row = list[dict[str, Any]]


@hookimpl
def gzsl_defaults() -> Defaults:
    return Defaults(
        scorer="gp",
        embedder="gp",
        segmenter_for_scorers="quantile",
        segmenter_for_embedders="stacking",
        ungated="none",
        showcase=("ks", "threshold-dist"),
    )


def _both_tasks(segmenter: str, **pins: str) -> _Row:
    fixed = {f"segmenter.{name}": value for name, value in pins.items()}
    return [{"task": task, "segmenter": segmenter, "set": fixed} for task in ("gzsl", "open-set")]


def _open_set(scorer: str, segmenter: str = "quantile", embedder: str | None = None) -> _Row:
    return [{"task": "open-set", "scorer": scorer, "segmenter": segmenter, "embedder": embedder}]


def _gzsl(segmenter: str, embedder: str, **others: Any) -> _Row:
    return [{"segmenter": segmenter, "embedder": embedder, **others}]


@hookimpl
def gzsl_ablations() -> list[Ablation]:
    return [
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
    ]
