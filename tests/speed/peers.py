"""Our methods against their usual forms. Usage: python -m tests.speed.peers [NAME ...]"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from sklearn.svm import SVC, LinearSVC

import gzsl_bench
from gzsl_methods.common.scaling import Scaler
from gzsl_methods.scorers.wsvm import WSvm
from tests.helpers import training_set
from tests.plain_gan import PlainGan, fast_gan
from tests.speed.timing import best_of, main, report, run_command, timed


def wsvm():
    dataset = gzsl_bench.load_dataset("cub")
    train, split = training_set(dataset)
    batch = dataset.features[split.batch_rows]

    def ours():
        model = WSvm(kernel="rbf", scaling="none", C=1.0).fit(training_set(dataset)[0])
        model.score(batch)
        return model

    model, seconds = ours(), best_of(3, ours)
    fitting, stock = timed(
        lambda: [SVC().fit(train.features, train.labels == c) for c in range(train.n_classes)]
    )
    scoring, expected = timed(lambda: np.transpose([m.decision_function(batch) for m in stock]))
    report("W-SVM fit and scoring on CUB, with out-of-fold scores", seconds, fitting + scoring)
    print(
        f"  largest gap between decision values: {abs(model.decisions(batch) - expected).max():.1e}"
    )
    command = "--dataset cub --segmenter ks --embedder dm --out {scratch}"
    with TemporaryDirectory() as cache:
        cold, memory = run_command(command, cache)
        report("the cold ks/dm command, against the stock fit alone", cold, fitting, memory)
        report("its repeat, against the cold run", run_command(command, cache)[0], cold)


def linear():
    def rows_of(*shape):
        dataset = gzsl_bench.synthetic_dataset(*shape)
        train, split = training_set(dataset)
        is_seen = split.batch_labels < split.n_seen
        return train, dataset.features[split.batch_rows[is_seen]], split.batch_labels[is_seen]

    def ours(train):
        return WSvm(kernel="linear", scaling="centred-l2", C=1.0).fit(train)

    train, _, _ = rows_of(25_000, 2048, 1000, 360)
    rows = Scaler.fit("centred-l2", train.features)(train.features).astype(np.float64)
    sample = range(0, 1000, 50)
    peer = timed(lambda: [LinearSVC().fit(rows, train.labels == c) for c in sample])[0]
    report("linear W-SVM, 1,000 classes, with out-of-fold scores", timed(ours, train)[0], 50 * peer)

    train, batch, labels = rows_of(2500, 2048, 100, 36)
    model = ours(train)
    peer = LinearSVC().fit(model.scaler_(train.features), train.labels)
    print(
        f"  accuracy on 100 classes: {np.mean(model.decisions(batch).argmax(1) == labels):.2%}, "
        f"LinearSVC {peer.score(model.scaler_(batch), labels):.2%}"
    )


def _gan_iteration_seconds(width):
    fast = fast_gan(width, semantic=312, hidden=4096, classes=150)
    data = torch.rand(2000, width), torch.randint(150, (2000,)), torch.rand(150, 312)
    models = fast, PlainGan(fast)
    rounds = [[best_of(1, lambda m=m: m.iterate(*data)) for m in models] for _ in range(12)]
    return np.median(rounds[2:], axis=0)


def gan():
    report("an f-CLSWGAN iteration at 2,048 / 312 / 4,096", *_gan_iteration_seconds(2048))
    iterations = 56 * -(-3760 // 64)
    seconds, _ = run_command("--dataset cub --embedder fclswgan --validation-only --out {scratch}")
    plain = iterations * _gan_iteration_seconds(1000)[1]
    report("the default's validation on CUB, against the plain published form's", seconds, plain)


def gp():
    def seconds(dataset, embedder):
        return timed(gzsl_bench.run, dataset, embedder=embedder, cache=False)[0]

    cub = gzsl_bench.load_dataset("cub")
    seconds("synthetic", "gp,cn-zsl")
    report(
        "gp against cn-zsl on CUB, tuning and fitting", seconds(cub, "gp"), seconds(cub, "cn-zsl")
    )
    wide = gzsl_bench.synthetic_dataset(11_788, 4096, 150, 50, 312)
    report("gp at CUB's shape with 4,096 features", seconds(wide, "gp"))


def grid():
    def cold(options):
        with TemporaryDirectory() as out:
            seconds, _ = run_command(f"--dataset cub {options} --out {out}")
            return seconds, [gzsl_bench.load_record(path) for path in Path(out).rglob("*.json")]

    scorers, embedders = ("wsvm", "softmax-evt"), ("dm", "mlp-prototype", "gp")
    alone = [cold(f"--task open-set --scorer {name}") for name in scorers]
    alone += [cold(f"--embedder {name}") for name in embedders]
    commands, fits = np.sum([(seconds, record.seconds) for seconds, (record,) in alone], axis=0)
    names = f"--scorer {','.join(scorers)} --embedder {','.join(embedders)}"
    for jobs in (1, 2):
        gates = "ks,threshold-dist,bootstrap,fixed,stacking,none"
        seconds, records = cold(f"{names} --segmenter {gates} --jobs {jobs}")
        print(
            f"the grid of {len(records)} with --jobs {jobs}: {seconds:.1f} s, "
            f"{seconds / commands:.2f} times its five stages as commands ({commands:.1f} s), "
            f"{seconds / fits:.2f} times their fits alone ({fits:.1f} s)"
        )


if __name__ == "__main__":
    main({f.__name__: f for f in (wsvm, linear, gan, gp, grid)})
