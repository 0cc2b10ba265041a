"""The hooks. Each only registers things; behaviour lives in what it returns."""

from collections.abc import Iterable

import pluggy

from gzsl_bench.api import (
    Ablation,
    BuiltDataset,
    Defaults,
    Embedder,
    FolderDataset,
    Metric,
    OutsideEmbedder,
    RecipeDataset,
    Scorer,
    Segmenter,
)

hookspec = pluggy.HookspecMarker("gzsl_bench")


@hookspec
def gzsl_scorers() -> Iterable[type[Scorer]]:
    """The plugin's scorer classes."""
    return ()


@hookspec
def gzsl_segmenters() -> Iterable[type[Segmenter]]:
    """The plugin's segmenter classes."""
    return ()


@hookspec
def gzsl_embedders() -> Iterable[type[Embedder | OutsideEmbedder]]:
    """The plugin's embedder classes."""
    return ()


@hookspec
def gzsl_datasets() -> Iterable[BuiltDataset | FolderDataset | RecipeDataset]:
    """The plugin's datasets."""
    return ()


@hookspec
def gzsl_metrics() -> Iterable[Metric]:
    """The plugin's metrics."""
    return ()


@hookspec
def gzsl_ablations() -> Iterable[Ablation]:
    """The plugin's ablation tables."""
    return ()


@hookspec
def gzsl_defaults() -> Defaults | None:
    """What runs when no method is named. Only the plugin of the built-in methods gives this."""
