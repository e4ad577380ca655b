"""The exact contour of a one-parameter exponential family of counts.

With natural parameter η, outcome t has the deviance 2(top(t) − t·η) plus a part common to all.
So t ties with the observed count at one η, and the contour is two tail sums that gain or lose an
outcome at each such jump.
"""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np
from scipy import special

from possibly.inference.curves import Curve
from possibly.measure.accuracy import Accuracy
from possibly.measure.piecewise import Piecewise
from possibly.measure.sets import RealSet
from possibly.numerics.arrays import FAR, Array, Indices

MAX_COUNT = 10**9
_MOST_JUMPS = 3000
_PARTS = 8
_NUDGE = 1e-9


class Counts(ABC):
    """A family on the sorted `outcomes`, of which the one at index `seen` was observed.

    `tops` are their largest log likelihoods. The level runs over `span` and rises with η.
    """

    outcomes: Array
    tops: Array
    seen: int
    span: tuple[float, float] = (-np.inf, np.inf)

    @abstractmethod
    def at_most(self, index: Indices, levels: Array) -> Array:
        """Return the probability of the outcomes up to each index, where −1 leaves none."""

    @abstractmethod
    def at_least(self, index: Indices, levels: Array) -> Array:
        """Return the probability of the outcomes from each index, where the size leaves none."""

    def level(self, natural: Array) -> Array:
        return natural


def window(seen: float, sd: float, least: float, most: float) -> Array:
    """Return the counts around the observed one that can matter to a contour above 1e-30."""
    reach = np.ceil(24 * sd) + 300
    return np.arange(max(least, seen - reach), min(most, seen + reach) + 1, dtype=float)


