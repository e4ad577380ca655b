"""Sets of laws on the line. Each kind bounds the probability that an order is low."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, reduce
from typing import Any

import numpy as np

from possibly.credal.accuracy import stated, transform_accuracy
from possibly.credal.finite import with_ties
from possibly.credal.orders import highest_of, joint_order
from possibly.credal.terrain import UNDERFLOW, Terrain, finite, grid_over, thinned
from possibly.measure.accuracy import Accuracy
from possibly.measure.contour import LineContour
from possibly.measure.piecewise import Piecewise
from possibly.measure.sets import RealSet
from possibly.numerics.arrays import Array, ArrayFunction
from possibly.numerics.functions import on_arrays, without_gaps
from possibly.numerics.tables import Table
from possibly.transforms.orders import Order, user_order

_FINE = 30_000  # At how many points a user's function is looked at.
_PAIRS = 2**16  # How many (level, run) pairs are solved at a time.
_TOLERANCE = 2e-9
_LEAN = 5e-9  # Tabulated values are raised by this share, which covers the table's error.


class LineCredal(ABC):
    """A set of laws on the line or, with `integer`, on the integers.

    Attributes:
        accuracy: Its `route` names the set.
        support: Where some member has probability.
        marks: Sorted finite points that show where, and on what scales, it lies.
        stepped: Whether the bounds on the cdf change only at the marks.
        origins: Those of the contours that it was made from.
    """

    accuracy: Accuracy
    support: RealSet
    marks: Array
    integer: bool = False
    stepped: bool = False
    origins: frozenset[str] = frozenset()

    @abstractmethod
    def below(self, x: Array) -> Array:
        """Return the upper probability of X ≤ x."""

    @abstractmethod
    def above(self, x: Array) -> Array:
        """Return the upper probability of X ≥ x."""

    @abstractmethod
    def law_of(self, terrain: Terrain) -> ArrayFunction:
        """Return the map from levels to the upper probability of {terrain ≤ level}."""

    @abstractmethod
    def upper_expectation(self, terrain: Terrain | None, sign: float) -> float:
        """Return the supremum of E[sign × f(X)], where f is the terrain, or else X itself."""

    def cdf(self, x: Array) -> tuple[Array, Array]:
        """Return the lower and the upper probability of X ≤ x."""
        upper = self.below(x)
        after = np.floor(x) + 1 if self.integer else np.nextafter(x, np.inf)
        return np.clip(1 - self.above(after), 0.0, upper), upper

    def default_order(self) -> ArrayFunction:
        return self.equal_tails

    def equal_tails(self, x: Array) -> Array:
        return np.minimum(self.below(x), self.above(x))

    def accuracy_under(self, terrain: Terrain) -> Accuracy:
        """Return how well `law_of` is known for this order."""
        return self.accuracy

    def typical(self) -> Array:
        """Return some points of the support, at which a user's function must be defined."""
        points = np.append(self.marks[:-1] + 0.382 * np.diff(self.marks), np.median(self.marks))
        points = np.floor(points) if self.integer else points
        points = points[self.support.contains(points)]
        return points if points.size else self.marks

    def terrain(
        self, function: ArrayFunction, size: int, *, more: Any = (), tabulated: bool = False
    ) -> Terrain:
        """Survey a function at about `size` points of the support, and around `more` points."""
        marks = np.append(self.marks, more)
        grid = grid_over(marks, self.support.hull, size=size, integer=self.integer)
        return Terrain(function, grid, integer=self.integer, tabulated=tabulated)

    def gamble(self, f: Callable[[Any], Any]) -> Terrain:
        """Survey a user's function whose expectation is wanted."""
        typical = self.typical()
        raw = on_arrays(f, typical, "f")
        undefined = typical[np.isnan(raw(typical))]
        if undefined.size:
            raise ValueError(
                f"f is NaN at {undefined[0]:g}, where the quantity can lie. Define it there."
            )
        function = without_gaps(raw, np.median(typical))
        grid = grid_over(self.marks, self.support.hull, size=_FINE, integer=self.integer)
        return Terrain(function, grid[~np.isnan(function(grid))], integer=self.integer)

    def transformed(self, order: Order) -> LineContour:
        """Return π(x) = the upper probability of {order(X) ≤ order(x)} on the support."""
        if callable(order):
            terrain = self.terrain(user_order(order, self.typical()), _FINE)
        elif order is None:
            terrain = self.terrain(self.default_order(), 4000, tabulated=True)
        else:
            named = {"cumulative": np.positive, "survival": np.negative}
            terrain = self.terrain(
                named.get(order, self.equal_tails), 400, tabulated=order == "symmetric"
            )
        accuracy = transform_accuracy(self.accuracy_under(terrain), order)
        upper = self.law_of(terrain)
        if (self.stepped or self.integer) and order not in ("cumulative", "survival"):
            return Transformed(self, terrain, lambda levels: upper(with_ties(levels)), accuracy)
        return Transformed(self, terrain, upper, accuracy)


