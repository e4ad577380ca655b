"""A function of one variable, split into stretches on which it only rises or only falls."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from possibly.numerics.arrays import EPSILON, Array, ArrayFunction, Mask
from possibly.numerics.bisection import boundary, middle

# Flat stretches whose heights agree this closely differ only by how they were computed.
_SAME_FLAT = 1e-11


@dataclass(frozen=True)
class Run:
    """The points seen along one monotone stretch, from its foot to its top."""

    x: Array
    y: Array


class Landscape:
    """The turning points and monotone runs of `function`, as far as a sorted `grid` shows them.

    `unit` is the size below which rounding error is absolute rather than relative, such as 1 for
    a logarithm. With `integer`, the function is called on integers only.
    """

    def __init__(
        self, function: ArrayFunction, grid: Array, *, unit: float = 0.0, integer: bool = False
    ) -> None:
        self._function, self._unit, self._integer = function, unit, integer
        self._flats = np.empty((2, 0))
        x, y = grid, function(grid)
        if not integer:
            x, y = self._with_flats(x, y)
        turns, heights = self._turning_points(x, y)
        self.x, self.y = _merged(turns, heights, x, y)
        ends = np.unique([0, *np.searchsorted(self.x, turns), self.x.size - 1])
        self.knots = self.x[ends]
        self.runs = [self._run(first, last) for first, last in pairwise(ends)]

    def __call__(self, x: Array) -> Array:
        """Return the function's values, made exactly equal wherever it is flat."""
        return self._levelled(self._function(x.ravel())).reshape(x.shape)

    def crossings(self, ends: Array, heights: Array, level: Array) -> tuple[Array, Array]:
        """Find where the function rises above `level`, in brackets (at or below, above).

        Returns a float and the remainder that it was too coarse to hold. Each step probes both
        sides of the secant's estimate, which is fast, and the middle, which is sure.
        """
        ends, heights = ends.copy(), heights.copy()
        start, rise = _sizes(ends), _sizes(heights)
        live = np.arange(level.size)
        while (
            live := live[self._unsettled(ends[live], heights[live], start[live], rise[live])]
        ).size:
            (a, b), goal = ends[live].T, level[live]
            guess = a + (b - a) * _share(heights[live], goal, otherwise=0.5)
            spread = 0.004 * np.abs(b - a) * (np.abs(b - a) / start[live])
            spread = np.maximum(spread, np.maximum(np.spacing(np.abs(guess)), self._integer))
            probes = np.column_stack([guess - spread, guess + spread, middle(a, b)])
            low, high = np.minimum(a, b)[:, None], np.maximum(a, b)[:, None]
            probes = np.sort(np.clip(self._place(probes), low + self._integer, high), axis=1)
            probes = np.where((b < a)[:, None], probes[:, ::-1], probes)
            xs = np.column_stack([a, probes, b])
            ys = np.column_stack([heights[live, 0], self(probes), heights[live, 1]])
            # The bracket's own heights stand, whatever noise a second look at its ends shows.
            ys = np.where(xs == a[:, None], ys[:, :1], np.where(xs == b[:, None], ys[:, -1:], ys))
            pair = np.argmax(ys > goal[:, None], axis=1)[:, None] + [-1, 0]
            ends[live], heights[live] = (np.take_along_axis(z, pair, 1) for z in (xs, ys))
        if self._integer:
            return ends[:, 0], np.zeros(level.size)
        # Where rounding hides which side of the level a stretch is on, it counts as a tie.
        tied = _sizes(heights) <= self._noise(heights[:, 1])
        step = (ends[:, 1] - ends[:, 0]) * np.where(
            tied, 1.0, _share(heights, level, otherwise=1.0)
        )
        point = ends[:, 0] + step
        return point, step - (point - ends[:, 0])

    def _place(self, x: Array) -> Array:
        return np.floor(x) if self._integer else x

    def _noise(self, y: Array) -> Array:
        return 8 * EPSILON * (np.where(np.isfinite(y), np.abs(y), 0.0) + self._unit)

    def _unsettled(
        self, ends: Array, heights: Array, first_width: Array, first_rise: Array
    ) -> Mask:
        width, rise, size = _sizes(ends), _sizes(heights), np.abs(ends).max(axis=1)
        wide = width > np.maximum(2 * np.spacing(size), self._integer)
        # Once the rise has shrunk, there is no jump, and a straight line doubles the digits.
        straight = (rise < 1e-6 * first_rise) & np.isfinite(first_rise)
        straight &= width < np.minimum(1e-6 * first_width, 1e-5 * size)
        level = rise <= self._noise(heights[:, 1])
        return np.asarray(wide & (self._integer | ~(straight | level)))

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

    def _with_flats(self, x: Array, y: Array) -> tuple[Array, Array]:
        """Note the heights of the flat stretches, and add the points where each one ends."""
        still = self._slopes(y) == 0
        inside = np.pad(still[:-1] & still[1:], 1)
        levels = np.unique(y[inside & np.isfinite(y)])
        if levels.size:
            apart = np.diff(levels) > _SAME_FLAT * np.abs(levels[1:]) + _SAME_FLAT * self._unit
            low, high = levels[np.append(True, apart)], levels[np.append(apart, True)]
            self._flats = np.array([low - self._noise(low), high + self._noise(high)])
            y = self._levelled(y)
        leaves = y[:-1] != y[1:]
        right = np.flatnonzero(leaves & np.append(False, inside[:-2]))
        left = np.flatnonzero(leaves & np.append(inside[2:], False))
        on, off = np.append(right, left + 1), np.append(right + 1, left)
        edges = np.concatenate(boundary(lambda z: self(z) == y[on, None], x[on], x[off]))
        return _merged(x, y, edges, self(edges)) if edges.size else (x, y)

    def _turning_points(self, x: Array, y: Array) -> tuple[Array, Array]:
        slopes = self._slopes(y)
        moving = np.flatnonzero(slopes)
        turn = np.flatnonzero(slopes[moving[:-1]] != slopes[moving[1:]])
        if not turn.size:
            return np.empty(0), np.empty(0)
        before, after = moving[turn], moving[turn + 1] + 1
        sign, low, high = slopes[before], x[before], x[after]
        best, height = x[before + 1], sign * y[before + 1]
        shares = np.linspace(0, 1, 65 if turn.size < 50 else 9)
        rows = np.arange(turn.size)
        for _ in range(int(60 / np.log2(shares.size // 2))):
            probes = self._place(low[:, None] + (high - low)[:, None] * shares)
            values = sign[:, None] * self(probes)
            top = values.argmax(axis=1)
            best = np.where(values[rows, top] > height, probes[rows, top], best)
            height = np.maximum(values[rows, top], height)
            reach = (high - low) * shares[1] + self._integer
            low, high = np.maximum(low, best - reach), np.minimum(high, best + reach)
        if not self._integer:
            best = self._vertices(best, sign, height, (x[after] - x[before]) / 128)
        return np.clip(best, x[before], x[after]), sign * height

    def _vertices(self, x: Array, sign: Array, height: Array, step: Array) -> Array:
        """Place smooth tops by a parabola: comparing heights finds only half of their digits."""
        left, right = sign * self(np.array([x - step, x + step]))
        with np.errstate(all="ignore"):
            bend = 2 * height - left - right
            vertex = x + step * np.clip(np.nan_to_num((right - left) / (2 * bend)), -1, 1)
            return np.where(height - sign * self(vertex) <= 1e-4 * bend, vertex, x)

    def _run(self, first: int, last: int) -> Run:
        uphill = slice(None, None, 1 if self.y[first] <= self.y[last] else -1)
        x, y = self.x[first : last + 1][uphill], self.y[first : last + 1][uphill]
        return Run(x, np.maximum.accumulate(y))


def _merged(x: Array, y: Array, more_x: Array, more_y: Array) -> tuple[Array, Array]:
    """Return both sets of points in order; where they share an x, the first's height stands."""
    points, first = np.unique(np.append(x, more_x), return_index=True)
    return points, np.append(y, more_y)[first]


def _sizes(pairs: Array) -> Array:
    with np.errstate(over="ignore"):
        return np.abs(pairs[:, 1] - pairs[:, 0])


def _share(heights: Array, level: Array, *, otherwise: float) -> Array:
    """Return how far along each bracket a straight line reaches the level."""
    with np.errstate(all="ignore"):
        share = (level - heights[:, 0]) / (heights[:, 1] - heights[:, 0])
    return np.where(np.isfinite(heights).all(axis=1) & np.isfinite(share), share, otherwise)
