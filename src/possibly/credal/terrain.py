"""A function on the line, asked where it is low and how far it ranges over intervals."""

from functools import cached_property

import numpy as np

from possibly.measure.contour import LineContour
from possibly.measure.piecewise import Piecewise, Steps
from possibly.numerics.arrays import FAR, Array, ArrayFunction, Indices
from possibly.numerics.bisection import boundary
from possibly.numerics.grids import ladder, subdivided
from possibly.numerics.landscape import Landscape

UNDERFLOW = 1e-280  # Probabilities below this are losing their digits, and count as 0.
_TABLE_ERROR = 3e-8
_LEVELS = np.append(np.geomspace(1e-12, 0.02, 12), np.linspace(0.05, 1, 20))


def finite(points: Array) -> Array:
    """Return the distinct points that are in reach, in order, and at least one."""
    kept = np.unique(points[np.abs(points) < FAR])
    return kept if kept.size else np.zeros(1)


def thinned(points: Array, most: int) -> Array:
    """Return an even selection of sorted points, with both ends."""
    return np.union1d(points[:: 1 + points.size // most], points[-1:])


def beside(points: Array) -> Array:
    """Return the points with the float on either side, so that a jump at one of them shows."""
    return np.unique([np.nextafter(points, -np.inf), points, np.nextafter(points, np.inf)])


def _corners(contour: LineContour) -> Array:
    """Return the points where a contour turns or jumps, as far as it tells them."""
    if isinstance(contour, Steps):
        return finite(contour.edges)
    if isinstance(contour, Piecewise):
        return finite(np.append(contour.knots(), contour.support().intervals))
    cuts = [contour.cut(alpha).intervals for alpha in [0.0, *_LEVELS[::3].tolist(), 1.0]]
    return finite(np.array([pair for cut in cuts for pair in cut]))


def turns(contour: LineContour) -> Array:
    """Return a contour's corners, each with its two neighbours in the contour's space."""
    points = _corners(contour)
    return np.unique(np.floor(points)[:, None] + [-1, 0, 1]) if contour.integer else beside(points)


def outline(contour: LineContour) -> Array:
    """Return points between which a contour is monotone and changes little."""
    if isinstance(contour, Steps):
        return _corners(contour)
    return finite(np.append(_corners(contour), contour.hulls(_LEVELS)))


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


def _flushed(function: ArrayFunction) -> ArrayFunction:
    def flushed(x: Array) -> Array:
        values = function(x)
        return np.where(np.abs(values) < UNDERFLOW, 0.0, values)

    return flushed


class Terrain:
    """A function, with the turning points that a `grid` shows. Beyond the grid it stays level.

    Intervals are closed, in arrays of lows and highs; one whose low is above its high is empty.
    A `tabulated` function, such as a contour, has errors that are not to be taken for turns.
    """

    def __init__(
        self,
        function: ArrayFunction,
        grid: Array,
        *,
        integer: bool = False,
        tabulated: bool = False,
    ) -> None:
        if tabulated:
            function = _flushed(function)
            values = function(grid)
            steps = np.abs(np.diff(values[:-1]))
            noise = (steps > 0) & (steps < _TABLE_ERROR * np.abs(values[1:-1]))
            grid = grid[~np.pad(noise, 1)]
        self._function, self._land = function, Landscape(function, grid, integer=integer)
        self.integer, self.knots, self.seen = integer, self._land.knots, self._land.y
        self._at_knots = self.seen[np.searchsorted(self._land.x, self.knots)]

    def _place(self, x: Array) -> Array:
        return np.clip(np.floor(x) if self.integer else x, self.knots[0], self.knots[-1])

    def exact(self, x: Array) -> Array:
        """Return the function's own values."""
        return self._function(self._place(x).ravel()).reshape(x.shape)

    def __call__(self, x: Array) -> Array:
        """Return its values with the noise taken out of flat stretches and turning points."""
        x = self._place(x)
        nearest = np.searchsorted(self.knots, x)
        return np.where(self.knots[nearest] == x, self._at_knots[nearest], self._land(x))

    def highest(self, lows: Array, highs: Array, sign: float = 1.0) -> Array:
        """Return the largest value of sign × the function on each interval."""
        tops = np.maximum(sign * self._at_knots, sign * self._exact_at_knots)
        best = self._at_turns(tops, lows, highs)
        present = lows <= highs
        for ends in (lows, highs):
            best[present] = np.maximum(best[present], sign * self.exact(ends[present]))
        return best

    def supremum(self, lows: Array, highs: Array, sign: float) -> Array:
        """Return `highest`, or ∞ on an interval that holds a pole or along which it still grows."""
        best = self.highest(lows, highs, sign)
        poles = np.where(self._poles == sign, np.inf, -np.inf)
        best = np.maximum(best, self._at_turns(poles, lows, highs))
        for side, unbounded in [(-1, lows == -np.inf), (1, highs == np.inf)]:
            if unbounded.any():
                far, furthest = sign * self(side * np.array([np.sqrt(FAR), FAR]))
                highest = (sign * self.seen[side * self._land.x >= np.sqrt(FAR)]).max(initial=far)
                if furthest >= highest and furthest / 1.01 > abs(far):
                    best[unbounded & (lows <= highs)] = np.inf
        return best

    def _at_turns(self, values: Array, lows: Array, highs: Array) -> Array:
        first, stop = np.searchsorted(self.knots, lows), np.searchsorted(self.knots, highs, "right")
        return range_max(values, first, stop)

    @cached_property
    def _exact_at_knots(self) -> Array:
        return self.exact(self.knots)

    @cached_property
    def _poles(self) -> Array:
        """+1 or −1 at the knots towards which the function grows without slowing, and else 0."""
        signs = np.zeros(self.knots.size)
        x, at = self._land.x, np.searchsorted(self._land.x, self.knots)
        gaps = x[np.minimum(at + 4, x.size - 1)] - x[np.maximum(at - 4, 0)]
        for side in () if self.integer else (-1, 1):
            near, middle, far = self.exact(self.knots + side * np.outer([1e-9, 1e-6, 1e-3], gaps))
            with np.errstate(all="ignore"):
                pole = ((near - middle) / (middle - far) > 0.9) & (np.abs(middle / far) > 1.01)
                pole &= (self._at_knots - near) * (near - middle) >= 0
                signs[pole] = np.sign(near - middle)[pole]
        return signs

    @cached_property
    def _walls(self) -> tuple[Array, Array]:
        """The ends of the runs. On the line, neighbours share one; among integers they do not."""
        inner = self.knots[1:-1]
        return np.append(-np.inf, inner + self.integer), np.append(inner, np.inf)

    def sublevels(self, levels: Array, *, to_the_float: bool = True) -> tuple[Array, Array]:
        """Return {function ≤ level}, with a row for each level and an interval for each run.

        Ends are found `to_the_float` where an atom may sit on one, and else to rounding error.
        """
        runs = self._land.runs
        counts = np.array([np.searchsorted(run.y, levels, side="right") for run in runs]).T
        sizes = np.array([run.x.size for run in runs])
        lows, highs = (np.where(counts > 0, wall, np.nan) for wall in self._walls)
        row, column = np.nonzero((counts > 0) & (counts < sizes))
        if row.size:
            pair = ((np.cumsum(sizes) - sizes)[column] + counts[row, column])[:, None] + [-1, 0]
            brackets = np.concatenate([run.x for run in runs])[pair]
            if to_the_float and not self.integer:
                end, _ = boundary(lambda x: self(x) <= levels[row, None], *brackets.T)
            else:
                heights = np.concatenate([run.y for run in runs])[pair]
                end, _ = self._land.crossings(brackets, heights, levels[row])
            rising = brackets[:, 0] < brackets[:, 1]
            highs[row[rising], column[rising]] = end[rising]
            lows[row[~rising], column[~rising]] = end[~rising]
        return np.where(counts > 0, lows, np.inf), np.where(counts > 0, highs, -np.inf)
