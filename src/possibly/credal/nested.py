"""A contour on the line as a nested random set: its cut at a uniform level."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from possibly.credal.finite import weighted_sum
from possibly.credal.focal import extreme
from possibly.credal.line import ByIntervals
from possibly.credal.quadrature import integral
from possibly.credal.terrain import UNDERFLOW, Terrain, grid_over, outline, turns
from possibly.measure.accuracy import Method
from possibly.measure.contour import FiniteContour, LineContour
from possibly.measure.piecewise import Steps
from possibly.measure.sets import RealSet
from possibly.numerics.arrays import Array, ArrayFunction
from possibly.shapes.custom import CustomLine
from possibly.transforms.orders import Order

_TOLERANCES = {Method.EXACT: 1e-10, Method.CERTIFIED: 1e-7}


def on_line(contour: FiniteContour | LineContour) -> LineContour:
    """Return a contour whose labels are numbers as one on the line."""
    if isinstance(contour, LineContour):
        return contour
    if not contour.numeric:
        raise TypeError("These labels are not numbers, so they cannot be placed on the line.")
    points, heights = np.array(sorted(contour.heights.items()), dtype=float).T
    steps = Steps(points, np.zeros(points.size + 1), contour.accuracy, at=heights)
    steps.origins = contour.origins
    return steps


class Nested(ByIntervals):
    """The laws consistent with a contour."""

    def __init__(self, contour: LineContour) -> None:
        self.contour, self.accuracy, self.origins = contour, contour.accuracy, contour.origins
        self.integer, self.stepped = contour.integer, isinstance(contour, Steps)
        self.support = contour.support()

    @cached_property
    def marks(self) -> Array:  # type: ignore[override]
        return np.unique(np.clip(outline(self.contour), *self.support.hull))

    @cached_property
    def _depths(self) -> Terrain:
        """−π, whose sub-level sets are the cuts."""
        grid = grid_over(
            np.append(self.marks, turns(self.contour)),
            self.support.hull,
            size=0,
            integer=self.integer,
        )
        return Terrain(
            lambda x: -self.contour.values(x), grid, integer=self.integer, tabulated=True
        )

    def cuts(self, alphas: Array) -> tuple[Array, Array]:
        """Return the cut at each level, as a row of closed intervals that may touch or be empty."""
        top = -self._depths.seen.min()
        lows, highs = self._depths.sublevels(-np.minimum(alphas, top), to_the_float=self.stepped)
        low, high = self.support.hull
        return np.maximum(lows, low), np.minimum(highs, high)

    def where(self, holds: Callable[[Any], Any]) -> RealSet:
        """Return the part of the support where a predicate is true, as a fine grid shows it."""
        lows, highs = self.gamble(lambda x: np.logical_not(holds(x))).sublevels(np.array([0.5]))
        return RealSet.closed(zip(lows[0], highs[0], strict=True), integer=self.integer)

    def upper(self, lows: Array, highs: Array) -> Array:
        low, high = self.support.hull
        heights = self._depths.highest(np.maximum(lows, low), np.minimum(highs, high), -1.0)
        return np.asarray(heights.max(axis=1, initial=0.0))

    def default_order(self) -> ArrayFunction:
        return self.contour.values

    def transformed(self, order: Order) -> LineContour:
        return self.contour if order is None else super().transformed(order)

    def upper_expectation(self, terrain: Terrain | None, sign: float) -> float:
        def highest(alphas: Array) -> Array:
            if terrain is None:
                return extreme(None, sign, *self.contour.hulls(alphas))
            blocks = np.array_split(alphas, 1 + alphas.size * self._depths.knots.size // 2**18)
            return np.concatenate(
                [extreme(terrain, sign, *self.cuts(b)).max(axis=1) for b in blocks]
            )

        steps = self.contour.step_heights()
        if steps is None:
            # Cuts that are solved one by one are costly, and hold fewer digits.
            method = Method.EXACT if isinstance(self.contour, CustomLine) else self.accuracy.method
            tolerance = max(_TOLERANCES.get(method, 1e-5), self.accuracy.gap / 10)
            return integral(highest, floor=1e-100, tolerance=tolerance)
        steps = steps[steps > UNDERFLOW]
        drops = np.diff(steps, prepend=0.0)
        return weighted_sum(drops, highest(steps - drops / 2))