class ByIntervals(LineCredal):
    """A kind that can bound any union of intervals, from which the rest follows."""

    has_atoms = True

    @abstractmethod
    def upper(self, lows: Array, highs: Array) -> Array:
        """Return the upper probability of each row's union of sorted closed intervals."""

    def below(self, x: Array) -> Array:
        return self.upper(np.full((x.size, 1), -np.inf), x.reshape(-1, 1)).reshape(x.shape)

    def above(self, x: Array) -> Array:
        return self.upper(x.reshape(-1, 1), np.full((x.size, 1), np.inf)).reshape(x.shape)

    def law_of(self, terrain: Terrain) -> ArrayFunction:
        return _highest_law(terrain, [self])


def _highest_law(terrain: Terrain, sources: Sequence[ByIntervals]) -> ArrayFunction:
    def upper(levels: Array) -> Array:
        intervals = terrain.sublevels(levels, to_the_float=any(s.has_atoms for s in sources))
        return reduce(np.maximum, (source.upper(*intervals) for source in sources))

    def law(levels: Array) -> Array:
        distinct, index = np.unique(levels, return_inverse=True)
        blocks = np.array_split(distinct, 1 + distinct.size * terrain.knots.size // _PAIRS)
        return np.concatenate([upper(block) for block in blocks if block.size] or [levels])[index]

    return law


class Transformed(Piecewise):
    """The transform of a set of laws by the order in `terrain`, whose law is at most `upper`."""

    def __init__(
        self, source: LineCredal, terrain: Terrain, upper: ArrayFunction, accuracy: Accuracy
    ) -> None:
        self._terrain, self._upper = terrain, upper
        self._support, self._marks = source.support, thinned(source.marks, 200)
        self._smooth = not (source.stepped or source.integer)
        self.accuracy = replace(accuracy, error=accuracy.error + 2 * _LEAN * self._smooth)
        self.integer = source.integer

    def _direct(self, x: Array) -> Array:
        inside = self._support.contains(x)
        levels = self._terrain(x[inside])
        if self._smooth:
            # The sets end on floats, and so fall short; the higher neighbour's set makes up for it.
            for side in (-np.inf, np.inf):
                levels = np.maximum(levels, self._terrain(np.nextafter(x[inside], side)))
        heights = np.zeros(x.shape)
        heights[inside] = self._upper(levels)
        return np.where(heights < 1000 * UNDERFLOW, 0.0, heights)

    @cached_property
    def _table(self) -> Table:
        edges = self._marks
        turns = self._terrain.knots
        return Table(
            self._direct, np.union1d(edges, np.clip(turns, edges[0], edges[-1])), _TOLERANCE
        )

    def values(self, x: Array) -> Array:
        if not self._smooth or self._marks.size < 2:
            heights = self._direct(x)
            return np.where(heights > 1 - 1e-12, 1.0, heights)
        return np.minimum(self._table(x) * (1 + _LEAN), 1.0)

    def knots(self) -> Array:
        ends = finite(np.array(self._support.intervals))
        gaps = ends[:-1] / 2 + ends[1:] / 2
        points = finite(np.concatenate([self._terrain.knots, ends, gaps, self._marks]))
        return np.unique(np.floor(points)) if self.integer else points

    def support(self) -> RealSet:
        return self._support


class Envelope(LineCredal):
    """All the laws of several sets, and their mixtures."""

    def __init__(self, members: Sequence[LineCredal]) -> None:
        self.members = members
        self.integer = all(member.integer for member in members)
        self.stepped = all(member.stepped for member in members)
        pieces = (piece for member in members for piece in member.support.pieces)
        self.support = RealSet(pieces, integer=self.integer)
        self.marks = np.unique(np.concatenate([member.marks for member in members]))
        self.origins = frozenset().union(*(member.origins for member in members))
        names = ", ".join(member.accuracy.route for member in members)
        name = names if len(names) < 100 else f"{len(members):,} laws"
        self.accuracy = stated(name).inheriting(member.accuracy for member in members)

    def below(self, x: Array) -> Array:
        return highest_of([member.below for member in self.members])(x)

    def above(self, x: Array) -> Array:
        return highest_of([member.above for member in self.members])(x)

    def law_of(self, terrain: Terrain) -> ArrayFunction:
        sharing = [member for member in self.members if isinstance(member, ByIntervals)]
        laws = [member.law_of(terrain) for member in self.members if member not in sharing]
        return highest_of([*laws, _highest_law(terrain, sharing)] if sharing else laws)

    def accuracy_under(self, terrain: Terrain) -> Accuracy:
        return self.accuracy.inheriting(member.accuracy_under(terrain) for member in self.members)

    def upper_expectation(self, terrain: Terrain | None, sign: float) -> float:
        return max(member.upper_expectation(terrain, sign) for member in self.members)

    def default_order(self) -> ArrayFunction:
        if len({member.integer for member in self.members}) > 1:
            # A contour of integers is 0 between them, so the highest contour would be a comb.
            return self.equal_tails
        return joint_order([member.transformed(None) for member in self.members])
