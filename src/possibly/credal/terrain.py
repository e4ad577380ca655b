"""A function on the line, asked where it is low and how far it ranges over intervals."""

from functools import cached_property

import numpy as np

from possibly.measure.contour import LineContour
from possibly.measure.piecewise import Piecewise, Steps
from possibly.numerics.arrays import FAR, Array, ArrayFunction, Indices
from possibly.numerics.bisection import boundary
from possibly.numerics.grids import ladder, subdivided
from possibly.numerics.landscape import Landscape

_LEVELS = np.concatenate([np.geomspace(1e-300, 1e-16, 8), np.geomspace(1e-12, 0.02, 12)])
_LEVELS = np.append(_LEVELS, np.linspace(0.05, 1, 20))


def finite(points: Array) -> Array:
    """Return the distinct points that are in reach, in order, and at least one."""
    kept = np.unique(points[np.abs(points) < FAR])
    return kept if kept.size else np.zeros(1)


def beside(points: Array) -> Array:
    """Return the points with the float on either side, so that a jump at one of them shows."""
    return np.unique([np.nextafter(points, -np.inf), points, np.nextafter(points, np.inf)])


def corners(contour: LineContour) -> Array:
    """Return the points where a contour turns or jumps, as far as it tells them."""
    if isinstance(contour, Steps):
        return finite(contour.edges)
    if isinstance(contour, Piecewise):
        return finite(np.append(contour.knots(), contour.support().intervals))
    cuts = [contour.cut(alpha).intervals for alpha in [0.0, *_LEVELS[12::3].tolist(), 1.0]]
    return finite(np.array([pair for cut in cuts for pair in cut]))


def outline(contour: LineContour) -> Array:
    """Return points between which a contour is monotone and changes little."""
    if isinstance(contour, Steps):
        return corners(contour)
    return finite(np.append(corners(contour), contour.hulls(_LEVELS)))


def grid_over(
    marks: Array, span: tuple[float, float], *, size: int = 4000, integer: bool = False
) -> Array:
    """Return about `size` points that fill in between the marks and lead out to the span's ends."""
    low, high = np.clip(span, -FAR, FAR)
    marks = np.unique(np.clip(marks, low, high))
    step = float(np.ptp(np.quantile(marks, [0.25, 0.75]))) or max(1.0, abs(marks[0]))
    parts = [ladder(marks[0], step, span[0]), ladder(marks[-1], step, span[1])]
    parts.append(subdivided(marks, max(2, size // marks.size)))
    grid = np.unique(np.concatenate(parts))
    grid = np.unique(np.floor(grid)) if integer else grid
    return grid if grid.size > 1 else np.append(grid, grid + max(1.0, abs(grid[0])))


def range_max(values: Array, first: Indices, stop: Indices) -> Array:
    """Return the largest of each values[first:stop], or −∞, from windows that double in width."""
    best = np.full(first.shape, -np.inf)
    lengths, width = stop - first, 1
    while width <= lengths.max(initial=0):
        fits = (width <= lengths) & (lengths < 2 * width)
        best[fits] = np.maximum(values[first[fits]], values[stop[fits] - width])
        values, width = np.maximum(values[:-width], values[width:]), 2 * width
    return best


class Terrain:
    """A function, with the turning points that a `grid` shows. Beyond the grid it stays level.

    Intervals are closed, in arrays of lows and highs; one whose low is above its high is empty.
    """

    def __init__(self, function: ArrayFunction, grid: Array, *, integer: bool = False) -> None:
        self._land = Landscape(function, grid, integer=integer)
        self.integer, self.knots, self.seen = integer, self._land.knots, self._land.y
        self._at_knots = self.seen[np.searchsorted(self._land.x, self.knots)]

    def __call__(self, x: Array) -> Array:
        x = np.clip(np.floor(x) if self.integer else x, self.knots[0], self.knots[-1])
        # A turning point has the height that was found for it, which noise cannot change.
        nearest = np.searchsorted(self.knots, x)
        return np.where(self.knots[nearest] == x, self._at_knots[nearest], self._land(x))

    def highest(self, lows: Array, highs: Array, sign: float = 1.0) -> Array:
        """Return the largest value of sign × the function on each interval."""
        inner = np.searchsorted(self.knots, lows), np.searchsorted(self.knots, highs, side="right")
        at_ends = np.maximum(sign * self(lows), sign * self(highs))
        best = np.maximum(at_ends, range_max(sign * self._at_knots, *inner))
        return np.where(lows <= highs, best, -np.inf)

    def supremum(self, lows: Array, highs: Array, sign: float) -> Array:
        """Return `highest`, or ∞ on an unbounded interval along which the function still grows."""
        best = self.highest(lows, highs, sign)
        for side, unbounded in [(-1, lows == -np.inf), (1, highs == np.inf)]:
            if unbounded.any():
                far, furthest = sign * self(side * np.array([np.sqrt(FAR), FAR]))
                highest = (sign * self.seen[side * self._land.x >= np.sqrt(FAR)]).max(initial=far)
                if furthest >= highest and furthest > 1.01 * abs(far):
                    best[unbounded & (lows <= highs)] = np.inf
        return best

    @cached_property
    def _walls(self) -> tuple[Array, Array]:
        """The ends of the runs. On the line, neighbours share one; among integers they do not."""
        inner = self.knots[1:-1]
        return np.append(-np.inf, inner + self.integer), np.append(inner, np.inf)

    def sublevels(self, levels: Array) -> tuple[Array, Array]:
        """Return {function ≤ level}, with a row for each level and an interval for each run."""
        runs = self._land.runs
        counts = np.array([np.searchsorted(run.y, levels, side="right") for run in runs]).T
        sizes = np.array([run.x.size for run in runs])
        lows, highs = (np.where(counts > 0, wall, np.nan) for wall in self._walls)
        row, column = np.nonzero((counts > 0) & (counts < sizes))
        if row.size:
            seen = np.concatenate([run.x for run in runs])
            above = (np.cumsum(sizes) - sizes)[column] + counts[row, column]
            inside, outside = seen[above - 1], seen[above]
            end, _ = boundary(lambda x: self(x) <= levels[row, None], inside, outside)
            end, rising = np.floor(end) if self.integer else end, inside < outside
            highs[row[rising], column[rising]] = end[rising]
            lows[row[~rising], column[~rising]] = end[~rising]
        return np.where(counts > 0, lows, np.inf), np.where(counts > 0, highs, -np.inf)
