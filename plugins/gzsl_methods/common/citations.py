"""The papers that several methods come from."""

from gzsl_bench.api import Citation

DONG = Citation(
    title="Learning the Compositional Spaces for Generalized Zero-shot Learning",
    authors=("Hanze Dong", "Yanwei Fu", "Sung Ju Hwang", "Leonid Sigal", "Xiangyang Xue"),
    venue="arXiv",
    year=2018,
    url="https://arxiv.org/abs/1810.07368",
    code="https://github.com/hendrydong/demo_zsl_domain_division",
)
WANG = Citation(
    title="Domain Segmentation and Adjustment for Generalized Zero-shot Learning",
    authors=("Xinsheng Wang", "Shanmin Pang", "Jihua Zhu"),
    venue="arXiv",
    year=2020,
    url="https://arxiv.org/abs/2002.00226",
)
SCHEIRER = Citation(
    title="Probability Models for Open Set Recognition",
    authors=("Walter J. Scheirer", "Lalit P. Jain", "Terrance E. Boult"),
    venue="IEEE TPAMI",
    year=2014,
    url="https://doi.org/10.1109/TPAMI.2014.2321392",
    code="https://github.com/ljain2/libsvm-openset",
)
