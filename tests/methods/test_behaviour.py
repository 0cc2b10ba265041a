from dataclasses import replace

import numpy as np
import pytest

import gzsl_bench
from gzsl_methods.embedders.fclswgan import FClsWgan
from gzsl_methods.neural import training
from tests.helpers import only_record, training_set
from tests.odd_batches import transductive_gains

EMBEDDERS = [i["name"] for i in gzsl_bench.catalogue() if i["kind"] == "embedder" and i["search"]]


@pytest.mark.parametrize("embedder", ["gp", *EMBEDDERS])
def test_every_embedder_transfers_to_unseen_classes(embedder, small, shared):
    method = gzsl_bench.Registry.discover().get("embedder", embedder).item
    dataset = shared if method.needs_shared_space else small
    assert only_record(dataset, embedder=embedder).metrics["zsl"] > 1.5 * 100 / 5


def test_an_interrupted_gan_resumes_to_the_same_result(small, tmp_path, monkeypatch):
    monkeypatch.setattr(training, "CHECKPOINT_SECONDS", 0)
    train, _ = training_set(small)
    reported = []

    def stop_halfway(share):
        if share == 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        FClsWgan(epochs=6).fit(replace(train, workspace=tmp_path, progress=stop_halfway))
    resumed = FClsWgan(epochs=6).fit(replace(train, workspace=tmp_path, progress=reported.append))
    assert len(reported) == 4
    np.testing.assert_array_equal(
        resumed.synthesize()[0], FClsWgan(epochs=6).fit(train).synthesize()[0]
    )


def test_adapting_to_an_odd_batch_costs_at_most_a_point():
    """On artificial rows, so that no real test label can steer the method."""
    gains = transductive_gains(gzsl_bench.load_dataset("synthetic"), seeds=2)
    assert min(gains.values()) > -1, gains
