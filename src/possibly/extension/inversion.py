"""From cuts back to the contour: the highest level whose cut holds a point, or meets an event.

Levels form a fixed tree of cells. A cell is opened only if a question falls in it, and is split
no further once a polynomial follows the ends of its cuts.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.polynomial import chebyshev

from possibly.extension.cuts import Cut, Cuts
from possibly.extension.search import Search
from possibly.measure.accuracy import Accuracy
from possibly.measure.sets import RealSet
from possibly.numerics.arrays import EPSILON, Array, Indices

_DEGREE = 8
_NODES = (1 - np.cos(np.pi * np.arange(_DEGREE + 1) / _DEGREE)) / 2
_DENSE = np.linspace(0, 1, 1025)
_FIT = np.linalg.inv(chebyshev.chebvander(2 * _NODES - 1, _DEGREE))
_RESAMPLE = chebyshev.chebvander(2 * _DENSE - 1, _DEGREE) @ _FIT


def _across(low: float, high: float, shares: Array) -> Array:
    """Return heights between two: evenly spread if they are close, and else in even ratios."""
    inner = low * (high / low) ** shares if high > 2.01 * low else low + (high - low) * shares
    return np.where(shares == 1, high, inner)


@dataclass(frozen=True)
class _Cell:
    """Heights at which cuts are solved; `depth` is the tier's, or None for a fitted cell."""

    alphas: Array
    members: Indices
    depth: int | None


@dataclass(frozen=True)
class _Edge:
    """One end of one piece across a cell, signed so that it rises with the level."""

    sign: float
    path: Array
    error: float
    noise: float

    @classmethod
    def all(cls, cuts: list[Cut], ends: Array, grain: float) -> Iterator["_Edge"]:
        """Yield the edges that are finite, from ends of shape (nodes, pieces × 2)."""
        for index, end in enumerate(ends.T):
            if np.isfinite(end).all():
                sign, rise = (-1.0) ** index, (-1.0) ** index * (end - end[0])
                path = _RESAMPLE @ rise
                bend = np.abs(np.diff(path, 2)).max() / 8
                error = 3 * np.abs(_FIT[-3:] @ rise).sum() + bend
                doubts = (doubt for cut in cuts if (doubt := cut.doubt(index % 2)) < np.inf)
                noise = max(doubts, default=0.0) + grain + EPSILON * np.abs(end).max()
                yield cls(sign, np.maximum.accumulate(path) + sign * end[0], error, noise)


