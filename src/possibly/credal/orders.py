"""The default order of several laws: the highest of their own contours."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from possibly.credal.terrain import UNDERFLOW, beside, finite, outline, thinned
from possibly.measure.contour import LineContour
from possibly.measure.piecewise import Piecewise, Steps
from possibly.numerics.arrays import Array, ArrayFunction, Mask
from possibly.numerics.grids import ladder, subdivided
from possibly.numerics.tables import Table

_REMOTE = 1e-12
_OVERLAP = 0.5


def highest_of(functions: Sequence[ArrayFunction]) -> ArrayFunction:
    return lambda x: reduce(np.maximum, (function(x) for function in functions))


def joint_order(contours: Sequence[LineContour], *, continuum: bool = False) -> ArrayFunction:
    """Rank by the highest contour, and between modes that overlap, by nearness to their middle.

    In a `continuum` there are members all the way from one mode to the next.
    """
    tops = [contour.cut(1.0).intervals for contour in contours]
    highest = _highest_contour(contours, np.concatenate(tops).ravel())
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


def _highest_contour(contours: Sequence[LineContour], modes: Array) -> ArrayFunction:
    """Return the pointwise maximum, in a form that is quick wherever it is read."""
    if any(contour.integer or isinstance(contour, Steps) for contour in contours):
        return highest_of([contour.values for contour in contours])
    marks = [_body(contour) for contour in contours]

    def near(x: Array) -> Array:
        """Return the maximum where it is not remote, and else 0: far tails are slow to read."""
        best = np.zeros(x.shape)
        for contour, points in zip(contours, marks, strict=True):
            inside = (points[0] <= x) & (x <= points[-1])
            best[inside] = np.maximum(best[inside], contour.values(x[inside]))
        return np.where(best < _REMOTE, 0.0, best)

    supports = [contour.support() for contour in contours]
    pieces = np.concatenate([support.intervals for support in supports])
    edges = thinned(finite(np.concatenate(marks)), max(200, 12 * len(contours)))
    edges = np.union1d(edges, finite(np.concatenate([modes, beside(pieces)])))
    span = reduce(lambda a, b: a | b, supports).hull
    far = subdivided(np.union1d(edges, _outward(edges, near(edges) > 0, span)), 8)
    far = far[near(far) == 0]
    return _Sketch(near, edges, np.array([far, highest_of([c.values for c in contours])(far)]))


def _outward(edges: Array, near: Mask, span: tuple[float, float]) -> Array:
    """Return ever sparser points that lead away from each stretch of edges that are near."""
    change = np.flatnonzero(np.diff(near, prepend=False, append=False))
    lows, highs = edges[change[::2]], edges[change[1::2] - 1]
    starts, steps = np.append(lows, highs), np.tile((highs - lows) / 8, 2)
    goals = np.concatenate([span[:1], highs[:-1], lows[1:], span[1:]])
    return np.concatenate(list(map(ladder, starts, steps, goals)))


def _body(contour: LineContour) -> Array:
    """Return points that outline a contour until it is remote."""
    if not isinstance(contour, Piecewise):
        return outline(contour)
    points, heights = contour.skeleton
    return finite(points[np.convolve(heights >= _REMOTE, np.ones(3), "same") > 0])


class _Sketch:
    """A table of a function that, where it has no good fit, joins the logs of the points seen.

    Any order gives a valid contour, so an order need not be read exactly, only consistently.
    The `known` points and values stand in wherever the function gives 0.
    """

    def __init__(self, function: ArrayFunction, edges: Array, known: Array) -> None:
        seen = [known]

        def recorded(x: Array) -> Array:
            values = function(x)
            seen.append(np.array([x, values])[:, values > 0])
            return values

        self._table = Table(recorded, edges, 1e-9)
        x, y = np.hstack(seen)
        self._x, first = np.unique(x, return_index=True)
        self._logs = np.log(np.maximum(y[first], UNDERFLOW / 2))

    def __call__(self, x: Array) -> Array:
        values = self._table.fitted(x)
        missing = np.isnan(values)
        values[missing] = np.exp(np.interp(x[missing], self._x, self._logs))
        return values
