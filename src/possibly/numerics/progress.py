"""A progress bar on standard error, shown only once a job has proved to be long."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar

_QUIET_SECONDS = 2.0
_nested: ContextVar[bool] = ContextVar("nested", default=False)


@contextmanager
def progress(label: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """Yield a function that adds to the work done. Only the outermost job gets a bar."""
    if _nested.get() or not (sys.stderr.isatty() or "ipykernel" in sys.modules):
        yield lambda amount: None
        return
    start, done, bar = time.monotonic(), 0.0, None

    def advance(amount: float) -> None:
        nonlocal done, bar
        done += amount
        if bar is None and time.monotonic() - start > _QUIET_SECONDS:
            from rich.console import Console
            from rich.markup import escape
            from rich.progress import Progress

            console = Console(stderr=True)
            bar = stack.enter_context(
                Progress(console=console, transient=True, redirect_stdout=False)
            )
            bar.add_task(escape(label), total=total)
        if bar is not None:
            bar.update(bar.task_ids[0], completed=done)

    with ExitStack() as stack:
        stack.callback(_nested.reset, _nested.set(True))
        yield advance