class Tilted(Counts):
    """P{T = t} ∝ exp(log_base + t·η), the law that conditioning leaves."""

    def __init__(self, outcomes: Array, log_base: Array, tops: Array, seen: int) -> None:
        self.outcomes, self.tops, self.seen = outcomes - outcomes[seen], tops, seen
        self._log_base = log_base

    def at_most(self, index: Indices, levels: Array) -> Array:
        return self._share(np.less_equal, index, levels)

    def at_least(self, index: Indices, levels: Array) -> Array:
        return self._share(np.greater_equal, index, levels)

    def _share(self, counts: np.ufunc, ends: Indices, levels: Array) -> Array:
        index = np.arange(self.outcomes.size)
        heights = np.empty(levels.size)
        for block in np.array_split(np.arange(levels.size), 1 + levels.size * index.size // 2**16):
            logs = self._log_base + np.outer(levels[block], self.outcomes)
            logs -= logs.max(axis=1, keepdims=True)
            masses = np.exp(logs, where=logs > -700, out=np.zeros_like(logs))
            counted = counts(index, ends[block, None])
            heights[block] = (masses * counted).sum(axis=1) / masses.sum(axis=1)
        return heights


class Counted(Piecewise):
    """π(level) = P{deviance of T ≥ that of the observed count}, with ties counted."""

    def __init__(self, family: Counts, accuracy: Accuracy) -> None:
        self._family, self.accuracy = family, accuracy
        seen = family.seen
        others = np.delete(np.arange(family.outcomes.size), seen)
        natural = (family.tops[others] - family.tops[seen]) / (
            family.outcomes[others] - family.outcomes[seen]
        )
        # Each jump is moved outward by the error of its tops, so that ties count.
        error = _NUDGE * (
            np.abs(natural) + 1 / np.abs(family.outcomes[others] - family.outcomes[seen])
        )
        with np.errstate(over="ignore"):
            jumps = family.level(natural + np.sign(others - seen) * error)
        self._jumps = np.maximum.accumulate(np.clip(jumps, *family.span))

    def values(self, x: Array) -> Array:
        family, seen = self._family, self._family.seen
        # Outcomes are less extreme than the observed one once their jump has been passed.
        over = np.searchsorted(self._jumps[seen:], x, side="left")
        under = seen - np.searchsorted(self._jumps[:seen], x, side="right")
        inside = (family.span[0] <= x) & (x <= family.span[1])
        heights = inside.astype(float)
        tails = inside & ((over > 0) | (under > 0))
        below = np.where(over > 0, seen, seen - under - 1)[tails]
        above = np.where(over > 0, seen + over + 1, seen)[tails]
        heights[tails] = family.at_most(below, x[tails]) + family.at_least(above, x[tails])
        return heights.clip(max=1.0)

    def level_set(self, alpha: float, *, strict: bool) -> RealSet:
        if self._jumps.size <= _PARTS**2:
            return super().level_set(alpha, strict=strict)
        view = Curve(
            self.values, self._around(self._deciding(alpha)), self.accuracy, self._family.span
        )
        return view.level_set(alpha, strict=strict)

    def _deciding(self, alpha: float) -> Indices:
        """Return the jumps that bound a stretch in which the contour may cross alpha."""
        family, seen, size = self._family, self._family.seen, self._jumps.size
        ranges = np.array([[0, seen - 1], [seen, size - 1]]).clip(0, size - 1)
        chosen = [ranges.ravel()]
        while len(ranges := ranges[ranges[:, 0] < ranges[:, 1]]):
            cuts = np.linspace(ranges[:, 0], ranges[:, 1], _PARTS + 1).astype(int)
            first, last = cuts[:-1][cuts[:-1] < cuts[1:]], cuts[1:][cuts[:-1] < cuts[1:]]
            left, right, under = self._jumps[first], self._jumps[last], first < seen
            # The lower tail falls with the level and the upper one rises, and each gains outcomes.
            highest = family.at_most(np.where(under, last, seen), left)
            highest += family.at_least(np.where(under, seen, first + 1), right)
            lowest = family.at_most(np.where(under, first, seen), right)
            lowest += family.at_least(np.where(under, seen, last + 1), left)
            open_ = (lowest <= alpha) & (alpha <= highest)
            ranges, single = np.column_stack([first, last])[open_], (last - first == 1)[open_]
            chosen.append(ranges[single].ravel())
            ranges = ranges[~single]
        return np.unique(np.concatenate(chosen))

    def support(self) -> RealSet:
        return RealSet.closed([self._family.span])

    def knots(self) -> Array:
        return self._knots

    @cached_property
    def _knots(self) -> Array:
        """The knots around every jump at which the contour is not negligible."""
        seen, size = self._family.seen, self._jumps.size
        coarse = np.unique([*np.linspace(0, size - 1, min(size, 400)).astype(int), seen - 1, seen])
        coarse = coarse[(coarse >= 0) & (coarse < size)]
        high = np.flatnonzero(self.values(self._jumps[coarse]) > 1e-14)
        near = np.arange(0)
        if high.size:
            first, last = coarse[max(high[0] - 1, 0)], coarse[min(high[-1] + 1, coarse.size - 1)]
            # Among very many jumps, the dips between them are far too shallow to show.
            near = np.arange(first, last + 1, 1 + (last - first) // _MOST_JUMPS)
        return self._around(np.union1d(coarse, near))

    def _around(self, chosen: Indices) -> Array:
        """Return both sides of these jumps, and the lowest point between neighbours."""
        jumps = self._jumps[chosen]
        past = np.nextafter(jumps, np.where(chosen < self._family.seen, -np.inf, np.inf))
        next_ = np.flatnonzero(np.diff(chosen) == 1)
        valleys = self._valleys(jumps[next_], jumps[next_ + 1])
        points = np.unique([*jumps, *past, *valleys, *self._family.span, 0.0])
        return np.asarray(points[np.abs(points) < FAR])

    def _valleys(self, low: Array, high: Array) -> Array:
        """Find, by ternary search, the minimum of each stretch that falls and then rises."""
        wide = (np.abs([low, high]) < FAR).all(axis=0) & (np.nextafter(low, np.inf) < high)
        low, high = low[wide], high[wide]

        def at(*shares: float) -> Array:
            probes = low + np.outer(shares, high - low)
            return self.values(probes.ravel()).reshape(probes.shape)

        first, second, third, fourth = at(1e-7, 1e-4, 1 - 1e-4, 1 - 1e-7)
        dips = (second < first) & (third < fourth) & (first > 1e-14)
        low, high = low[dips], high[dips]
        for _ in range(20 if dips.any() else 0):
            left, right = at(0.499, 0.501)
            middle = (low + high) / 2
            low, high = np.where(left > right, middle, low), np.where(left > right, high, middle)
        return np.asarray((low + high) / 2)


def log_choose(total: Array | float, part: Array) -> Array:
    """Return the logarithm of the binomial coefficient."""
    return np.asarray(-np.log1p(total) - special.betaln(part + 1, total - part + 1))
