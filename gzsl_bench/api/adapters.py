"""Makes a scorer of a scikit-learn estimator."""

import sys
from dataclasses import make_dataclass
from typing import Any, ClassVar, Self

import numpy as np

from gzsl_bench.api.evidence import SeenScores
from gzsl_bench.api.methods import Scorer, SearchSpace, listed
from gzsl_bench.api.training import TrainingSet
from gzsl_bench.data.checks import Floats

_TOP_CLASSES = 5


class _EstimatorScorer(Scorer):
    estimator: ClassVar[Any]

    def fit(self, train: TrainingSet) -> Self:
        from sklearn.base import clone

        model = clone(self.estimator)
        for name, value in model.get_params().items():
            setting = name.rpartition("__")[2]
            if setting == "random_state" and value is None:
                model.set_params(**{name: train.seed})
            elif setting == "novelty":
                # LocalOutlierFactor scores new rows only in this mode.
                model.set_params(**{name: True})
        model.set_params(**{k: v for k, v in vars(self).items() if not k.endswith("_")})
        self.model_ = model.fit(train.features, train.labels if self.names_classes else None)
        return self

    def score(self, features: Floats) -> SeenScores:
        if not self.names_classes:
            return SeenScores(-self.model_.score_samples(features))
        probabilistic = hasattr(self.model_, "predict_proba")
        fit = (self.model_.predict_proba if probabilistic else self.model_.decision_function)(
            features
        )
        if fit.ndim == 1:
            fit = np.column_stack([-fit, fit])
        classes = np.argsort(-fit, axis=1, kind="stable")[:, :_TOP_CLASSES]
        best = np.take_along_axis(fit, classes, axis=1)
        return SeenScores(-best[:, 0], classes, best.clip(0, 1) if probabilistic else None)


def sklearn_scorer(name: str, estimator: Any, search: SearchSpace | None = None) -> type[Scorer]:
    """A scorer class for a classifier, an outlier detector, or a pipeline that ends in one.

    The parameters in `search` become its settings.
    """
    from sklearn.base import is_classifier

    if not (is_classifier(estimator) or hasattr(estimator, "score_samples") or _is_lof(estimator)):
        raise TypeError(f"{estimator!r} is neither a classifier nor has `score_samples`")
    search = listed(search or {})
    parameters = estimator.get_params()
    if unknown := search.keys() - parameters.keys():
        raise TypeError(f"{estimator!r} has no parameter {', '.join(sorted(unknown))}")
    settings = [(key, type(values[0]), values[0]) for key, values in search.items()]
    namespace = {
        "name": name,
        "estimator": estimator,
        "search": search,
        "names_classes": is_classifier(estimator),
        "__doc__": " ".join(repr(estimator).split()),
    }
    scorer = make_dataclass(name, settings, bases=(_EstimatorScorer,), namespace=namespace)
    # As namedtuple does: the class belongs to the caller's module, whose source keys the cache.
    scorer.__module__ = sys._getframe(1).f_globals.get("__name__", "__main__")
    return scorer


def _is_lof(estimator: Any) -> bool:
    return any(name.rpartition("__")[2] == "novelty" for name in estimator.get_params())
