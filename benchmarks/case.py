"""What one row of the benchmark table needs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Case:
    """One job, done by us and, where there is one, by a peer.

    Each module in `benchmarks.suites` has a `cases()` that yields these. Inputs are made in
    `cases()`; all that a user would wait for happens inside `ours` and `peer`.

    Attributes:
        job: What is done, with its size.
        ours: Does the job from input to answer, and returns the answer.
        peer_name: The peer or baseline.
        peer: Does the same job, or one part in `peer_scale` of it where the whole takes too long.
        error: The error of an answer, against an independent reference.
        peer_error: The same for the peer's answer.
        target: The speed-up aimed at.
        wall: Time by the clock rather than by CPU, for jobs that use other processes.
        note: Turns our answer into a remark for the table, such as a count of evaluations.
        peak: Reads the peak megabytes from either side's answer, for jobs in another process.
    """

    job: str
    ours: Callable[[], Any]
    peer_name: str = ""
    peer: Callable[[], Any] | None = None
    peer_scale: float = 1.0
    error: Callable[[Any], float] | None = None
    peer_error: Callable[[Any], float] | None = None
    target: float | None = None
    wall: bool = False
    note: Callable[[Any], str] | None = None
    peak: Callable[[Any], float] | None = None
