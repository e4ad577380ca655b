"""A function of one variable, split into stretches on which it only rises or only falls."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from possibly.numerics.arrays import Array, ArrayFunction, Indices, Mask
from possibly.numerics.bisection import boundary
from possibly.numerics.graph import Graph

# Flat stretches whose heights agree this closely differ only by how they were computed.
_SAME_FLAT = 1e-11


@dataclass(frozen=True)
class Run:
    """The points seen along one monotone stretch, from its foot to its top."""

    x: Array
    y: Array

    def brackets(self, levels: Array) -> tuple[Array, Array]:
        """Return the pair of points on either side of each level, and their heights."""
        above = np.searchsorted(self.y, levels, side="right")
        pair = np.column_stack([above - 1, above])
        return self.x[pair], self.y[pair]


class Landscape(Graph):
    """The turning points and monotone runs of `function`, as far as a sorted `grid` shows them.

    `unit` is the size below which rounding error is absolute rather than relative, such as 1 for
    a logarithm. With `integer`, the function is called on integers only.
    """

    def __init__(
        self, function: ArrayFunction, grid: Array, *, unit: float = 0.0, integer: bool = False
    ) -> None:
        super().__init__(function, unit=unit, integer=integer)
        self._flats = np.empty((2, 0))
        x, y = grid, function(grid)
        if not integer:
            x, y = self._with_flats(x, y)
        turns, heights = self._turning_points(x, y)
        self.x, self.y = _merged(turns, heights, x, y)
        ends = np.unique([0, *np.searchsorted(self.x, turns), self.x.size - 1])
        if (np.diff(turns) <= 0).any():
            # Two turns have passed each other, so there are more between them than the grid showed.
            ends = np.union1d(ends, self._reversals(self.y)[0] + 1)
        self.knots = self.x[ends]
        self.runs = [self._run(first, last) for first, last in pairwise(ends)]

    def __call__(self, x: Array) -> Array:
        """Return the function's values, made exactly equal wherever it is flat."""
        return self._levelled(super().__call__(x))

    def _slopes(self, y: Array) -> Array:
        """Return the sign of each step, or 0 where it is within rounding error."""
        with np.errstate(invalid="ignore", over="ignore"):
            step = np.diff(y)
        return np.where(np.abs(step) > self._noise(y[1:]), np.sign(step), 0.0)

    def _levelled(self, y: Array) -> Array:
        low, high = self._flats
        if not low.size:
            return y
        flat = np.minimum(np.searchsorted(high, y), high.size - 1)
        return np.where((low[flat] <= y) & (y <= high[flat]), high[flat], y)

    def _within_flats(self, x: Array, y: Array) -> Mask:
        """Return the inner points of stretches that are level, and longer than a few floats."""
        still = self._slopes(y) == 0
        change = np.flatnonzero(np.diff(still, prepend=False, append=False))
        first, last = change[::2], change[1::2]
        long = x[last] / 2 - x[first] / 2 > 32 * np.spacing(np.abs(x[first]))
        still[still] = long.repeat(last - first)
        return np.pad(still[:-1] & still[1:], 1)

    def _with_flats(self, x: Array, y: Array) -> tuple[Array, Array]:
        """Note the heights of the flat stretches, and add the points where each one ends."""
        inside = self._within_flats(x, y)
        levels = np.unique(y[inside & np.isfinite(y)])
        if levels.size:
            apart = np.diff(levels) > _SAME_FLAT * np.abs(levels[1:]) + _SAME_FLAT * self.unit
            low, high = levels[np.append(True, apart)], levels[np.append(apart, True)]
            self._flats = np.array([low - self._noise(low), high + self._noise(high)])
            y = self._levelled(y)
        leaves = y[:-1] != y[1:]
        right = np.flatnonzero(leaves & np.append(False, inside[:-2]))
        left = np.flatnonzero(leaves & np.append(inside[2:], False))
        on, off = np.append(right, left + 1), np.append(right + 1, left)
        edges = np.concatenate(boundary(lambda z: self(z) == y[on, None], x[on], x[off]))
        return _merged(x, y, edges, self(edges)) if edges.size else (x, y)

    def _reversals(self, y: Array) -> tuple[Indices, Indices, Array]:
        """Return the points before and after each turn, and 1 for a top or −1 for a bottom."""
        slopes = self._slopes(y)
        moving = np.flatnonzero(slopes)
        turn = np.flatnonzero(slopes[moving[:-1]] != slopes[moving[1:]])
        return moving[turn], moving[turn + 1] + 1, slopes[moving[turn]]

    def _turning_points(self, x: Array, y: Array) -> tuple[Array, Array]:
        before, after, sign = self._reversals(y)
        if not sign.size:
            return np.empty(0), np.empty(0)
        low, high = x[before], x[after]
        best, height = x[before + 1], sign * y[before + 1]
        shares = np.linspace(0, 1, 65 if sign.size < 50 else 9)
        rows = np.arange(sign.size)
        for _ in range(int(60 / np.log2(shares.size // 2))):
            probes = self._place(low[:, None] + (high - low)[:, None] * shares)
            values = sign[:, None] * self(probes)
            top = values.argmax(axis=1)
            best = np.where(values[rows, top] > height, probes[rows, top], best)
            height = np.maximum(values[rows, top], height)
            reach = (high - low) * shares[1] + self._integer
            low, high = np.maximum(low, best - reach), np.minimum(high, best + reach)
            if (values.min(axis=1) >= height - self._noise(height)).all():
                break
        if not self._integer:
            best = self._vertices(best, sign, height, (x[after] - x[before]) / 128)
        return np.clip(best, x[before], x[after]), sign * height

    def _vertices(self, x: Array, sign: Array, height: Array, step: Array) -> Array:
        """Place smooth tops by a parabola: comparing heights finds only half of their digits."""
        left, right = sign * self(np.array([x - step, x + step]))
        with np.errstate(all="ignore"):
            bend = 2 * height - left - right
            vertex = x + step * np.clip(np.nan_to_num((right - left) / (2 * bend)), -1, 1)
            # At a jump, the top is all on one side.
            smooth = np.abs(right - left) <= 0.9 * bend
            loss = np.minimum(1e-4 * bend, 1e-9 * (np.abs(height) + self.unit))
            return np.where(smooth & (height - sign * self(vertex) <= loss), vertex, x)

    def _run(self, first: int, last: int) -> Run:
        uphill = slice(None, None, 1 if self.y[first] <= self.y[last] else -1)
        x, y = self.x[first : last + 1][uphill], self.y[first : last + 1][uphill]
        return Run(x, np.maximum.accumulate(y))


def _merged(x: Array, y: Array, more_x: Array, more_y: Array) -> tuple[Array, Array]:
    """Return both sets of points in order; where they share an x, the first's height stands."""
    points, first = np.unique(np.append(x, more_x), return_index=True)
    return points, np.append(y, more_y)[first]
