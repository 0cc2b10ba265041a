"""Makes a reference stand for the final model, though weaker models scored it.

A model fitted on two thirds of the rows finds held-out rows stranger than the final model would.
A threshold taken from those scores accepts too many seen rows: up to 99% where 90% was asked.
"""

import numpy as np

from gzsl_bench.data.checks import Floats

_REMAINING_GAIN = 1.36
"""The gain from 2/3 of the rows to all of them, as a multiple of the gain from 2/3 to 8/9.

It is 1.33 if error falls as 1/n, and 1.41 if it falls as log n.
"""
_ENOUGH_PAIRS = 20


def fully_trained(novelty: Floats, from_thirds: Floats, from_ninths: Floats) -> Floats:
    """A reference's `novelty`, moved to where a model of all the rows would put it.

    `novelty` is from models fitted on two thirds of the rows. For some of the same rows,
    `from_thirds` is their share of it, and `from_ninths` is from a model fitted on eight ninths.
    Their difference is measured in normal scores of rank, so the novelty's scale does not matter.
    The rows keep their order.
    """
    from scipy.special import ndtri

    values, counts = np.unique(novelty, return_counts=True)
    scores = ndtri((np.cumsum(counts) - counts / 2) / len(novelty))
    now, before, after = (np.interp(a, values, scores) for a in (novelty, from_thirds, from_ninths))
    if len(before) < _ENOUGH_PAIRS or not np.ptp(before):
        return novelty
    stretch = (after.std() / before.std()) ** _REMAINING_GAIN
    centre = before.mean() + _REMAINING_GAIN * (after.mean() - before.mean())
    return np.interp(centre + stretch * (now - before.mean()), scores, values)
