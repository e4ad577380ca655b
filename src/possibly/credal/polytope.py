"""Laws on finitely many labels that obey probability intervals and linear constraints."""

from collections.abc import Hashable
from importlib import import_module
from typing import Any

import numpy as np

from possibly.credal.finite import FiniteCredal, weighted_sum
from possibly.numerics.arrays import Array, Indices, Mask

MAX_CONSTRAINED_LABELS = 1000

_ROUNDING = 1e-9
_HIGHS = {
    "output_flag": False,
    "presolve": "off",
    "primal_feasibility_tolerance": 1e-10,
    "dual_feasibility_tolerance": 1e-10,
}


class Intervals(FiniteCredal):
    """The laws with low ≤ P(label) ≤ high, for which every bound has a closed form."""

    def __init__(self, labels: tuple[Hashable, ...], lows: Array, highs: Array) -> None:
        if lows.sum() > 1 + _ROUNDING or highs.sum() < 1 - _ROUNDING:
            raise ValueError(
                f"No law fits these intervals: the lower bounds sum to {lows.sum():g} and the "
                f"upper to {highs.sum():g}, but 1 must lie between them. Widen the intervals."
            )
        self.labels, self.lows, self.highs = labels, lows, highs
        self._free = max(0.0, 1 - float(lows.sum()))

    def chain(self, walk: Indices) -> Array:
        room = np.cumsum((self.highs - self.lows)[walk])
        return np.asarray(np.cumsum(self.lows[walk]) + np.minimum(room, self._free))

    def ranking(self) -> Array:
        room = self.highs - self.lows
        upper = np.minimum(room, self._free)
        lower = np.maximum(0.0, self._free - (room.sum() - room))
        return np.asarray(2 * self.lows + upper + lower)

    def upper_expectation(self, values: Array) -> float:
        walk = np.argsort(-values)
        room = (self.highs - self.lows)[walk]
        extra = np.clip(self._free - (np.cumsum(room) - room), 0.0, room)
        return weighted_sum(self.lows[walk] + extra, values[walk])


class Polytope(FiniteCredal):
    """The laws within `box` that also obey rows @ P ≤ limits, bounded by linear programs."""

    def __init__(self, box: Intervals, rows: Array, limits: Array) -> None:
        if len(box.labels) > MAX_CONSTRAINED_LABELS:
            raise ValueError(
                f"Linear constraints are limited to {MAX_CONSTRAINED_LABELS:,} labels, got "
                f"{len(box.labels):,}. Merge labels, or use probability intervals alone."
            )
        scales = np.abs(rows).max(axis=1)
        scales[scales == 0] = 1.0
        self.labels, self.box = box.labels, box
        self.rows, self.limits = rows / scales[:, None], limits / scales
        self._prices(np.zeros((1, len(self.labels))))

    def _prices(self, objectives: Array) -> Array:
        """Maximise each row, starting from the last one's optimum, and return the dual values."""
        highspy: Any = import_module("highspy")
        solver, size = highspy.Highs(), len(self.labels)
        for option, value in _HIGHS.items():
            solver.setOptionValue(option, value)
        columns = np.arange(size, dtype=np.int32)
        solver.addVars(size, self.box.lows, self.box.highs)
        solver.addRow(1.0, 1.0, size, columns, np.ones(size))
        for row, limit in zip(self.rows, self.limits, strict=True):
            solver.addRow(-np.inf, limit, size, columns, row)
        duals = []
        for objective in objectives:
            solver.changeColsCost(size, columns, -objective)
            solver.run()
            status = solver.getModelStatus()
            if status == highspy.HighsModelStatus.kInfeasible:
                raise ValueError("No law obeys all of these constraints. Relax or remove one.")
            if status != highspy.HighsModelStatus.kOptimal:
                cause = solver.modelStatusToString(status)
                raise ValueError(f"The linear program failed ({cause}). Rescale its rows.")
            duals.append(solver.getSolution().row_dual[1:])
        return np.asarray(np.maximum(-np.array(duals), 0.0))

    def _maxima(self, objectives: Array) -> Array:
        prices = self._prices(objectives)
        # By weak duality this is an upper bound at any prices, so solver error cannot lower it.
        relaxed = [self.box.upper_expectation(row) for row in objectives - prices @ self.rows]
        return np.asarray(prices @ self.limits + relaxed)

    def chain(self, walk: Indices) -> Array:
        return np.clip(self._maxima(np.tri(walk.size)[:, np.argsort(walk)]), 0.0, 1.0)

    def possible(self) -> Mask:
        return self.box.possible()

    def ranking(self) -> Array:
        singles = np.eye(len(self.labels))
        upper, minus_lower = np.split(self._maxima(np.vstack([singles, -singles])), 2)
        return np.asarray(np.maximum(upper, 0.0) + np.maximum(-minus_lower, 0.0))

    def upper_expectation(self, values: Array) -> float:
        infinite = np.isinf(values)
        if (values == np.inf).any() and self.upper_expectation(1.0 * (values == np.inf)) > 1e-15:
            return np.inf
        if (values == -np.inf).any():
            return self._avoiding(values == -np.inf, np.where(infinite, 0.0, values))
        values = np.where(infinite, 0.0, values)
        middle, scale = float(np.median(values)), float(np.ptp(values)) or 1.0
        return middle + scale * float(self._maxima((values[None] - middle) / scale)[0])

    def _avoiding(self, banned: Mask, values: Array) -> float:
        """Return the upper expectation of values that are −∞ on the `banned` labels."""
        if self.upper_expectation(np.where(banned, -1.0, 0.0)) < -1e-15:
            return -np.inf
        rows, limits = np.vstack([self.rows, banned]), np.append(self.limits, 0.0)
        return Polytope(self.box, rows, limits).upper_expectation(values)
