"""The minibatch trainer of every embedder that is a network and a loss."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from gzsl_bench.api import Count, Embedder, Floats, NonNegative, Positive, Size, TrainingSet
from gzsl_methods.common.geometry import row_blocks
from gzsl_methods.common.scaling import Scaling, class_vector_scaler, scaled_features

if TYPE_CHECKING:
    from torch import Tensor, nn

    from gzsl_methods.neural.optimisers import Optimiser

_SMALL_ROWS, _MIN_STEPS_PER_EPOCH = 3072, 12
"""Batches shrink on a small dataset, so that it gets enough steps."""


@dataclass
class OnNetwork(Embedder):
    scaling: Scaling = "centred-l2"
    semantic_scaling: Scaling = "centred-l2"
    rate: Positive = 1e-3
    decay: NonNegative = 0.0
    batch: Count = 256
    epochs: Count = 20

    uses_device = True

    @abstractmethod
    def build(self, train: TrainingSet, semantics: Tensor) -> nn.Module:
        """The untrained network. `semantics` holds the training classes' scaled vectors."""

    @abstractmethod
    def compatibility(self, rows: Tensor, vectors: Tensor) -> Tensor:
        """Rows × classes, from `self.network_`."""

    @abstractmethod
    def loss(self, rows: Tensor, labels: Tensor, semantics: Tensor) -> Tensor: ...

    def memory(self, size: Size) -> int:
        return 2 * size.transformed_bytes

    def optimiser(self) -> Optimiser:
        from gzsl_methods.neural.optimisers import Adam

        return Adam(self.network_.parameters(), self.rate, self.decay)

    def rate_at(self, epoch: int) -> float:
        """It may not depend on `epochs`: a longer fit resumes from a shorter one."""
        return self.rate

    def numbers_per_row(self, n_classes: int) -> int:
        """The largest intermediate result of `compatibility`, which sizes the scoring blocks."""
        return n_classes

    def fit(self, train: TrainingSet) -> Self:
        from gzsl_methods.neural import training

        self.device_ = train.device
        self.scaler_, scaled = scaled_features(train, self.scaling)
        self.vector_scaler_ = class_vector_scaler(train, self.semantic_scaling)
        rows, labels, semantics = (
            training.tensor(array, train.device)
            for array in (scaled, train.labels, self.vector_scaler_(train.semantics))
        )
        with training.seeded(train.seed):
            self.network_ = self.build(train, semantics).to(train.device)
        optimiser = self.optimiser()
        batch = self.batch
        if len(rows) < _SMALL_ROWS:
            batch = max(min(batch, len(rows) // _MIN_STEPS_PER_EPOCH), 1)

        def run_epoch(epoch: int) -> None:
            optimiser.rate = self.rate_at(epoch)
            for chosen in training.batches(rows, batch):
                loss = self.loss(rows.index_select(0, chosen), labels[chosen], semantics)
                optimiser.descend(loss)

        state: training.State = {"network": self.network_, "optimiser": optimiser}
        settings = training.settings_of(self, but=["epochs"])
        training.run_epochs(train, settings, self.epochs, state, run_epoch)
        self.network_.eval().requires_grad_(False)
        return self

    def score(self, features: Floats, semantics: Floats) -> Floats:
        from gzsl_methods.neural.training import as_array, tensor

        vectors = tensor(self.vector_scaler_(semantics), self.device_)
        rows = tensor(self.scaler_(features), self.device_)
        # Filled in place: small results kept among large temporaries would fragment the heap.
        scores = np.empty((len(rows), len(semantics)), np.float32)
        for block in row_blocks(np.arange(len(rows)), self.numbers_per_row(len(semantics))):
            scores[block] = as_array(self.compatibility(rows[block[0] : block[-1] + 1], vectors))
        return scores
