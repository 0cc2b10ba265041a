"""The stage graph: every distinct validation stage once, then the runs that wait for them.

Runs that chose the same settings also share a test stage. The cache's locks see to that.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, replace
from typing import Any

from gzsl_bench.digests import digest
from gzsl_bench.execution.pools import Need, Pool
from gzsl_bench.execution.runs import Finished, Run
from gzsl_bench.execution.worker import Job, Shipped, describe
from gzsl_bench.fitting.context import Context
from gzsl_bench.fitting.pipeline import Part
from gzsl_bench.fitting.sizing import gpu_need
from gzsl_bench.protocol.evaluation import validation_for


@dataclass(frozen=True)
class _Node:
    name: str | int
    """A stage's key, or a run's position."""
    job: Job
    culprit: str
    need: Need


def _need(parts: Sequence[Part[Any]], context: Context) -> Need:
    """A job fits its parts one after another."""
    gpu = max(gpu_need(part, context.dataset) for part in parts)
    return Need(max(part.memory for part in parts), gpu)


def _stages(context: Context, run: Run, job: Job) -> Iterator[_Node]:
    """The stages that a run needs and that depend on nothing."""
    pipeline = run.pipeline
    embedder = None if pipeline.augment or pipeline.outside else pipeline.embedder
    for part in filter(None, (pipeline.scorer, embedder)):
        for fold in range(len(validation_for(pipeline, context.splits(run.seed)))):
            key = digest(part.role, part.method.name, part.pinned, run.seed, fold)
            stage = replace(job, stage=(part.role, fold))
            yield _Node(key, stage, str(part), _need([part], context))


def run_graph(
    pool: Pool, shipped: Shipped, context: Context, runs: Sequence[Run]
) -> Iterator[tuple[int, Finished | Exception]]:
    """Each run's position, with its result or its failure, as they finish."""
    jobs = [describe(shipped, run) for run in runs]
    needs = [{n.name: n for n in _stages(context, r, j)} for r, j in zip(runs, jobs, strict=True)]
    stages = deque({key: node for nodes in needs for key, node in nodes.items()}.values())
    waiting = dict(enumerate(needs))
    ready: deque[_Node] = deque()
    done: dict[str | int, Any] = {}
    running: dict[Future[Any], _Node] = {}
    while waiting or ready or running:
        for position in [p for p, nodes in waiting.items() if nodes.keys() <= done.keys()]:
            pipeline = runs[position].pipeline
            if failure := next(filter(None, map(done.get, waiting.pop(position))), None):
                yield position, failure
            else:
                need = _need(pipeline.parts, context)
                ready.append(_Node(position, jobs[position], f"'{pipeline}'", need))
        # Runs overtake later stages, so that records appear early.
        while queue := ready or stages:
            if running and not pool.has_room([n.need for n in (*running.values(), queue[0])]):
                break
            node = queue.popleft()
            running[pool.submit(node.job, node.need)] = node
        for future in wait(running, timeout=5, return_when=FIRST_COMPLETED).done:
            node = running.pop(future)
            result = pool.result(future, node.culprit)
            if isinstance(node.name, str):
                done[node.name] = result
            else:
                yield node.name, result
