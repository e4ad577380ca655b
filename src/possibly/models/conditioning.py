"""Listing a logistic regression's outcomes through their sufficient statistics Xᵀy."""

import math
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from possibly.inference.counting import Counted, Tilted, log_choose
from possibly.inference.experiment import MAX_OUTCOMES, Experiment, Outcomes
from possibly.inference.solver import TIGHT, Solver
from possibly.numerics.arrays import Array
from possibly.numerics.differences import Box

Integers = NDArray[np.int64]

_MOST_ROWS, _MOST_WORK, _MOST_CONDITIONAL = 400, 3 * 10**6, 5000
# With a nuisance covariate that is not categorical, a typical data set must leave this many
# sequences of responses, and their statistic this many effective values.
_LEAST_SEQUENCES, _LEAST_VALUES = 500, 6


class _Tally(NamedTuple):
    """The distinct values of the last statistic, with a data set for each and their log weights."""

    values: Integers
    data: Array
    log_base: Array


def _lattice(column: Array) -> tuple[Integers, float] | None:
    """Return whole numbers and the unit that they count, if the column is such multiples."""
    distinct = np.unique(np.append(column, 0.0))
    gaps = np.diff(distinct)
    smallest = gaps[gaps > 1e-9 * gaps.max()].min()
    multiples = np.outer(np.arange(1, 1001), distinct / smallest)
    whole = np.abs(multiples - np.round(multiples)).max(axis=1) < 1e-7
    unit = smallest / (np.argmax(whole) + 1)
    if not whole.any() or np.abs(column).max() > 1e7 * unit:
        return None
    steps = np.round(column / unit)
    return steps.astype(np.int64), float(column @ steps / (steps @ steps))


class Conditioner:
    """Decides from the design alone what can be listed, and lists it."""

    def __init__(self, matrix: Array, columns: Array, trials: Array, offset: Array) -> None:
        self._matrix, self._columns, self._trials, self._offset = matrix, columns, trials, offset
        self._plans: dict[int, tuple[Integers, float] | None] = {}

    def _steps(self, order: list[int], shift: bool) -> tuple[Integers, float] | None:
        """Return the columns in whole numbers, and the last one's unit."""
        if len(self._matrix) > _MOST_ROWS:
            return None
        columns = self._matrix[:, order].T
        lattices = (_lattice(x - x.min() if shift and np.ptp(x) else x) for x in columns)
        found = [lattice for lattice in takewhile(bool, lattices) if lattice]
        if len(found) < len(order):
            return None
        return np.column_stack([steps for steps, _ in found]), found[-1][1]

    @cached_property
    def outcomes(self) -> Outcomes | None:
        constant = bool((np.ptp(self._matrix, axis=0) == 0).any())
        whole = self._steps(list(range(self._matrix.shape[1])), constant)
        if whole is None and len(self._trials) > math.log2(MAX_OUTCOMES):
            return None
        steps = whole[0] if whole else np.eye(len(self._trials), dtype=np.int64)
        tally = self._tally(steps, None, MAX_OUTCOMES)
        return tally and Outcomes(tally.data, tally.log_base)

    def _plan(self, index: int) -> tuple[Integers, float] | None:
        """Return the steps for conditioning on the other columns, if that is feasible and sharp."""
        others = [column for column in range(self._matrix.shape[1]) if column != index]
        constant = bool((np.ptp(self._matrix[:, others], axis=0) == 0).any())
        if not (whole := self._steps([*others, index], constant)):
            return None
        nuisance = whole[0][:, :-1]
        typical = np.random.default_rng(0).binomial(self._trials.astype(int), 0.5) @ nuisance
        tally = self._tally(whole[0], typical, _MOST_WORK // 10)
        if tally is None or tally.values.size > _MOST_CONDITIONAL:
            return None
        categorical = ((nuisance == 0) | (nuisance == 1)).all()
        if not others or (categorical and constant):
            return whole
        shares = np.exp(tally.log_base - np.logaddexp.reduce(tally.log_base))
        sequences = np.logaddexp.reduce(tally.log_base) - self._offset @ self._trials / 2
        enough = sequences >= math.log(_LEAST_SEQUENCES) and shares @ shares <= 1 / _LEAST_VALUES
        return whole if enough else None

    def contour(self, experiment: Experiment, index: int) -> Counted | None:
        """Return a coefficient's contour, given the other columns' statistics."""
        if index not in self._plans:
            self._plans[index] = self._plan(index)
        if (plan := self._plans[index]) is None:
            return None
        steps, unit = plan
        seen = np.round(experiment.observed @ np.linalg.lstsq(self._columns, steps)[0]).astype(
            np.int64
        )
        tally = self._tally(steps, seen[:-1], math.inf)
        assert tally is not None
        chart = experiment.chart
        solver = Solver(experiment, Box(chart.low, chart.high, np.ones(seen.size)))
        fits = solver.maximum(
            tally.data, np.tile(experiment.guesses(), (len(tally.data), 1)), TIGHT
        )
        if not fits.converged.all():
            return None
        place = int(np.searchsorted(tally.values, seen[-1]))
        route = (
            f"a sum over the {tally.values.size:,} outcomes that share the nuisance's statistics"
        )
        family = Tilted(tally.values.astype(float) * unit, tally.log_base, fits.values, place)
        return Counted(family, experiment.accuracy(route))

    def _tally(self, steps: Integers, target: Integers | None, most: float) -> _Tally | None:
        """Add the rows one by one, merging equal statistics; None past `most` of them.

        With a `target` for all statistics but the last, those that cannot reach it are dropped.
        """
        reach = steps * self._trials.astype(np.int64)[:, None]
        lows, highs = np.minimum(reach, 0), np.maximum(reach, 0)
        sizes = ((highs - lows).sum(axis=0) + 1).tolist()
        if math.prod(sizes) >= 2**62:
            return None
        radix = np.array([math.prod(sizes[i + 1 :]) for i in range(len(sizes))])
        low, high = lows.sum(axis=0), highs.sum(axis=0)
        states = np.zeros((1, steps.shape[1]), dtype=np.int64)
        data, logs, work = np.zeros((1, self._columns.shape[1])), np.zeros(1), 0
        # Rows that share a category come together, so that its statistic is settled early.
        for row in np.lexsort(-steps.T[::-1]):
            trials = int(self._trials[row])
            work += len(states) * (trials + 1)
            if len(states) > most or (work > _MOST_WORK and most < math.inf):
                return None
            parent, y = np.divmod(np.arange(len(states) * (trials + 1)), trials + 1)
            states = states[parent] + y[:, None] * steps[row]
            low, high = low - lows[row], high - highs[row]
            if target is not None:
                left = target - states[:, :-1]
                kept = ((low[:-1] <= left) & (left <= high[:-1])).all(axis=1)
                states, parent, y = states[kept], parent[kept], y[kept]
            keys = states @ radix
            order = np.argsort(keys, kind="stable")
            starts = np.flatnonzero(np.diff(keys[order], prepend=keys[order[0]] - 1))
            counts = np.arange(trials + 1.0)
            weights = log_choose(trials, counts) + counts * self._offset[row]
            logs = np.logaddexp.reduceat((logs[parent] + weights[y])[order], starts)
            first = order[starts]
            states, data = states[first], data[parent[first]] + y[first, None] * self._columns[row]
        return _Tally(states[:, -1], data, logs) if len(states) <= most else None
