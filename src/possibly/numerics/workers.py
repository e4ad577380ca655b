"""Running independent tasks here, on a pool of processes, or on a Dask cluster."""

import pickle
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar, Union

import numpy as np

from possibly.numerics.checkpoints import Checkpoint
from possibly.numerics.progress import progress

if TYPE_CHECKING:
    from distributed import Client

Workers: TypeAlias = Union[int, "Client"]
Task = TypeVar("Task")
Result = TypeVar("Result")
Receiver: TypeAlias = Callable[[Result], None]

MAX_WORKERS = 1024
# About what it costs to start processes and import NumPy and SciPy in them.
_POOL_SECONDS = 1.5


def check_workers(workers: Workers) -> Workers:
    """Accept a number of processes, -1 for one per core, or a Dask client."""
    if hasattr(workers, "scheduler_info"):
        return workers
    if isinstance(workers, int | np.integer) and (1 <= workers <= MAX_WORKERS or workers == -1):
        return int(workers)
    raise ValueError(
        f"workers must be from 1 to {MAX_WORKERS:,}, -1 for every core, or a Dask client, "
        f"got {workers!r}."
    )


class Runner:
    """Runs the tasks of one job, moving to the workers once the job has proved to be long."""

    def __init__(self, workers: Workers = 1, checkpoint: Checkpoint | None = None) -> None:
        self.workers = check_workers(workers)
        self.checkpoint = checkpoint
        self._seconds_here, self._growth = 0.0, 1.0

    def expect(self, growth: float) -> None:
        """Note that the whole job is likely to be so many times the tasks that have been run."""
        self._growth = max(growth, 1.0)

    def map(
        self, function: Callable[[Task], Result], tasks: Sequence[Task], label: str = "Working"
    ) -> list[Result]:
        """Return `function` of each task, in order. A task must fix its own random stream."""
        checkpoint = self.checkpoint
        results: list[Any] = [checkpoint and checkpoint.recall(task, function) for task in tasks]
        missing = [index for index, result in enumerate(results) if result is None]
        places = iter(missing)

        def receive(result: Result) -> None:
            results[index := next(places)] = result
            if checkpoint:
                checkpoint.keep(tasks[index], result)
            advance(1)

        with progress(label, len(missing)) as advance:
            self._run(function, [tasks[index] for index in missing], receive)
        return results

    def _run(
        self, function: Callable[[Task], Result], tasks: list[Task], receive: Receiver[Result]
    ) -> None:
        if not isinstance(self.workers, int):
            return _on_cluster(function, tasks, self.workers, receive)
        latest = 0.0
        for index, task in enumerate(tasks):
            left = len(tasks) - index
            long = self._seconds_here * self._growth + latest * left > 2 * _POOL_SECONDS
            if self.workers != 1 and left > 1 and long:
                self._seconds_here = float("inf")
                return _on_pool(function, tasks[index:], self.workers, receive)
            start = time.monotonic()
            result = function(task)
            latest = time.monotonic() - start
            self._seconds_here += latest
            receive(result)
        return None


def _on_pool(
    function: Callable[[Task], Result], tasks: list[Task], count: int, receive: Receiver[Result]
) -> None:
    import joblib

    # joblib's Dask backend waits for ever once a task or its data is lost with a worker.
    if client := getattr(joblib.parallel.get_active_backend()[0], "client", None):
        return _on_cluster(function, tasks, client, receive)
    with _deaf_to_interrupts():
        pool = joblib.Parallel(n_jobs=count, return_as="generator")
        results = pool(joblib.delayed(function)(task) for task in tasks)
    try:
        for result in results:
            receive(result)
    except pickle.PicklingError as error:
        raise _unsendable(error) from error
    except BaseException as error:
        results.throw(error)  # Stops the workers now, and raises the error again.
    return None


def _on_cluster(
    function: Callable[[Task], Result],
    tasks: list[Task],
    client: "Client",
    receive: Receiver[Result],
) -> None:
    import cloudpickle

    try:
        sent = cloudpickle.dumps(function)
    except (pickle.PicklingError, TypeError, ValueError) as error:
        raise _unsendable(error) from error
    futures = client.map(partial(_call, sent), tasks, pure=False)
    try:
        for future in futures:
            receive(future.result())
    finally:
        client.cancel(futures)  # type: ignore[no-untyped-call]


def _call(sent: bytes, task: object) -> Any:
    """Give each task its own copy of the function, since a Dask worker may have many threads."""
    return pickle.loads(sent)(task)


def _unsendable(error: Exception) -> TypeError:
    return TypeError(
        f"The function cannot be sent to the workers ({error}). Open any file, lock or connection "
        "inside the function, or use workers=1."
    )


@contextmanager
def _deaf_to_interrupts() -> Iterator[None]:
    """Processes started here inherit an ignored Ctrl-C, so that their parent alone answers it."""
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            previous = signal.signal(signal.SIGINT, signal.SIG_IGN)
            stack.callback(signal.signal, signal.SIGINT, previous)
        yield
