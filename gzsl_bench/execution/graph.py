"""The stage graph: every distinct validation stage once, then the runs that wait for them.

Runs that chose the same settings also share a test stage. The cache's locks see to that.
"""

from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import replace
from typing import Any

from gzsl_bench.digests import digest
from gzsl_bench.execution.pools import Pool
from gzsl_bench.execution.runs import Finished, Run
from gzsl_bench.execution.worker import Job, Shipped, describe
from gzsl_bench.fitting.context import Context
from gzsl_bench.protocol.evaluation import validation_for


def _stages(context: Context, run: Run, job: Job) -> dict[str, tuple[Job, str]]:
    """The stages that a run needs and that depend on nothing, each with what to blame."""
    pipeline = run.pipeline
    independent = [
        pipeline.scorer,
        None if pipeline.augment or pipeline.outside else pipeline.embedder,
    ]
    folds = range(len(validation_for(pipeline, context.splits(run.seed))))
    return {
        digest(part.role, part.method.name, part.pinned, run.seed, fold): (
            replace(job, stage=(part.role, fold)),
            str(part),
        )
        for part in independent
        if part is not None
        for fold in folds
    }


def run_graph(
    pool: Pool, shipped: Shipped, context: Context, runs: Sequence[Run]
) -> Iterator[tuple[int, Finished | Exception]]:
    """Each run's position, with its result or its failure, as they finish."""
    jobs = [describe(shipped, run) for run in runs]
    needs = [_stages(context, run, job) for run, job in zip(runs, jobs, strict=True)]
    unsent = {key: stage for stages in needs for key, stage in stages.items()}
    waiting = dict(enumerate(needs))
    done: dict[str, Any] = {}
    running: dict[Future[Any], tuple[str | int, str]] = {}
    while waiting or running:
        for position in [p for p, stages in waiting.items() if stages.keys() <= done.keys()]:
            if failure := next(filter(None, map(done.get, waiting.pop(position))), None):
                yield position, failure
            else:
                running[pool.submit(jobs[position])] = position, f"'{runs[position].pipeline}'"
        # A short queue lets runs overtake later stages, so that records appear early.
        while unsent and len(running) < pool.capacity():
            job, culprit = unsent.pop(key := next(iter(unsent)))
            running[pool.submit(job)] = key, culprit
        for future in wait(running, timeout=5, return_when=FIRST_COMPLETED).done:
            target, culprit = running.pop(future)
            result = pool.result(future, culprit)
            if isinstance(target, str):
                done[target] = result
            else:
                yield target, result
