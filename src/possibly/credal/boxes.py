"""P-boxes: all the laws whose cdf lies between two bounds."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from possibly.credal.accuracy import transform_accuracy
from possibly.credal.focal import Band, cell_points, extreme
from possibly.credal.line import ByIntervals, LineCredal, Transformed
from possibly.credal.precise import MAX_OUTCOMES
from possibly.credal.quadrature import over_both_tails
from possibly.credal.terrain import Terrain
from possibly.measure.accuracy import Accuracy, Guarantee, Method
from possibly.measure.contour import Contour, LineContour
from possibly.measure.sets import RealSet
from possibly.numerics.arrays import Array
from possibly.transforms.orders import Order

# Beyond this, the exact Kolmogorov quantile is slow and hardly smaller than Massart's bound.
_EXACT_BAND = 1000


def enclosing(source: LineCredal) -> LineCredal:
    """Return the narrowest p-box that holds a set of laws."""
    accuracy = replace(source.accuracy, route=f"the p-box of {source.accuracy.route}")
    edges = source.marks
    if source.integer and np.ptp(edges) < MAX_OUTCOMES:
        edges = np.arange(edges[0], edges[-1] + 1)
    elif not source.stepped:
        return Box(source, accuracy)
    # At level u the box's random set runs from the upper cdf's u-quantile to the lower one's.
    after = edges + 1 if source.integer else cell_points(edges)[2::2]
    before = edges[:1] - 1 if source.integer else cell_points(edges)[:1]
    upper = np.maximum.accumulate(source.below(np.append(before, edges)))
    lower = np.maximum.accumulate(1 - source.above(np.append(edges[0], after)))
    levels = np.unique(np.concatenate([[0.0, 1.0], upper, lower]))
    walls = np.concatenate([[source.support.hull[0]], edges, [source.support.hull[1]]])
    ends = np.sort([walls[np.searchsorted(cdf, levels[1:])] for cdf in (upper, lower)], axis=0)
    accuracy = replace(accuracy, error=accuracy.error + 1e-15)
    band = Band(ends[0], ends[1], np.diff(levels), accuracy, integer=source.integer)
    band.origins = source.origins
    return band


def sample_band(sample: Array, confidence: float, support: tuple[float, float]) -> Band:
    """Return the Kolmogorov–Smirnov band: the empirical cdf, give or take a constant."""
    size = sample.size
    if size <= _EXACT_BAND:
        from scipy import stats

        margin = float(stats.kstwo.isf(1 - confidence, size))
    else:
        margin = float(np.sqrt(np.log(2 / (1 - confidence)) / (2 * size)))
    # With at least this margin, every transform lies above a conformal contour.
    margin = max(margin, 1 / (size + 1))
    steps = np.arange(size + 1) / size
    upper, lower = np.minimum(steps + margin, 1.0), np.maximum(steps - margin, 0.0)
    levels = np.unique(np.concatenate([[0.0, 1.0], upper, lower]))
    walls = np.concatenate([[support[0]], np.sort(sample), [support[1]]])
    lows, highs = (walls[np.searchsorted(cdf, levels[1:])] for cdf in (upper, lower))
    accuracy = Accuracy(
        Guarantee.PREDICTION,
        Method.EXACT,
        f"the {confidence * 100:g}% Kolmogorov–Smirnov band of {size:,} values",
        ("the values are independent draws from one law",),
        (f"for {confidence * 100:g}% of samples, the bounds also hold for the true law itself",),
    )
    band = Band(lows, highs, np.diff(levels), accuracy)
    band.origins = Contour().origins
    return band


class Box(ByIntervals):
    """The laws whose tails are no heavier than those of some member of `source`."""

    def __init__(self, source: LineCredal, accuracy: Accuracy) -> None:
        self._source, self.accuracy = source, accuracy
        self.marks, self.integer, self.origins = source.marks, source.integer, source.origins
        self.support = RealSet.closed([source.support.hull], integer=source.integer)

    def below(self, x: Array) -> Array:
        return self._source.below(x)

    def above(self, x: Array) -> Array:
        return self._source.above(x)

    def upper(self, lows: Array, highs: Array) -> Array:
        """Return the share of levels u at which the interval of u-quantiles meets the union."""
        present = lows <= highs
        tops, bottoms = np.zeros(lows.shape), np.zeros(lows.shape)
        tops[present] = np.where(highs[present] == np.inf, 1.0, self.below(highs[present]))
        bottoms[present] = np.where(lows[present] == -np.inf, 1.0, self.above(lows[present]))
        earlier = np.maximum.accumulate(tops, axis=1)[:, :-1]
        repeated = _overlap(earlier, bottoms[:, 1:]).sum(axis=1)
        return np.asarray(np.clip(_overlap(tops, bottoms).sum(axis=1) - repeated, 0.0, 1.0))

    def transformed(self, order: Order) -> LineContour:
        if order not in (None, "symmetric") or self.integer:
            return super().transformed(order)
        terrain = self.terrain(self.equal_tails, 400, tabulated=True)
        return Transformed(self, terrain, _both_tails, transform_accuracy(self.accuracy, order))

    @cached_property
    def _tails(self) -> list[Terrain]:
        """The two tails, negated, so that a quantile is the end of a sub-level set."""
        negated = [lambda x: -self.below(x), lambda x: -self.above(x)]
        return [self.terrain(tail, 400, tabulated=True) for tail in negated]

    def upper_expectation(self, terrain: Terrain | None, sign: float) -> float:
        def at(left: Array, right: Array) -> Array:
            lows = self._tails[0].sublevels(-left, to_the_float=False)[0]
            highs = self._tails[1].sublevels(-right, to_the_float=False)[1]
            ends = np.clip([lows.min(axis=1), highs.max(axis=1)], *self.support.hull)
            return extreme(terrain, sign, *np.sort(ends, axis=0))

        # One end of each interval comes from 1 − u, which holds few digits of a small u.
        halves = (lambda u: at(u, 1 - u), lambda u: at(1 - u, u))
        return over_both_tails(*halves, floor=1e-7, tolerance=1e-8)


def _both_tails(level: Array) -> Array:
    return np.minimum(2 * level, 1.0)


def _overlap(from_below: Array, from_above: Array) -> Array:
    """Return the length shared by two stretches that start at opposite ends of [0, 1]."""
    shared = np.minimum(from_below, from_above) - (1 - np.maximum(from_below, from_above))
    return np.asarray(np.maximum(shared, 0.0))
