"""The two papers that several methods come from."""

DONG = "Dong et al., Learning the Compositional Spaces for Generalized Zero-shot Learning"
WANG = "Wang et al., Domain Segmentation and Adjustment for Generalized Zero-shot Learning"
