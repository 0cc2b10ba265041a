import numpy as np

from gzsl_bench.protocol.search import maximise


def test_a_threshold_is_not_chosen_by_a_spike():
    space = {"offset": np.linspace(-1, 1, 41).tolist()}

    def objective(settings):
        offset = settings["offset"]
        return 2 if offset == space["offset"][3] else 1 - (offset - 0.25) ** 2

    assert abs(maximise(objective, {"offset": 0.0}, space)[0]["offset"] - 0.25) < 0.06
    assert maximise(objective, {"offset": 0.0}, space, smooth=False)[1] == 2
