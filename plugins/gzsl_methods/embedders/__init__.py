"""Registers the built-in embedders."""

from gzsl_bench.api import Embedder, OutsideEmbedder, hookimpl
from gzsl_methods.embedders.ale import Ale
from gzsl_methods.embedders.cada_vae import CadaVae
from gzsl_methods.embedders.cmt import Cmt
from gzsl_methods.embedders.cn_zsl import CnZsl
from gzsl_methods.embedders.conse import Conse
from gzsl_methods.embedders.cycle_clswgan import CycleClsWgan
from gzsl_methods.embedders.dap import Dap
from gzsl_methods.embedders.dem import Dem
from gzsl_methods.embedders.devise import Devise
from gzsl_methods.embedders.dm import DirectMapping
from gzsl_methods.embedders.eszsl import Eszsl
from gzsl_methods.embedders.exem import Exem
from gzsl_methods.embedders.fclswgan import FClsWgan
from gzsl_methods.embedders.fvaegan import FVaeGan
from gzsl_methods.embedders.gdan import Gdan
from gzsl_methods.embedders.gp import Gp
from gzsl_methods.embedders.gp_transductive import GpTransductive
from gzsl_methods.embedders.latem import Latem
from gzsl_methods.embedders.lisgan import LisGan
from gzsl_methods.embedders.mlp_plain import MlpPlain
from gzsl_methods.embedders.mlp_prototype import MlpPrototype
from gzsl_methods.embedders.precomputed import Precomputed
from gzsl_methods.embedders.relation_net import RelationNet
from gzsl_methods.embedders.sae import Sae
from gzsl_methods.embedders.sje import Sje
from gzsl_methods.embedders.sse import Sse
from gzsl_methods.embedders.sync import Sync
from gzsl_methods.embedders.tf_vaegan import TfVaeGan
from gzsl_methods.embedders.zla import Zla


@hookimpl
def gzsl_embedders() -> list[type[Embedder | OutsideEmbedder]]:
    return [
        Ale,
        CadaVae,
        Cmt,
        CnZsl,
        Conse,
        CycleClsWgan,
        Dap,
        Dem,
        Devise,
        DirectMapping,
        Eszsl,
        Exem,
        FClsWgan,
        FVaeGan,
        Gdan,
        Gp,
        GpTransductive,
        Latem,
        LisGan,
        MlpPlain,
        MlpPrototype,
        Precomputed,
        RelationNet,
        Sae,
        Sje,
        Sse,
        Sync,
        TfVaeGan,
        Zla,
    ]
