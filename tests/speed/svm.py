"""The RBF SVMs at SUN's shape, against one `SVC` a class. Usage: python -m tests.speed.svm"""

from sklearn.svm import SVC

import gzsl_bench
from gzsl_methods.scorers.wsvm import WSvm
from gzsl_methods.svm.kernels import Kernel
from tests.helpers import training_set
from tests.speed.timing import main, report, timed

_TIMED_CLASSES = 5


def sun():
    train, _ = training_set(gzsl_bench.synthetic_dataset(14_340, 2048, 645, 72, 102))
    ours, model = timed(WSvm().fit, train)
    once, kernel = timed(Kernel, model.gamma, model.scaler_(train.features))
    gram, svc = kernel.gram.astype(float), SVC(kernel="precomputed", C=model.C)
    some, _ = timed(lambda: [svc.fit(gram, train.labels == c) for c in range(_TIMED_CLASSES)])
    theirs = once + some * train.n_classes / _TIMED_CLASSES
    report("W-SVM with its folds, against SVCs without folds on a shared matrix", ours, theirs)


if __name__ == "__main__":
    main({"sun": sun})
