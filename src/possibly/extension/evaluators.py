"""Values and gradients of a function at points, for the search and for draws."""

import numbers
import warnings
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from possibly.extension.gradients import with_gradient
from possibly.extension.program import Program
from possibly.extension.space import Space
from possibly.extension.tracing import by_output, single
from possibly.numerics.arrays import EPSILON, Array
from possibly.numerics.intervals import ENTIRE
from possibly.numerics.workers import Runner

# The shortest finite difference, as a share of an input's range.
STEP = 1e-6
_LEAST_SEARCH = 1000  # The calls that a survey takes, however tame the function.
_MOST_REMEMBERED = 2**22
_CELLS, _LONG = 2**21, 100


class ExhaustedError(Exception):
    """The budget of evaluations does not cover a request."""


class Evaluator(Protocol):
    """One output of a function. Points have shape (n, size), and their extents (size, 2, n).

    `resolution` is the shortest move, as a share of a range, that its gradients can guide. It is
    `plentiful` if tens of thousands of values are to be had for the asking. Under a budget, its
    `allowance` is its share of the calls that are left.
    """

    @property
    def resolution(self) -> float: ...

    @property
    def plentiful(self) -> bool: ...

    @property
    def allowance(self) -> int | None: ...

    def values(self, points: Array) -> Array:
        """Return the values, with NaN where the function fails."""

    def gradient(self, points: Array, values: Array, extent: Array, stride: Array) -> Array:
        """Return the gradients, from within the extents; NaN if the function fails there.

        A finite difference spans the share `stride` of an extent, which has one for each point.
        """

    def limits(self, extent: Array) -> Array:
        """Return intervals, of shape (2, n), that the values surely lie in."""

    def check_unchanged(self) -> None:
        """Raise if the function no longer gives what it gave."""


class Traced:
    """An output with a program, whose derivatives are exact."""

    resolution, plentiful, allowance = 1e-10, True, None

    def __init__(self, program: Program) -> None:
        self._program = program

    @cached_property
    def _gradient(self) -> Program:
        return with_gradient(self._program, on_boxes=False)

    def values(self, points: Array) -> Array:
        return np.asarray(self._program.values(points)[0])

    def gradient(self, points: Array, values: Array, extent: Array, stride: Array) -> Array:
        gradient = np.zeros(points.shape)
        gradient[:, self._program.columns] = self._gradient.values(points)[1:].T
        return np.where(np.isnan(gradient), 0.0, gradient)

    def limits(self, extent: Array) -> Array:
        return np.asarray(self._program.enclose(extent)[0][0])

    def check_unchanged(self) -> None:
        """A program cannot change."""


def _number(value: Any) -> float:
    value = single(value)
    if isinstance(value, numbers.Real | np.bool_):
        return float(value)
    return float(value.real) if isinstance(value, complex) and not value.imag else np.nan


@dataclass(frozen=True)
class Caller:
    """Calls the user's function. It is all that a worker needs."""

    function: Callable[..., Any]
    batched: Callable[..., Any] | None
    space: Space

    def _arguments(self, points: Array) -> Iterator[Sequence[Any]]:
        """Yield each point's arguments. A long list of reals is only changed where it differs."""
        space = self.space
        if len(space.inputs) < max(space.size, _LONG) or space.integer.any() or not space.flat:
            yield from zip(*space.arguments(points.copy()), strict=True)
            return
        arguments, last = [], np.full(space.size, np.nan)
        for point in points:
            changed, last = (point != last).nonzero()[0], point
            if changed.size > space.size // 4:
                arguments = list(point)
            else:
                for column in changed.tolist():
                    arguments[column] = point[column]
            yield arguments

    def outcomes(self, points: Array) -> list[Any]:
        """Return what the function returns or raises at each point."""
        found = []
        # A value that NumPy warns of is infinite or NaN, and is dealt with as such.
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            for arguments in self._arguments(points):
                try:
                    found.append(self.function(*arguments))
                except Exception as failure:  # Reported to the user, with the point.
                    found.append(failure)
        return found

    def table(self, keys: Sequence[Hashable], points: Array) -> Array:
        """Return a column for each output, with NaN where the function fails."""
        if self.batched:
            try:
                with np.errstate(all="ignore"):
                    results = by_output(self.batched(*self.space.arguments(points.copy())))
                columns = [np.reshape(results[key], len(points)) for key in keys]
                return np.real_if_close(np.column_stack(columns)).astype(float, casting="same_kind")
            except Exception:  # Point by point, the failure is pinned down.
                pass
        outcomes = self.outcomes(points)
        if list(keys) == [None] and set(map(type, outcomes)) <= {float, np.float64, int}:
            return np.array(outcomes, dtype=float)[:, None]
        rows = map(by_output, outcomes)
        return np.array([[_number(row.get(key)) for key in keys] for row in rows])


