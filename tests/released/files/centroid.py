from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import LogisticRegression, Ridge

from gzsl_bench.api import Embedder, Positive, hookimpl, sklearn_scorer


@dataclass
class Centroid(Embedder):
    """Predicts each class's mean row from its vector."""

    alpha: Positive = 1.0

    name = "centroid"
    search = {"alpha": (0.1, 1.0, 10.0)}

    def fit(self, train):
        self.ridge_ = Ridge(self.alpha).fit(train.semantics[train.labels], train.features)
        return self

    def score(self, features, semantics):
        means = self.ridge_.predict(semantics)
        return features @ means.T - np.square(means).sum(axis=1) / 2


@hookimpl
def gzsl_embedders():
    return [Centroid]


@hookimpl
def gzsl_scorers():
    return [sklearn_scorer("logistic", LogisticRegression(max_iter=500), {"C": (0.1, 1.0)})]
