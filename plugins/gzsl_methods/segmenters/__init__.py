"""Registers the built-in segmenters."""

from gzsl_bench.api import Segmenter, hookimpl
from gzsl_methods.segmenters.bootstrap import Bootstrap
from gzsl_methods.segmenters.cosmo import Cosmo
from gzsl_methods.segmenters.fixed import Fixed
from gzsl_methods.segmenters.ks import KolmogorovSmirnov
from gzsl_methods.segmenters.none import NoSegmenter
from gzsl_methods.segmenters.quantile import Quantile
from gzsl_methods.segmenters.stacking import Stacking
from gzsl_methods.segmenters.threshold_dist import ThresholdDistribution


@hookimpl
def gzsl_segmenters() -> list[type[Segmenter]]:
    return [
        Bootstrap,
        Cosmo,
        Fixed,
        KolmogorovSmirnov,
        NoSegmenter,
        Quantile,
        Stacking,
        ThresholdDistribution,
    ]
