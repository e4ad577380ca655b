"""Random sets on the line with finitely many outcomes: discrete laws, masses and step bands."""

from functools import cached_property
from typing import Any

import numpy as np

from possibly.credal.accuracy import stated, transform_accuracy
from possibly.credal.finite import Allocated, weighted_sum
from possibly.credal.frames import Cells
from possibly.credal.line import LineCredal
from possibly.credal.masses import Masses
from possibly.credal.terrain import Terrain, finite
from possibly.measure.accuracy import Accuracy, Guarantee
from possibly.measure.contour import LineContour
from possibly.measure.piecewise import Steps
from possibly.measure.sets import RealSet
from possibly.numerics.arrays import Array, ArrayFunction
from possibly.transforms.orders import Order


class Focal(LineCredal):
    """The laws that share out each of `masses` within its closed interval."""

    stepped = True
    masses: Array

    def __init__(
        self, lows: Array, highs: Array, masses: Array, accuracy: Accuracy, *, integer: bool = False
    ) -> None:
        kept = masses > 0
        self.lows, self.highs, self.masses = lows[kept], highs[kept], masses[kept] / masses.sum()
        self.accuracy, self.integer = accuracy, integer
        self.marks = finite(np.append(self.lows, self.highs))
        order = np.argsort(self.lows, kind="stable")
        starts, reach = self.lows[order], np.maximum.accumulate(self.highs[order])
        gap = starts[1:] > reach[:-1] + integer
        pairs = zip(starts[np.append(True, gap)], reach[np.append(gap, True)], strict=True)
        self.support = RealSet.closed(pairs, integer=integer)

    def per_set(self, values: Array) -> Array:
        """Turn a value for each interval into the largest for each focal set."""
        return values

    @property
    def weights(self) -> Array:
        """The mass of each focal set."""
        return self.masses

    def _mass_up_to(self, scores: Array) -> ArrayFunction:
        order = np.argsort(scores, kind="stable")
        ranked, totals = scores[order], np.cumsum(np.append(0.0, self.weights[order]))
        totals /= totals[-1]
        return lambda levels: np.asarray(totals[np.searchsorted(ranked, levels, side="right")])

    @cached_property
    def _tails(self) -> tuple[ArrayFunction, ArrayFunction]:
        return (
            self._mass_up_to(-self.per_set(-self.lows)),
            self._mass_up_to(-self.per_set(self.highs)),
        )

    def below(self, x: Array) -> Array:
        return self._tails[0](x)

    def above(self, x: Array) -> Array:
        return self._tails[1](-x)

    def law_of(self, terrain: Terrain) -> ArrayFunction:
        return self._mass_up_to(-self.per_set(terrain.highest(self.lows, self.highs, -1.0)))

    def upper_expectation(self, terrain: Terrain | None, sign: float) -> float:
        return weighted_sum(
            self.weights, self.per_set(extreme(terrain, sign, self.lows, self.highs))
        )


def extreme(terrain: Terrain | None, sign: float, lows: Array, highs: Array) -> Array:
    """Return the largest of sign × f on each interval, where f is the terrain or else x."""
    if terrain is None:
        return np.where(lows <= highs, highs if sign > 0 else -lows, -np.inf)
    return terrain.supremum(lows, highs, sign)


def cell_points(edges: Array) -> Array:
    """Return a point in each stretch between the edges, alternating with the edges themselves."""
    points = np.empty(2 * edges.size + 1)
    points[0], points[1::2] = np.nextafter(edges[0], -np.inf), edges
    points[2::2] = np.nextafter(edges, np.inf)
    return points


class Band(Focal):
    """A p-box with steps: intervals whose ends both rise from one to the next."""

    def transformed(self, order: Order) -> LineContour:
        if callable(order):
            return super().transformed(order)
        points = cell_points(self.marks)
        if order in ("cumulative", "survival"):
            heights = self.below(points) if order == "cumulative" else self.above(points)
        elif self.accuracy.guarantee == Guarantee.PREDICTION:
            # Which tail is the smaller depends on the sample, so each pays for both.
            heights = np.minimum(2 * self.equal_tails(points), 1.0)
        else:
            # The order has one peak, so it is lowest on an interval at one of the ends.
            ends = np.clip([self.lows, self.highs], points[0], points[-1])
            scores = self.equal_tails(ends).min(axis=0)
            heights = self._mass_up_to(scores)(self.equal_tails(points) * (1 + 1e-9))
        heights = heights * self.support.contains(points)
        accuracy = transform_accuracy(self.accuracy, order)
        return Steps(self.marks, heights[::2], accuracy, at=heights[1::2], integer=self.integer)


class Evidence(Focal):
    """A mass function on the line, whose focal sets may have several pieces."""

    def __init__(self, source: Masses, cells: Cells) -> None:
        self._source, self._cells = source, cells
        owners, firsts, stops, done = [], [], [], 0
        for masks, _ in source.blocks():
            rows, changes = np.nonzero(np.diff(masks, prepend=False, append=False))
            owners.append(done + rows[::2])
            firsts.append(changes[::2])
            stops.append(changes[1::2])
            done += len(masks)
        owner, first, last = (
            np.concatenate(owners),
            np.concatenate(firsts),
            np.concatenate(stops) - 1,
        )
        self._starts = np.searchsorted(owner, np.arange(done))
        lows, highs = cells.ends()
        lows, highs = lows[first], highs[last]
        # An open end is the float next to it.
        lows = np.where((first % 2 == 0) & np.isfinite(lows), np.nextafter(lows, highs), lows)
        highs = np.where((last % 2 == 0) & np.isfinite(highs), np.nextafter(highs, lows), highs)
        super().__init__(lows, highs, source.masses[owner], stated("a mass function"))

    def per_set(self, values: Array) -> Array:
        return np.asarray(np.maximum.reduceat(values, self._starts))

    @property
    def weights(self) -> Array:
        return self._source.masses

    def transformed(self, order: Order) -> LineContour:
        if order is not None:
            return super().transformed(order)
        cells = Allocated(self._source)
        heights = cells.transformed(cells.ranking())
        return Steps(
            self._cells.edges,
            heights[::2],
            transform_accuracy(self.accuracy, None),
            at=heights[1::2],
        )

    def pignistic(self) -> Any:
        """Return the SciPy law that spreads each mass evenly over its set."""
        from scipy import stats

        lows, highs = self._cells.ends()
        lengths = np.where(np.isfinite(highs - lows), highs - lows, 0.0)
        spread = self._source.meets(lengths > 0)
        if np.isinf(self.support.length) or spread.any() != spread.all():
            raise ValueError(
                "A pignistic law needs focal sets that are all bounded intervals, or all points. "
                "Give the mass function a bounded frame=, and widen any single points."
            )
        if not spread.any():
            shares = self._source.shares(np.ones(lengths.size))[1::2]
            return stats.rv_discrete(values=(self._cells.edges, shares))()
        shares = self._source.shares(lengths)[2:-1:2]
        return stats.rv_histogram((shares, self._cells.edges), density=False)()
