"""Where the built-in datasets, their splits and their encoders were published."""

from gzsl_bench.api import Citation


def _paper(title: str, authors: str, venue: str, year: int, url: str = "") -> Citation:
    return Citation(
        title=title, authors=tuple(authors.split(", ")), venue=venue, year=year, url=url
    )


APY = _paper(
    "Describing Objects by their Attributes",
    "Ali Farhadi, Ian Endres, Derek Hoiem, David Forsyth",
    "CVPR",
    2009,
)
AWA1 = _paper(
    "Learning to Detect Unseen Object Classes by Between-Class Attribute Transfer",
    "Christoph H. Lampert, Hannes Nickisch, Stefan Harmeling",
    "CVPR",
    2009,
)
BANKING77 = _paper(
    "Efficient Intent Detection with Dual Sentence Encoders",
    "Iñigo Casanueva, Tadas Temčinas, Daniela Gerz, Matthew Henderson, Ivan Vulić",
    "Workshop on Natural Language Processing for Conversational AI",
    2020,
    "https://arxiv.org/abs/2003.04807",
)
CALTECH101 = _paper(
    "Learning Generative Visual Models from Few Training Examples: "
    "An Incremental Bayesian Approach Tested on 101 Object Categories",
    "Li Fei-Fei, Rob Fergus, Pietro Perona",
    "CVPR Workshop on Generative-Model Based Vision",
    2004,
)
CIFAR = _paper(
    "Learning Multiple Layers of Features from Tiny Images",
    "Alex Krizhevsky",
    "Technical report, University of Toronto",
    2009,
    "https://www.cs.toronto.edu/~kriz/learning-features-2009-TR.pdf",
)
CLINC150 = _paper(
    "An Evaluation Dataset for Intent Classification and Out-of-Scope Prediction",
    "Stefan Larson, Anish Mahendran, Joseph J. Peper, Christopher Clarke, Andrew Lee, "
    "Parker Hill, Jonathan K. Kummerfeld, Kevin Leach, Michael A. Laurenzano, Lingjia Tang, "
    "Jason Mars",
    "EMNLP-IJCNLP",
    2019,
    "https://arxiv.org/abs/1909.02027",
)
BASE_TO_NEW = _paper(
    "Conditional Prompt Learning for Vision-Language Models",
    "Kaiyang Zhou, Jingkang Yang, Chen Change Loy, Ziwei Liu",
    "CVPR",
    2022,
    "https://arxiv.org/abs/2203.05557",
)
CUB = _paper(
    "The Caltech-UCSD Birds-200-2011 Dataset",
    "Catherine Wah, Steve Branson, Peter Welinder, Pietro Perona, Serge Belongie",
    "Technical report CNS-TR-2011-001, California Institute of Technology",
    2011,
)
DIGITS = _paper(
    "Optical Recognition of Handwritten Digits",
    "Ethem Alpaydin, Cenk Kaynak",
    "UCI Machine Learning Repository",
    1998,
    "https://doi.org/10.24432/C50P49",
)
FLOWERS = _paper(
    "Automated Flower Classification over a Large Number of Classes",
    "Maria-Elena Nilsback, Andrew Zisserman",
    "Indian Conference on Computer Vision, Graphics and Image Processing",
    2008,
)
FLOWER_SENTENCES = _paper(
    "Learning Deep Representations of Fine-Grained Visual Descriptions",
    "Scott Reed, Zeynep Akata, Honglak Lee, Bernt Schiele",
    "CVPR",
    2016,
    "https://arxiv.org/abs/1605.05395",
)
SENTENCE_BERT = _paper(
    "Sentence-BERT: Sentence Embeddings using Siamese BERT-Networks",
    "Nils Reimers, Iryna Gurevych",
    "EMNLP-IJCNLP",
    2019,
    "https://arxiv.org/abs/1908.10084",
)
SIGLIP = _paper(
    "Sigmoid Loss for Language Image Pre-Training",
    "Xiaohua Zhai, Basil Mustafa, Alexander Kolesnikov, Lucas Beyer",
    "ICCV",
    2023,
    "https://arxiv.org/abs/2303.15343",
)
SUN = _paper(
    "SUN Attribute Database: Discovering, Annotating, and Recognizing Scene Attributes",
    "Genevieve Patterson, James Hays",
    "CVPR",
    2012,
)
XIAN = _paper(
    "Zero-Shot Learning: A Comprehensive Evaluation of the Good, the Bad and the Ugly",
    "Yongqin Xian, Christoph H. Lampert, Bernt Schiele, Zeynep Akata",
    "IEEE Transactions on Pattern Analysis and Machine Intelligence",
    2019,
    "https://arxiv.org/abs/1707.00600",
)
