"""Running independent tasks here, on a pool of processes, or on a Dask cluster."""

import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar, Union

from possibly.numerics.checkpoints import Checkpoint
from possibly.numerics.progress import progress

if TYPE_CHECKING:
    from distributed import Client

Workers: TypeAlias = Union[int, "Client"]
Task = TypeVar("Task")
Result = TypeVar("Result")

# About what it costs to start processes and import NumPy and SciPy in them.
_POOL_SECONDS = 1.5


def check_workers(workers: Workers) -> Workers:
    """Accept a number of processes, -1 for one per core, or a Dask client."""
    if hasattr(workers, "scheduler_info") or (
        isinstance(workers, int) and (workers >= 1 or workers == -1)
    ):
        return workers
    raise ValueError(
        f"workers must be 1 or more, -1 for every core, or a Dask client, got {workers!r}."
    )


class Runner:
    """Runs the tasks of one job, moving to the workers once the job has proved to be long."""

    def __init__(self, workers: Workers = 1, checkpoint: Checkpoint | None = None) -> None:
        self.workers = check_workers(workers)
        self.checkpoint = checkpoint
        self._seconds_here = 0.0

    def map(
        self, function: Callable[[Task], Result], tasks: Sequence[Task], label: str = "Working"
    ) -> list[Result]:
        """Return `function` of each task, in order. A task must fix its own random stream."""
        results: list[Any] = [self.checkpoint and self.checkpoint.recall(task) for task in tasks]
        missing = [index for index, result in enumerate(results) if result is None]
        with progress(label, len(missing)) as advance:
            computed = self._results(function, [tasks[index] for index in missing])
            for index, result in zip(missing, computed, strict=True):
                results[index] = result
                if self.checkpoint:
                    self.checkpoint.keep(tasks[index], result)
                advance(1)
        return results

    def _results(self, function: Callable[[Task], Result], tasks: list[Task]) -> Iterator[Result]:
        if not isinstance(self.workers, int):
            yield from _on_workers(function, tasks, self.workers)
            return
        latest = 0.0
        for index, task in enumerate(tasks):
            left = len(tasks) - index
            long = self._seconds_here + latest * left > 2 * _POOL_SECONDS
            if self.workers != 1 and left > 1 and long:
                self._seconds_here = float("inf")
                yield from _on_workers(function, tasks[index:], self.workers)
                return
            start = time.monotonic()
            result = function(task)
            latest = time.monotonic() - start
            self._seconds_here += latest
            yield result


def _on_workers(
    function: Callable[[Task], Result], tasks: list[Task], workers: Workers
) -> Iterator[Result]:
    import joblib

    if isinstance(workers, int):
        pool = joblib.Parallel(n_jobs=workers, return_as="generator")
    else:
        with joblib.parallel_config(backend="dask", client=workers):
            pool = joblib.Parallel(n_jobs=-1, return_as="generator")
    with _deaf_to_interrupts():
        results = pool(joblib.delayed(function)(task) for task in tasks)
    yield from results


@contextmanager
def _deaf_to_interrupts() -> Iterator[None]:
    """Processes started here inherit an ignored Ctrl-C, so that their parent alone answers it."""
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            previous = signal.signal(signal.SIGINT, signal.SIG_IGN)
            stack.callback(signal.signal, signal.SIGINT, previous)
        yield
