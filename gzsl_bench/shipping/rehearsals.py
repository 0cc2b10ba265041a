"""Validation splits that resemble the final model, for what must carry over to it in value.

Tuning hides a third of the classes, which leaves a weaker model. Probabilities and thresholds from
that would be too timid. These splits hide an eighth of the classes and of the rows.
"""

from dataclasses import replace

import numpy as np

from gzsl_bench.data.splits import Split, holding_out
from gzsl_bench.digests import derive_seed
from gzsl_bench.errors import DataError, Declined
from gzsl_bench.fitting.assessment import learns
from gzsl_bench.fitting.context import Context
from gzsl_bench.fitting.fitted import Fitter
from gzsl_bench.fitting.pipeline import Choice, Pipeline, Settings
from gzsl_bench.protocol import search

_PARTS = 8
_ACCEPTED = 0.95


def rehearsals(final: Split, count: int, with_unseen: bool) -> list[Split]:
    """The real unseen classes have no rows, but compete, so that there are as many as later."""
    rng = np.random.default_rng(derive_seed(final.seed, "rehearsals"))
    seen, unseen = np.split(final.classes, [final.n_seen])
    size = max(len(seen) // _PARTS, 1) if with_unseen else 0
    splits = []
    for fold, played in enumerate(np.resize(rng.permutation(seen), (count, size)), 1):
        split = holding_out(final, fold, played, rng, 1 / _PARTS)
        if not (split.batch_labels < split.n_seen).any():
            raise DataError("no row can be held out: every class has 1 sample, or one group")
        splits.append(
            replace(split, classes=np.append(split.classes, rng.permutation(unseen)[size:]))
        )
    return splits


def untuned(pipeline: Pipeline, splits: list[Split], context: Context) -> Choice:
    """The defaults, and the gate that comes nearest to accepting 95% of held-out rows as seen."""
    gate = pipeline.segmenter
    if learns(gate.method):
        raise Declined(f"'{gate.method.name}' learns on validation, which takes 3 seen classes")
    choice = {part.role: part.base_settings for part in pipeline.parts}
    fitters = [Fitter(pipeline, split, context, choice.get("augment")) for split in splits]
    assessments = [fitter.cached(choice).assess(fitter.split.batch) for fitter in fitters]

    def nearness(settings: Settings) -> float:
        accepted = [a.rehearsed(settings).predicted < splits[0].n_seen for a in assessments]
        return -abs(float(np.concatenate(accepted).mean()) - _ACCEPTED)

    space = gate.unpinned(gate.method.propose([each.evidence for each in assessments]))
    return choice | {"segmenter": search.maximise(nearness, gate.base_settings, space)[0]}
