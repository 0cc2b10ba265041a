"""Where jobs run: local processes, or a Dask cluster."""

import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Sequence
from concurrent.futures import CancelledError, Future
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import psutil

from gzsl_bench.errors import GzslError, PluginError, UsageError
from gzsl_bench.execution.worker import Job, execute
from gzsl_bench.fitting import machine, sizing
from gzsl_bench.fitting.context import resolve_device

_CONNECT_SECONDS = 10
_WORKER_SECONDS = 3600
# Python with its libraries, before any fit.
_PROCESS_BYTES = 2**28
_SMALLEST_GPU_BYTES = 2**30


class Need(NamedTuple):
    """The bytes that a job's methods declare."""

    memory: int
    gpu: int


class Pool(Protocol):
    def has_room(self, needs: Sequence[Need]) -> bool:
        """Whether these jobs should all be under way at once."""

    def submit(self, job: Job, need: Need) -> Future[Any]: ...

    def result(self, future: Future[Any], culprit: str) -> Any:
        """The job's result, or the error that says how its process ended."""

    def close(self) -> None: ...


def _start_worker(threads: int | None) -> None:
    from threadpoolctl import threadpool_limits

    # What native code prints must not mix with the results of the process that started us.
    os.dup2(2, 1)
    if threads is not None:
        threadpool_limits(threads)
        # For the libraries that are not loaded yet.
        for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
            os.environ[name] = str(threads)

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()


class LocalPool:
    """A job that hangs or crashes costs its own process, which is replaced."""

    def __init__(self, jobs: int, timeout: float | None, device: str) -> None:
        from pebble import ProcessPool

        process = psutil.Process()
        cores = len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else os.cpu_count()
        threads = None if jobs == 1 else max((cores or 1) // jobs, 1)
        context: Any = multiprocessing.get_context("spawn")
        self._pool = ProcessPool(
            jobs, initializer=_start_worker, initargs=[threads], context=context
        )
        self._jobs, self._timeout, self._device = jobs, timeout, device
        self._memory = machine.shared_memory_limit() - (jobs + 1) * _PROCESS_BYTES

    def has_room(self, needs: Sequence[Need]) -> bool:
        if len(needs) > self._jobs + 1 or sum(need.memory for need in needs) > self._memory:
            return False
        on_gpu = sum(need.gpu for need in needs)
        # Asking torch is slow, and seldom needed.
        return on_gpu <= _SMALLEST_GPU_BYTES or on_gpu <= self._gpu_memory

    @cached_property
    def _gpu_memory(self) -> int:
        return machine.gpu_memory(resolve_device(self._device)) or sizing.UNLIMITED

    def submit(self, job: Job, need: Need) -> Future[Any]:
        return self._pool.schedule(execute, args=[job], timeout=self._timeout)

    def result(self, future: Future[Any], culprit: str) -> Any:
        from pebble import ProcessExpired

        try:
            return future.result()
        except TimeoutError:
            return PluginError(f"{culprit} was stopped after the timeout of {self._timeout:g} s")
        except ProcessExpired as error:
            code = error.exitcode
            cause = signal.strsignal(-code) if -signal.NSIG < code < 0 else f"exit status {code}"
            return PluginError(f"{culprit} crashed its process ({cause})")
        except RuntimeError as error:
            raise GzslError(
                f"worker processes could not start ({error}); a script that uses them must "
                'call gzsl_bench under `if __name__ == "__main__":`'
            ) from error

    def close(self) -> None:
        self._pool.stop()
        self._pool.join()


def _worker_memory(dask_worker: Any) -> int:
    return min(sizing.memory_limit(), dask_worker.memory_manager.memory_limit or sizing.UNLIMITED)


def _execute_on_dask(job: Job) -> object:
    from distributed import get_worker

    return execute(job, _worker_memory(get_worker()))


class DaskPool:
    """The scheduler sends a dead worker's jobs to another."""

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError as error:
            raise UsageError("--scheduler needs the extra: pip install '.[dask]'") from error
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        try:
            self._client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
            self._client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except (OSError, ValueError) as error:
            raise GzslError(f"cannot use the Dask scheduler at {address}: {error}") from error
        self._executors: dict[tuple[str, ...], Any] = {(): self._client.get_executor(pure=False)}
        self._memory: dict[str, int] = {}

    def has_room(self, needs: Sequence[Need]) -> bool:
        return len(needs) <= len(self._client.nthreads()) + 1

    def submit(self, job: Job, need: Need) -> Future[Any]:
        """To a worker that is large enough, if there is one. Any other refuses the job."""
        workers = self._client.nthreads()
        if new := list(workers.keys() - self._memory.keys()):
            self._memory |= dict.fromkeys(new, 0)
            self._memory |= self._client.run(_worker_memory, workers=new, on_error="ignore")
        large = tuple(sorted(name for name in workers if self._memory[name] >= need.memory))
        chosen = large if len(large) < len(workers) else ()
        if chosen not in self._executors:
            self._executors[chosen] = self._client.get_executor(
                pure=False, workers=list(chosen), allow_other_workers=True
            )
        return self._executors[chosen].submit(_execute_on_dask, job)

    def result(self, future: Future[Any], culprit: str) -> Any:
        from distributed import KilledWorker

        try:
            return future.result()
        except KilledWorker:
            return PluginError(f"{culprit} crashed every worker that tried it")
        except CancelledError as error:
            raise GzslError("the connection to the Dask scheduler was lost") from error

    def close(self) -> None:
        for executor in self._executors.values():
            executor.shutdown(wait=False)
        self._client.close()
