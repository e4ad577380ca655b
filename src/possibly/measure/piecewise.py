"""Contours on the line that are monotone between known points."""

from abc import abstractmethod
from functools import cached_property

import numpy as np

from possibly.measure.accuracy import Accuracy
from possibly.measure.contour import LineContour
from possibly.measure.sets import Piece, RealSet
from possibly.numerics.arrays import FAR, Array, Indices, Mask
from possibly.numerics.bisection import PROBES_PER_CALL, boundary


class Piecewise(LineContour):
    """A contour that is monotone between its knots; cuts and suprema follow from its values."""

    probes_per_call = PROBES_PER_CALL

    @abstractmethod
    def knots(self) -> Array:
        """Return sorted finite points such that π is monotone on each closed stretch they bound."""

    def at_points(self, x: Array) -> Array:
        """Return π at points of any shape; between integers, π of the one below."""
        points = np.clip(x, -FAR, FAR).ravel()
        return self.values(np.floor(points) if self.integer else points).reshape(x.shape)

    @cached_property
    def skeleton(self) -> tuple[Array, Array]:
        """The knots, with a far point at each end, and π at each."""
        points = np.concatenate([[-FAR], self.knots(), [FAR]])
        return points, self.at_points(points)

    def level_set(self, alpha: float, *, strict: bool) -> RealSet:
        def reaches(heights: Array) -> Mask:
            return heights > alpha if strict else heights >= alpha

        points, heights = self.skeleton
        inside = reaches(heights)
        change = np.flatnonzero(inside[:-1] != inside[1:])
        inner, outer = points[change + ~inside[change]], points[change + inside[change]]
        last, first = boundary(
            lambda x: reaches(self.at_points(x)), inner, outer, self.probes_per_call
        )
        # Both floats bound the same set. Name the end by the knot, or by the root if it is one.
        closed = (last == inner) | ((first != outer) & (not strict))
        ends = list(zip(np.where(closed, last, first).tolist(), closed.tolist(), strict=True))
        ends = [(-np.inf, False)] * int(inside[0]) + ends + [(np.inf, False)] * int(inside[-1])
        pieces = (
            Piece(low, high, low_closed, high_closed)
            for (low, low_closed), (high, high_closed) in zip(ends[::2], ends[1::2], strict=True)
        )
        return RealSet(pieces, integer=self.integer)

    def support(self) -> RealSet:
        return Piecewise.level_set(self, 0.0, strict=True).closure()

    def hulls(self, alphas: Array) -> tuple[Array, Array]:
        points, heights = self.skeleton
        bounds = self.support().hull
        ends = []
        for side, walk in enumerate([slice(None), slice(None, None, -1)]):
            path, best = points[walk], np.maximum.accumulate(heights[walk])
            index = np.minimum(np.searchsorted(best, alphas), path.size - 1)
            end, _ = boundary(
                lambda x: self.at_points(x) >= alphas[:, None],
                path[index],
                path[np.maximum(index - 1, 0)],
            )
            ends.append(np.where(index == 0, bounds[side], np.floor(end) if self.integer else end))
        return ends[0], ends[1]

    def supremum(self, event: RealSet) -> float:
        if not event:
            return 0.0
        knots, heights = self.skeleton
        table = np.array(event.pieces, dtype=float)
        ends, closed = np.clip(table[:, :2], -FAR, FAR), table[:, 2:].astype(bool)
        at_end = self.at_points(ends)
        if not (self.integer or closed.all()):
            # An open end counts by its limit, which is its own value unless π jumps there.
            inward = np.nextafter(ends, [np.inf, -np.inf])
            near, further = self.at_points(np.stack([inward, ends + 64 * (inward - ends)]))
            continuous = at_end - near <= np.abs(near - further) + 1e-13 * at_end
            at_end = np.where(closed | continuous, np.maximum(at_end, near * ~closed), near)
        return float(heights[event.contains(knots)].max(initial=at_end.max()))


class Steps(Piecewise):
    """A contour that is constant between sorted `edges`.

    `between` has one more height than there are edges: the first and last hold out to infinity.
    `at` is the height on each edge, by default the higher of its neighbours.
    """

    def __init__(
        self,
        edges: Array,
        between: Array,
        accuracy: Accuracy,
        *,
        at: Array | None = None,
        integer: bool = False,
    ) -> None:
        self.edges, self.between = edges, between
        self.at = np.maximum(between[:-1], between[1:]) if at is None else at
        self.accuracy, self.integer = accuracy, integer
        # Stretches and edges alternate: cell 2i is the stretch below edge i, cell 2i + 1 the edge.
        self._cells = np.empty(2 * edges.size + 1)
        self._cells[::2], self._cells[1::2] = between, self.at
        self._walls = np.concatenate([[-np.inf], edges, [np.inf]])

    def _cell(self, x: Array) -> Indices:
        below = np.searchsorted(self.edges, x)
        return np.asarray(2 * below + (self._walls[below + 1] == x))

    def values(self, x: Array) -> Array:
        heights = self._cells[self._cell(x)]
        return np.where(x == np.floor(x), heights, 0.0) if self.integer else heights

    def knots(self) -> Array:
        middles = self.edges[:-1] / 2 + self.edges[1:] / 2
        points = np.concatenate([self.edges, middles])
        return np.unique(np.floor(points) if self.integer else points)

    def level_set(self, alpha: float, *, strict: bool) -> RealSet:
        inside = self._cells > alpha if strict else self._cells >= alpha
        change = np.flatnonzero(np.diff(inside, prepend=False, append=False))
        pieces = (
            Piece(self._walls[(a + 1) // 2], self._walls[b // 2 + 1], a % 2 == 1, b % 2 == 1)
            for a, b in zip(change[::2], change[1::2] - 1, strict=True)
        )
        return RealSet(pieces, integer=self.integer)

    def support(self) -> RealSet:
        return self.level_set(0.0, strict=True).closure()

    def hulls(self, alphas: Array) -> tuple[Array, Array]:
        alphas = np.maximum(alphas, np.finfo(float).smallest_subnormal)
        first = np.searchsorted(np.maximum.accumulate(self._cells), alphas)
        after = self._cells.size - np.searchsorted(np.maximum.accumulate(self._cells[::-1]), alphas)
        return self._walls[(first + 1) // 2], self._walls[(after - 1) // 2 + 1]

    def supremum(self, event: RealSet) -> float:
        best = 0.0
        for piece in event.pieces:
            first, last = self._cell(np.array([piece.low, piece.high]))
            first += first % 2 == 1 and not piece.low_closed
            last -= last % 2 == 1 and not piece.high_closed
            best = max(best, float(self._cells[first : last + 1].max()))
        return best

    def step_heights(self) -> Array:
        return np.unique(self._cells)
