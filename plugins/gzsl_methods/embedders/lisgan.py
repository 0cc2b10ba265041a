"""LisGAN: f-CLSWGAN, whose fake rows are drawn towards the "soul samples" of their class.

A seen class's soul samples s are the centres of k clusters of its rows. With m the mean of 20 fake
rows of a class, the generator adds to f-CLSWGAN's loss

    λ₁ E minₛ ‖G(z, a) - s‖² + λ₂ E minₛ ‖m - s‖²

The paper's second classifier, which trains on the most confident test rows, is left out. So the
method is inductive.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from gzsl_bench.api import Citation, Count, Floats, Ints, NonNegative
from gzsl_methods.embedders.fclswgan import FClsWgan

if TYPE_CHECKING:
    from torch import Tensor

    from gzsl_methods.neural.game import Game, Minibatch

_ROWS_IN_A_MEAN = 20
_MEANS_IN_A_STEP = 4
"""The authors take every class's mean at every step, which costs far more than all the rest."""


@dataclass
class LisGan(FClsWgan):
    """LisGAN: f-CLSWGAN with fake rows kept near their class's cluster centres."""

    souls: Count = 3
    """k."""
    row_loss: NonNegative = 0.001
    """λ₁."""
    mean_loss: NonNegative = 0.01
    """λ₂."""

    name = "lisgan"
    version = 1
    display_name = "LisGAN"
    citation = Citation(
        title="Leveraging the Invariant Side of Generative Zero-Shot Learning",
        authors=("Jingjing Li", "Mengmeng Jing", "Ke Lu", "Zhengming Ding", "Lei Zhu", "Zi Huang"),
        venue="CVPR",
        year=2019,
        url="https://arxiv.org/abs/1904.04092",
        code="https://github.com/lijin118/LisGAN",
    )
    checked = "Against its authors' code, as read."
    presets = {}

    def generator_loss(self, game: Game, batch: Minibatch) -> Tensor:
        import torch

        from gzsl_methods.neural.training import as_array, tensor

        def cluster() -> Tensor:
            found = soul_samples(
                as_array(game.rows), game.train.labels, self.souls, game.train.seed
            )
            return tensor(found, game.train.device)

        souls = game.train.shared(("soul samples", self.souls), cluster)

        def distance(rows: Tensor, labels: Tensor) -> Tensor:
            own = souls.index_select(0, labels)
            nearest = (rows.detach()[:, None] - own).square().sum(dim=2).argmin(dim=1)
            return (rows - souls[labels, nearest]).square().sum(dim=1).mean()

        classes = torch.randint(len(souls), (_MEANS_IN_A_STEP,), device=souls.device)
        repeated = game.semantics[classes].repeat_interleave(_ROWS_IN_A_MEAN, dim=0)
        made = game.generator(torch.cat([batch.vectors, repeated]))
        fake, others = made.split([len(batch.vectors), len(repeated)])
        means = others.view(_MEANS_IN_A_STEP, _ROWS_IN_A_MEAN, -1).mean(dim=1)
        return (
            self.loss_of_fakes(game, batch, fake)
            + self.row_loss * distance(fake, batch.labels)
            + self.mean_loss * distance(means, classes)
        )


def soul_samples(rows: Floats, labels: Ints, count: int, seed: int) -> Floats:
    """Classes × `count` × features, by k-means. A class with too few rows repeats its centres."""
    from scipy.cluster.vq import kmeans

    rng, souls = np.random.default_rng(seed), []
    for label in range(labels.max() + 1):
        members = rows[labels == label]
        centres, _ = kmeans(members, rng.permutation(members)[:count])
        souls.append(np.resize(centres, (count, rows.shape[1])))
    return np.stack(souls)
