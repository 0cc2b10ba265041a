"""EXEM's regression and the transductive mixtures against their plain forms, at a board's size.

python -m tests.speed.rivals [exem] [mixtures]
"""

import numpy as np
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import normalize
from sklearn.svm import NuSVR

from gzsl_bench.api import TrainingSet
from gzsl_methods.common.nu_svr import fit_nu_svr
from gzsl_methods.image_text import Stata, Transclip
from gzsl_methods.image_text.cosines import cosine_spread
from tests import plain_mixtures
from tests.speed.timing import best_of, main, report


def exem():
    rng = np.random.default_rng(0)
    kernel = rbf_kernel(normalize(rng.normal(size=(150, 30))), gamma=0.25)
    targets = kernel @ rng.normal(size=(150, 500)) / np.arange(5, 505)

    def libsvm():
        return [NuSVR(kernel="precomputed", C=0.3).fit(kernel, target) for target in targets.T]

    ours = best_of(3, lambda: fit_nu_svr(kernel, targets, 0.3, 0.5, 5e-4))
    report("500 ν-SVRs on 150 classes", ours, best_of(3, libsvm))


def mixtures():
    rng = np.random.default_rng(0)
    vectors = normalize(rng.normal(size=(77, 384))).astype(np.float32)
    labels = np.arange(1000) % 58
    rows, batch = (
        normalize(vectors[classes] + rng.normal(0, 0.1, (1000, 384))).astype(np.float32)
        for classes in (labels, np.arange(1000) % 77)
    )

    def train():
        return TrainingSet(features=rows, labels=labels, semantics=vectors[:58])

    sharpness = 20 * cosine_spread(train())
    report(
        "stata",
        best_of(3, lambda: Stata(sharpness, smoothing=1).fit(train()).score(batch, vectors)),
        best_of(1, lambda: plain_mixtures.stata(batch, vectors, 20)),
    )
    report(
        "transclip",
        best_of(3, lambda: Transclip(sharpness).fit(train()).score(batch, vectors)),
        best_of(1, lambda: plain_mixtures.transclip(batch, vectors, 20, 0.5, 0.02, rows, labels)),
    )


if __name__ == "__main__":
    main({"exem": exem, "mixtures": mixtures})
