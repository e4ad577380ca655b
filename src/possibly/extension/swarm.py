"""The cuts of a function of one short vector whose contour is too rough for gradients.

A point is of use at its own height, whatever that is, so all levels are searched at once: the
points that no higher point beats form a front, and each generation is bred from it.
"""

import numpy as np

from possibly.extension.cuts import Pair, merged
from possibly.extension.evaluators import Evaluator
from possibly.extension.vectors import Region
from possibly.numerics.arrays import Array, Indices
from possibly.numerics.intervals import OUT

MOST_DIMENSIONS = 4
_FIRST, _FEWEST, _BROOD = 3000, 50, 1500
_ROUNDS, _GENERATIONS = 10, 3
# Shares of a cut's width: a gain that counts as none, one that has no end, and a gap in doubt.
_SETTLED, _RUNNING, _BRIDGE = 1e-3, 0.1, 0.03
_BODY = np.union1d(np.linspace(0, 1, 2001), 1 - np.geomspace(1e-5, 0.01, 60))


class _Front:
    """The points, from the highest down, at which a signed value beats all before it."""

    def __init__(self, table: Array, sign: float) -> None:
        table = table[np.lexsort((-sign * table[:, 1], -table[:, 0]))]
        record = np.maximum.accumulate(sign * table[:, 1])
        self.table, self.sign = table[np.diff(record, prepend=-np.inf) > 0], sign

    def rows(self, levels: Array) -> Indices:
        """Return the row of the best point at or above each level, or −1 if there is none."""
        return np.searchsorted(-self.table[:, 0], -levels, side="right") - 1

    def ends(self, levels: Array) -> Array:
        return np.append(self.table[:, 1], -self.sign * np.inf)[self.rows(levels)]


def _gains(before: Array, after: Array) -> Array:
    """Return how far the whole vector's ends moved, as a share of the width of the cuts."""
    widths = after[0, 1] - after[0, 0]
    with np.errstate(invalid="ignore"):
        gains = np.abs(after[0] - before[0]) / np.maximum(widths, widths[widths.size // 2])
    return np.asarray(np.nan_to_num(gains))


class Swarm:
    """Holds a low and a high front for the whole vector, and for the part around each peak.

    A row of a table holds a height, the function's value, and then the point.
    """

    def __init__(self, evaluator: Evaluator, region: Region) -> None:
        self._evaluator, self._region = evaluator, region
        self._generator = np.random.default_rng(0)
        self._support = region.box(0.0)
        # One draw's share is the least height of a simulated contour, and its cut has no end.
        lowest = max(6 * region.contour.accuracy.standard_error**2, 1e-12)
        while lowest < 0.5 and not np.isfinite(region.box(lowest)).all():
            lowest *= 1.5
        self._levels = np.union1d(np.geomspace(lowest, 0.05, 300), _BODY)
        self._levels = self._levels[self._levels >= lowest]
        self._fronts: list[list[_Front]] = []

    def cuts(self) -> tuple[Array, list[tuple[Pair, ...]]] | None:
        """Return heights and their cuts; None at a pole, a failure or an endless cut."""
        if self._levels[0] > 0.01 or (ends := self._settled_ends()) is None:
            return None
        whole = self._evaluator.limits(self._support[..., None])[:, 0]
        widths = ends[0, 1] - ends[0, 0]
        if not np.isfinite(widths).all():
            return None
        ends = np.clip(ends + OUT * _SETTLED / 2 * widths, *whole)
        by_level = ends[min(1, len(ends) - 1) :].transpose(2, 0, 1).tolist()
        cuts = [
            merged(((low, high) for low, high in parts if low <= high), _BRIDGE * width)
            for parts, width in zip(by_level, widths.tolist(), strict=True)
        ]
        # Each height takes the cut found at the level below, and a little for the rough edge.
        heights = (
            self._levels + self._region.contour.accuracy.standard_error / 4 * self._levels**0.5
        )
        return np.minimum(heights, 1.0), [((whole[0], whole[1]),), *cuts[:-1]]

    def _settled_ends(self) -> Array | None:
        """Return the ends, of shape (parts, 2, levels), once breeding hardly moves them."""
        founders = self._founders()
        if len(founders) < _FEWEST or not np.isfinite(founders).all():
            return None
        self._admit(founders)
        history, lenience = [self._ends()], np.where(self._levels < 0.01, 30, 1)
        for _ in range(_ROUNDS):
            for _ in range(_GENERATIONS):
                brood = self._table(self._bred(founders))
                if not np.isfinite(brood).all():
                    return None
                self._admit(brood)
            history.append(self._ends())
            if (_gains(*history[-2:]) <= _SETTLED * lenience).all():
                return history[-1]
        # A jagged contour goes on yielding a little. Towards a pole, the ends run away.
        running = _gains(history[_ROUNDS // 2], history[-1]) > _RUNNING * lenience**0.5
        return None if running.any() else history[-1]

    def _founders(self) -> Array:
        """Return the peaks, and points all over the boxes of some cuts, from the highest down."""
        shape = (_FIRST, self._region.size)
        boxes = map(self._region.box, (float(self._levels[0]), 0.01, 0.1, 0.5, 0.95))
        points = [self._generator.uniform(box[:, 0], box[:, 1], shape) for box in boxes]
        table = self._table(np.vstack([self._region.peaks, *points]))
        return np.asarray(table[np.argsort(-table[:, 0], kind="stable")])

    def _table(self, points: Array) -> Array:
        points = np.clip(points, *self._support.T)
        heights = self._region.contour.values(points)
        points, heights = points[heights >= self._levels[0]], heights[heights >= self._levels[0]]
        return np.column_stack([heights, self._evaluator.values(points), points])

    def _admit(self, table: Array) -> None:
        count = len(self._region.peaks)
        home = self._region.nearest(table[:, 2:], np.ones(count, dtype=bool))
        parts = [table, *(table[home == peak] for peak in range(count) if count > 1)]
        earlier = self._fronts or [[_Front(table[:0], sign) for sign in (-1, 1)]] * len(parts)
        self._fronts = [
            [_Front(np.vstack([front.table, part]), front.sign) for front in pair]
            for pair, part in zip(earlier, parts, strict=True)
        ]

    def _ends(self) -> Array:
        return np.array([[front.ends(self._levels) for front in pair] for pair in self._fronts])

    def _bred(self, founders: Array) -> Array:
        """Move points of the fronts by differences between others, which follow a cut's shape."""
        random, broods = self._generator, []
        for index, pair in enumerate(self._fronts):
            size = _BROOD * (self._region.size - 1 or 1) // (len(self._fronts) - 1 if index else 1)
            for front in (front for front in pair if front.table.size):
                levels = random.choice(self._levels, (2, size))
                parent, other = front.table[np.maximum(front.rows(levels), 0), 2:]
                reach = np.searchsorted(-founders[:, 0], -levels[0] / 2).clip(min=_FEWEST)
                a, b = founders[random.integers(reach, size=(2, size)), 2:]
                scales = 10 ** random.uniform(-2.7, -0.3, (2, size, 1))
                along = random.normal(size=(size, 1)) * (other - parent)
                broods.append(parent + scales[0] * (a - b) + scales[1] ** 1.5 * along)
        return np.vstack(broods)
