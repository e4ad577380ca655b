"""The exact transform of a continuous law on the line."""

from functools import cached_property

import numpy as np

from possibly.measure.accuracy import Accuracy, Guarantee, Method
from possibly.measure.piecewise import Piecewise
from possibly.measure.sets import Piece, RealSet
from possibly.numerics.arrays import Array
from possibly.numerics.graph import Graph
from possibly.numerics.landscape import Run
from possibly.numerics.tables import EvenTable, Table
from possibly.transforms.level_mass import LevelMass
from possibly.transforms.orders import Order, describe
from possibly.transforms.summit import flat_summit
from possibly.transforms.survey import survey
from possibly.transforms.tails import Tails

_TOLERANCE = 3e-10
# Values are raised by this share, which covers the table's error, so they are never too low.
_LEAN = 1e-9
_BULK = 12  # Most questions are about points within this many quartile distances of the median.


def _log(heights: Array) -> Array:
    return np.log(np.maximum(heights, 1e-320))


class ContinuousTransform(Piecewise):
    """π(x) = P{order(X) ≤ order(x)} on the support of X, and 0 off it."""

    def __init__(self, tails: Tails, order: Order) -> None:
        law = self._law = tails.law
        self._tails = tails
        self._edges = survey(tails)
        # Where a tail has to be integrated, tabulating it would cost more than it saves.
        self._body = tails.lower.last_cheap(), tails.upper.last_cheap()
        self._bulk = tails.median + _BULK * (tails.quartiles[[0, 2]] - tails.median)
        self._mass = LevelMass(tails, order, self._edges)
        self._by_density, self._summit = order is None, flat_summit(self._mass.order)
        # Beside an infinite density, the step from one float to the next can hold real mass.
        knots = self._mass.order.knots
        inward = np.nextafter(knots, tails.median)
        unresolved = tails.between(knots, inward)[self._mass.order(knots) == np.inf].sum()
        self.accuracy = Accuracy(
            Guarantee.DISTRIBUTION,
            Method.EXACT,
            f"transform of {law.name} by {describe(order)}",
            error=2 * _LEAN + float(unresolved),
        )

    def _direct(self, x: Array) -> Array:
        order = self._mass.order
        low, high = order.knots[[0, -1]] if self._by_density else (self._law.low, self._law.high)
        inside = (low <= x) & (x <= high)
        heights = np.zeros(x.shape)
        if summit := self._summit:
            on_top = np.abs(x - summit.center) < summit.reach
            heights[on_top] = 1 - self._tails.between(x[on_top], 2 * summit.center - x[on_top])
            inside &= ~on_top
        if inside.any():
            heights[inside] = self._mass(self._levels(x[inside]))
        return heights

    def _levels(self, x: Array) -> Array:
        order = self._mass.order
        levels, after = order(x), np.clip(np.searchsorted(order.x, x), 1, order.x.size - 1)
        beside = order.y[[after - 1, after]]
        if self._by_density:
            # Far out, a density's formula can overflow; it is held between the points seen there.
            far = (x < self._edges[0]) | (x > self._edges[-1])
            levels = np.where(far, np.clip(levels, beside.min(axis=0), beside.max(axis=0)), levels)
        # A turning point has the height that was found for it, which noise cannot lower.
        return np.where(order.x[after] == x, beside[1], levels)

    @cached_property
    def _turns(self) -> Array:
        knots: Array = self._mass.order.knots
        if not (summit := self._summit):
            return knots
        return np.where(np.abs(knots - summit.center) < summit.reach, summit.center, knots)

    @cached_property
    def _table(self) -> Table:
        (low, high), knots = self._body, self._turns
        order, tails = self._mass.order, self._tails
        # On the steeper side, heights stay far above the tail's own mass, so the cells go on.
        rungs = np.append(tails.lower.rungs, tails.upper.rungs)
        high_enough = self._by_density & (order(rungs) > order(self._edges[[0, -1]]).min())
        edges = np.union1d(self._edges, rungs[high_enough])
        edges = edges[(low <= edges) & (edges <= high)]
        inner = knots[(edges[0] < knots) & (knots < edges[-1])]
        # An edge a hair from a smooth top would be a node where the order is all rounding error.
        after = np.searchsorted(edges, inner)
        hair = 0.01 * (edges[after] - edges[after - 1])
        close = np.append(
            after[edges[after] - inner < hair], after[inner - edges[after - 1] < hair] - 1
        )
        return Table(self._direct, np.union1d(np.delete(edges, close), inner), _TOLERANCE)

    @cached_property
    def _quick(self) -> EvenTable:
        low, high = np.clip(self._bulk, *self._table.edges[[0, -1]])
        return EvenTable(self._table, low, high, self._turns)

    def values(self, x: Array) -> Array:
        heights = self._quick(x)
        heights *= 1 + _LEAN
        return np.minimum(heights, 1.0, out=heights)

    def knots(self) -> Array:
        return np.unique([*self._turns, *self._table.edges, *self._edges[::4]])

    @cached_property
    def _far_skeleton(self) -> tuple[Array, Array]:
        seen = self._mass.order.x
        far = seen[(seen < self._edges[0]) | (seen > self._edges[-1])]
        points = np.union1d(self.skeleton[0], far)
        return points, self.values(points)

    def hulls(self, alphas: Array) -> tuple[Array, Array]:
        """Solve by secants, because a value in the far tails is too costly to bisect on."""
        points, heights = self._far_skeleton if (alphas < 1e-12).any() else self.skeleton
        graph = Graph(lambda x: _log(self.values(x)), unit=1.0)
        bounds, ends = self.support().hull, []
        levels = _log(alphas) - 1e-14
        for side, walk in enumerate([slice(None), slice(None, None, -1)]):
            run = Run(points[walk], np.maximum.accumulate(_log(heights[walk])))
            end = np.full(alphas.shape, bounds[side])
            solved = (alphas > 0) & (run.y[0] <= levels) & (levels < run.y[-1])
            found = graph.crossings(*run.brackets(levels[solved]), levels[solved])[0]
            # At a jump, the float found may be either of the two beside it.
            end[solved] = np.clip(np.nextafter(found, bounds[side]), *bounds)
            ends.append(end)
        return ends[0], ends[1]

    def support(self) -> RealSet:
        whole = RealSet.closed([(self._law.low, self._law.high)])
        if not self._by_density:
            return whole
        x, possible = self._mass.order.x, self._mass.order.y > -np.inf
        change = np.flatnonzero(np.diff(possible))
        starts, stops = change[possible[change]], change[~possible[change]]
        stops = stops[stops > starts[0]] if starts.size else stops[:0]
        gaps = (Piece(x[a + 1], x[b]) for a, b in zip(starts, stops, strict=False))
        return (whole & ~RealSet(gaps)).closure()
