"""The default order of several laws: the highest of their own contours."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from possibly.credal.terrain import UNDERFLOW, finite, grid_over, outline, thinned
from possibly.measure.contour import LineContour
from possibly.measure.piecewise import Piecewise, Steps
from possibly.numerics.arrays import Array, ArrayFunction
from possibly.numerics.tables import Table

_REMOTE = 1e-12
_OVERLAP = 0.5


def highest_of(functions: Sequence[ArrayFunction]) -> ArrayFunction:
    return lambda x: reduce(np.maximum, (function(x) for function in functions))


def joint_order(contours: Sequence[LineContour], *, continuum: bool = False) -> ArrayFunction:
    """Rank by the highest contour, and between modes that overlap, by nearness to their middle.

    In a `continuum` there are members all the way from one mode to the next.
    """
    highest = _highest_contour(contours)
    tops = [contour.cut(1.0).intervals for contour in contours]
    modes = finite(np.concatenate(tops).mean(axis=1))
    if len(contours) == 1 or modes.size == 1:
        return highest
    between = np.linspace(modes[:-1], modes[1:], 17)
    between = np.floor(between) if all(contour.integer for contour in contours) else between
    joined = highest(between.ravel()).reshape(between.shape).min(axis=0) >= _OVERLAP
    joined |= continuum and all(len(top) == 1 for top in tops)
    lows, highs = modes[np.append(True, ~joined)], modes[np.append(~joined, True)]

    def order(x: Array) -> Array:
        group = np.maximum(np.searchsorted(lows, x, side="right") - 1, 0)
        inward = np.minimum(x - lows[group], highs[group] - x)
        ranks, inside = np.empty(x.shape), inward > 0
        ranks[inside] = 1 + inward[inside] / (highs - lows)[group[inside]]
        ranks[~inside] = highest(x[~inside])
        return ranks

    return order


def _highest_contour(contours: Sequence[LineContour]) -> ArrayFunction:
    """Return the pointwise maximum, in a form that is quick wherever it is read."""
    if any(contour.integer or isinstance(contour, Steps) for contour in contours):
        return highest_of([contour.values for contour in contours])
    marks = [c.knots() if isinstance(c, Piecewise) else outline(c) for c in contours]
    supports = [contour.support() for contour in contours]

    def highest(x: Array) -> Array:
        # Far tails are slow, so they are read only where no contour is high.
        best = np.zeros(x.shape)
        for contour, points in zip(contours, marks, strict=True):
            near = (points[0] <= x) & (x <= points[-1])
            best[near] = np.maximum(best[near], contour.values(x[near]))
        if (far := best < _REMOTE).any():
            best[far] = highest_of([contour.values for contour in contours])(x[far])
        return best

    pieces = np.concatenate([support.intervals for support in supports])
    ends = np.append(pieces, np.nextafter(pieces, [-np.inf, np.inf]))
    tops = [np.ravel(contour.cut(1.0).intervals) for contour in contours]
    edges = thinned(finite(np.concatenate(marks)), max(200, 12 * len(contours)))
    tails = grid_over(edges[[0, -1]], reduce(lambda a, b: a | b, supports).hull, size=0)
    # One point past the last that counts lets the sketch fall to 0.
    counts = np.convolve(highest(tails) > UNDERFLOW, np.ones(3))[1:-1] > 0
    return _Sketch(highest, finite(np.concatenate([edges, ends, *tops, tails[counts]])))


class _Sketch:
    """A table of a function that, where it has no good fit, joins the points seen by lines.

    Any order gives a valid contour, so an order need not be read exactly, only consistently.
    """

    def __init__(self, function: ArrayFunction, edges: Array) -> None:
        self._function, self._seen = function, [np.array([edges, function(edges)])]
        self._lines: Array | None = None
        self._table = Table(self._read, edges, 1e-9)
        seen = np.hstack(self._seen)
        self._lines = seen[:, np.unique(seen[0], return_index=True)[1]]

    def _read(self, x: Array) -> Array:
        if self._lines is not None:
            return np.asarray(np.interp(x, self._lines[0], self._lines[1]))
        self._seen.append(np.array([x, self._function(x)]))
        return np.asarray(self._seen[-1][1])

    def __call__(self, x: Array) -> Array:
        return self._table(x)