class Inversion:
    """Reads a contour off its cuts, no more finely than the `accuracy` of the inputs merits."""

    def __init__(self, cuts: Cuts, accuracy: Accuracy) -> None:
        self._cuts, self._roughness, self._error = cuts, accuracy.standard_error, accuracy.error

    @property
    def _grain(self) -> float:
        """The noise in the ends of cuts that comes from the function, which no fit can follow."""
        solver = self._cuts.image.solver
        return solver.grain if isinstance(solver, Search) else 0.0

    def _allowance(self, alpha: float) -> float:
        """Return the error in a height that is not worth more work."""
        precision = self._cuts.image.solver.precision * min(1.0, 10 * alpha)
        return max(precision, self._simulated(alpha), self._error * min(1.0, 50 * alpha))

    def _simulated(self, alpha: float) -> float:
        """Return part of a height's standard error, plus the step that one draw makes."""
        return float(self._roughness * np.sqrt(alpha) / 4 + 4 * self._roughness**2)

    def _descend(self, count: int) -> Iterator[tuple[_Cell, list[Cut], list[_Cell]]]:
        """Yield cells with their cuts, and a list to add cells to. Each round is one batch."""
        top = self._cuts.tier(0)
        assert top is not None
        cells = [_Cell(top, np.arange(count), 0)]
        while cells:
            self._cuts.at(np.concatenate([cell.alphas for cell in cells]))
            opened, cells = cells, []
            for cell in opened:
                yield cell, self._cuts.at(cell.alphas), cells

    def _child(self, cell: _Cell, index: int, members: Indices) -> _Cell | None:
        """Return the cell above one of a cell's heights, or None if it is too narrow to open."""
        low, high = cell.alphas[index : index + 2].tolist()
        if low == 0:
            assert cell.depth is not None
            tier = self._cuts.tier(cell.depth + 1)
            return None if tier is None else _Cell(tier, members, cell.depth + 1)
        if self._cuts.image.solver.spent or high - low <= max(
            self._allowance(high) / 10, self._simulated(high)
        ):
            return None
        return _Cell(_across(low, high, _NODES), members, None)

    def heights(self, x: Array) -> Array:
        """Return the contour at points."""
        heights = np.zeros(x.size)
        for cell, cuts, pending in self._descend(x.size):
            points, members = x[cell.members], cell.members
            lows, highs = np.sort([piece for cut in cuts for piece in cut.pieces], axis=0).T
            held = np.searchsorted(lows, points, "right") - np.searchsorted(highs, points, "left")
            heights[members] = cell.alphas[np.minimum(held, cell.alphas.size - 1)]
            left = (held > 0) & (held < cell.alphas.size)
            if cell.depth is None:
                fitted = self._fitted(cell.alphas, cuts, points)
                left &= np.isnan(fitted)
                bounded = np.fmin(heights[members], fitted)
                heights[members] = np.maximum(bounded, cell.alphas[np.maximum(held - 1, 0)])
            for count in np.flatnonzero(np.bincount(held[left])).tolist():
                if child := self._child(cell, count - 1, members[left & (held == count)]):
                    pending.append(child)
        return np.where(heights > 1 - 1e-11, 1.0, heights)

    def _fitted(self, alphas: Array, cuts: list[Cut], x: Array) -> Array:
        """Return the heights, rounded up, of the points whose edge is followed well enough."""
        heights = np.full(x.size, np.nan)
        if len({len(cut.pieces) for cut in cuts}) > 1:
            return heights
        dense = _across(alphas[0], alphas[-1], _DENSE)
        ends = np.reshape([cut.pieces for cut in cuts], (alphas.size, -1))
        for edge in _Edge.all(cuts, ends, self._grain):
            along = edge.sign * x
            swept = np.flatnonzero((along >= edge.path[0]) & (along < edge.path[-1]))
            margin = edge.error + edge.noise
            most = np.interp(along[swept] + margin, edge.path, dense)
            if edge.error > 8 * edge.noise:
                least = np.interp(along[swept] - edge.error, edge.path, dense)
                most[most - least > self._allowance(alphas[0])] = np.nan
            heights[swept] = most + self._simulated(alphas[0])
        return heights

    def hulls(self, alphas: Array) -> Array:
        """Return the ends of many cuts, of shape (2, n), by the fit where that saves work."""
        ends, unfitted = np.empty((2, alphas.size)), np.ones(alphas.size, dtype=bool)
        for cell, cuts, pending in self._descend(alphas.size):
            asked, members = alphas[cell.members], cell.members
            edges = (
                []
                if cell.depth is not None
                else [*_Edge.all(cuts, np.array([cut.hull for cut in cuts]), self._grain)]
            )
            enough = max(self._cuts.image.solver.precision, self._roughness / 4) * cuts[0].span
            if len(edges) == 2 and all(edge.error <= enough + 8 * edge.noise for edge in edges):
                dense = _across(cell.alphas[0], cell.alphas[-1], _DENSE)
                for end, edge, widest in zip(ends, edges, cuts[0].hull, strict=True):
                    along = np.interp(asked, dense, edge.path) - edge.error - edge.noise
                    end[members] = edge.sign * np.maximum(along, edge.sign * widest)
                unfitted[members] = False
                continue
            place = np.searchsorted(cell.alphas, asked, side="right") - 1
            between = ~np.isin(asked, cell.alphas)
            for index in np.flatnonzero(np.bincount(place[between]) > _DEGREE).tolist():
                if child := self._child(cell, index, members[between & (place == index)]):
                    pending.append(child)
        solved = [cut.hull for cut in self._cuts.at(alphas[unfitted])]
        ends[:, unfitted] = np.reshape(solved, (-1, 2)).T
        return ends

    def supremum(self, event: RealSet) -> float:
        """Return a height whose cut is known to miss the event, as low as can be told."""
        low, high, depth = 0.0, 1.0, 0
        while low == 0 and (tier := self._cuts.tier(depth)) is not None:
            low, high = self._bracket(event, tier, -1.0, high)
            depth += 1
        if low <= 0 or low == high or self._cuts.image.solver.spent:
            return high if high > 1e-300 else 0.0
        # Most often the supremum is at an end of the event, which the fit then finds at once.
        ends = np.array([end for pair in event.intervals for end in pair if np.isfinite(end)])
        guesses = self.heights(ends)
        guess = float(guesses[(guesses >= low) & (guesses <= high)].max(initial=low))
        allowance = self._allowance(guess)
        probes = guess + allowance * np.array([-1.0, -1e-2, 0.0, 1e-5, 1e-2, 1.0])
        wider = [guess + allowance * np.array([-1e3, -100, -10, 10, 100, 1e3])]
        while True:
            low, high = self._bracket(event, probes[(probes > low) & (probes < high)], low, high)
            if high - low <= 2 * self._allowance(high):
                return high if high < 1 - 1e-11 else 1.0
            probes = wider.pop() if wider else _across(low, high, np.arange(1, 8) / 8)

    def _bracket(
        self, event: RealSet, alphas: Array, low: float, high: float
    ) -> tuple[float, float]:
        """Raise `low` to the last of some heights that meets the event; `high` is the next."""
        for alpha, cut in zip(alphas.tolist(), self._cuts.at(alphas), strict=True):
            if not RealSet.closed(cut.pieces) & event:
                return low, alpha
            low = alpha
        return low, high
