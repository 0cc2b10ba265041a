"""cycle-CLSWGAN: f-CLSWGAN, whose fake rows must also lead back to their class vectors.

A linear regressor R from rows to class vectors is fitted on the real rows, and then frozen. The
generator adds λ E ‖R(G(z, a)) - a‖² to f-CLSWGAN's loss.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from gzsl_bench.api import Citation, NonNegative
from gzsl_methods.embedders.fclswgan import FClsWgan

if TYPE_CHECKING:
    from torch import Tensor

    from gzsl_methods.neural.game import Game, Minibatch

_RIDGE = 0.1
"""The regressor's penalty, as a share of a column's mean variance."""


@dataclass
class CycleClsWgan(FClsWgan):
    """cycle-CLSWGAN: f-CLSWGAN with a loss for recovering the class vector from a fake row."""

    cycle_loss: NonNegative = 1.0
    """λ, for class vectors of unit length."""

    name = "cycle-clswgan"
    version = 1
    display_name = "cycle-CLSWGAN"
    citation = Citation(
        title="Multi-modal Cycle-consistent Generalized Zero-Shot Learning",
        authors=("Rafael Felix", "B. G. Vijay Kumar", "Ian Reid", "Gustavo Carneiro"),
        venue="ECCV",
        year=2018,
        url="https://arxiv.org/abs/1808.00136",
        code="https://github.com/rfelixmg/frwgan-eccv18",
    )
    checked = "Against its authors' code, as read."
    presets = {}

    def generator_loss(self, game: Game, batch: Minibatch) -> Tensor:
        from gzsl_methods.neural.products import linear

        key = "regressor", self.semantic_scaling, self.semantic_gain
        weights, bias = game.train.shared(key, lambda: ridge_regressor(game))
        fake = game.generator(batch.vectors)
        errors = (linear(fake, weights, bias) - batch.vectors) / self.semantic_gain
        return (
            self.loss_of_fakes(game, batch, fake)
            + self.cycle_loss * errors.square().sum(dim=1).mean()
        )


def ridge_regressor(game: Game) -> tuple[Tensor, Tensor]:
    """R's weights and bias, in closed form."""
    import torch

    from gzsl_methods.neural.products import product

    rows, targets = game.rows, game.semantics[game.labels]
    centre = rows.mean(dim=0)
    scatter = rows.new_zeros(len(centre), len(centre))
    cross = rows.new_zeros(len(centre), targets.shape[1])
    for block, vectors in zip(rows.split(4096), targets.split(4096), strict=True):
        centred = block - centre
        scatter += product(centred.T, centred)
        cross += product(centred.T, vectors)
    scatter.diagonal().add_(_RIDGE * scatter.diagonal().mean() + 1e-12)
    weights = torch.linalg.solve(scatter.cpu(), cross.cpu()).T.contiguous().to(rows.device)
    return weights, targets.mean(dim=0) - weights @ centre
