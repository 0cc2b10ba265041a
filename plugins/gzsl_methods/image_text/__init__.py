"""Registers the methods for rows and class vectors that share a space."""

from gzsl_bench.api import Embedder, Scorer, hookimpl
from gzsl_methods.image_text.clip_adapter import ClipAdapter
from gzsl_methods.image_text.gda import Gda
from gzsl_methods.image_text.mcm import Mcm
from gzsl_methods.image_text.proker import Proker
from gzsl_methods.image_text.stata import Stata
from gzsl_methods.image_text.tip_adapter import TipAdapter
from gzsl_methods.image_text.transclip import Transclip
from gzsl_methods.image_text.zero_shot import ZeroShot


@hookimpl
def gzsl_embedders() -> list[type[Embedder]]:
    return [ClipAdapter, Gda, Proker, Stata, TipAdapter, Transclip, ZeroShot]


@hookimpl
def gzsl_scorers() -> list[type[Scorer]]:
    return [Mcm]