def _as_bytes(rows: Array) -> list[bytes]:
    whole = np.ascontiguousarray(rows, dtype=float)
    return list(whole.view(f"V{whole.itemsize * whole.shape[1]}").ravel().tolist())


class BlackBox:
    """A function that can only be called. Its outputs share every evaluation."""

    def __init__(
        self, table: Callable[[Array], Array], runner: Runner, budget: int | None, batched: bool
    ) -> None:
        self._table, self._runner, self.budget, self.batched = table, runner, budget, batched
        self.evaluations, self.outputs, self._largest = 0, 1, -1.0
        self._known: dict[bytes, bytes] = {}
        self._latest = np.empty(0), np.empty(0)
        self._witness: tuple[Array, Array] | None = None

    def table(self, points: Array) -> Array:
        """Return a column of values for each output."""
        if (
            points.size > _MOST_REMEMBERED // 64
            or len(self._known) * points.shape[1] > _MOST_REMEMBERED
        ):
            if not np.array_equal(points, self._latest[0]):
                self._latest = points, self._run(points)
            return self._latest[1]
        keys, known = _as_bytes(points), self._known
        if new := {key: row for row, key in enumerate(keys) if key not in known}:
            known.update(zip(new, _as_bytes(self._run(points[list(new.values())])), strict=True))
        return np.frombuffer(bytearray().join(map(known.__getitem__, keys))).reshape(len(keys), -1)

    def check_unchanged(self) -> None:
        """Raise if the function no longer gives what it gave, as a lambda in a loop may not."""
        if self._witness is not None:
            point, expected = self._witness
            if not np.allclose(self._table(point), expected, rtol=1e-6, atol=0, equal_nan=True):
                raise ValueError(
                    "The function gives other values than when it was extended. Fix its seed if it "
                    "is random, and bind a loop's variable with a default: lambda x, k=k: ..."
                )

    def _run(self, points: Array) -> Array:
        if self.budget is not None and self.evaluations + len(points) > self.budget:
            raise ExhaustedError
        self.evaluations += len(points)
        # Tasks depend on the points alone, so that a checkpoint serves any number of workers.
        tasks = min(len(points), 32)
        if not self._runner.checkpoint and self._runner.workers == 1:
            tasks = 1 if self.batched else min(tasks, 1 + len(points) // 1000)
        values = np.concatenate(
            self._runner.map(self._table, np.array_split(points, tasks) if tasks > 1 else [points])
        )
        self._runner.expect(min(_LEAST_SEARCH, self.budget or np.inf) / self.evaluations)
        self.outputs = values.shape[1]
        sizes = np.where(np.isfinite(values), np.abs(values), 0).sum(axis=1)
        if sizes.max() > self._largest:
            self._largest = sizes.max()
            self._witness = points[[sizes.argmax()]], values[[sizes.argmax()]]
        return values


@dataclass(frozen=True)
class Called:
    """One output of a black box, with derivatives by finite differences."""

    box: BlackBox
    output: int
    space: Space
    resolution = STEP / 2

    @property
    def plentiful(self) -> bool:
        return self.box.batched and self.box.budget is None

    @property
    def allowance(self) -> int | None:
        box = self.box
        if box.budget is None:
            return None
        return (box.budget - box.evaluations) // (box.outputs - self.output)

    def values(self, points: Array) -> Array:
        return self.box.table(points)[:, self.output] if len(points) else np.empty(0)

    def gradient(self, points: Array, values: Array, extent: Array, stride: Array) -> Array:
        low, high = extent[:, 0].T, extent[:, 1].T
        width = np.where(np.isinf(high - low), 1 + np.abs(points), high - low)
        step = np.clip(stride[:, None] * width, 256 * EPSILON * np.abs(points), width / 2)
        step = np.where(self.space.integer, np.minimum(width, 1), step)
        moved = np.where(points + step <= high, points + step, points - step)
        gradient = np.zeros(points.shape)
        rows, columns = np.nonzero(moved != points)
        for start in range(0, rows.size, size := max(1, _CELLS // points.shape[1])):
            at = rows[start : start + size], columns[start : start + size]
            probes = points[at[0]]
            probes[np.arange(len(probes)), at[1]] = moved[at]
            gradient[at] = (self.values(probes) - values[at[0]]) / (moved - points)[at]
        return gradient

    def limits(self, extent: Array) -> Array:
        return np.repeat(ENTIRE, extent.shape[2], axis=1)

    def check_unchanged(self) -> None:
        if self.box.budget is None:
            self.box.check_unchanged()
