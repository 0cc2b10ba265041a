"""A one-class SVM for each class."""

import numpy as np

from gzsl_bench.api import Floats, TrainingSet
from gzsl_methods.common.scaling import Scaler
from gzsl_methods.common.weibull import WeibullTails
from gzsl_methods.svm.kernels import Kernel, KernelSums


class OneClassMachines:
    """RBF machines, each with a kernel scaled to its own class."""

    def __init__(self, scaler: Scaler, train: TrainingSet, gamma: float, nu: float = 0.1) -> None:
        from sklearn.svm import OneClassSVM

        self._scaler = scaler
        self._machines: list[KernelSums] = []
        own_decisions = []
        for label in range(train.n_classes):
            members = train.labels == label
            kernel = Kernel(gamma, scaler(train.features[members]))
            gram = kernel.gram
            machine = OneClassSVM(kernel="precomputed", nu=nu).fit(gram)
            weights = np.zeros((len(gram), 1), np.float32)
            weights[machine.support_, 0] = machine.dual_coef_[0]
            weights /= max(float(machine.offset_[0]), 1e-12)
            self._machines.append(kernel.sums(weights))
            # Without the terms of each row's own group, which no new row has.
            groups = train.groups[members]
            gram[groups[:, None] == groups] = 0
            own_decisions.append((gram @ weights)[:, 0] - 1)
        self._tails = WeibullTails.fit([-values for values in own_decisions], 20)

    def decisions(self, features: Floats) -> Floats:
        """Rows × classes: 0 on a class's boundary, and -1 far outside it."""
        rows = self._scaler(features)
        return np.hstack([sums(rows) for sums in self._machines]) - 1

    def inclusion(self, features: Floats) -> Floats:
        """Rows × classes: the Weibull probability of lying inside each class."""
        return 1 - self._tails.cdf(-self.decisions(features))
