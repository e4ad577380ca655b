"""Triangles, trapezoids and plain ranges."""

import numpy as np

from possibly.measure.accuracy import Accuracy, Guarantee, Method
from possibly.measure.piecewise import Piecewise
from possibly.measure.sets import Piece, RealSet
from possibly.numerics.arrays import Array
from possibly.numerics.lookup import blocks


class Trapezoid(Piecewise):
    """π rises in a straight line from a to b, is 1 up to c, and falls to 0 at d."""

    def __init__(self, a: float, b: float, c: float, d: float) -> None:
        self.corners = (a, b, c, d)
        self.accuracy = Accuracy(Guarantee.ASSUMED, Method.EXACT, "stated range")

    def values(self, x: Array) -> Array:
        a, b, c, d = self.corners
        heights = np.empty(x.shape)
        with np.errstate(over="ignore"):
            for block in blocks(len(x)):
                rise = (x[block] - a) / (b - a) if a < b else x[block] >= a
                fall = (d - x[block]) / (d - c) if c < d else x[block] <= d
                np.minimum(rise, fall).clip(0.0, 1.0, out=heights[block])
        return heights

    def knots(self) -> Array:
        return np.unique([0.0, *filter(np.isfinite, self.corners)])

    def support(self) -> RealSet:
        return RealSet.closed([(self.corners[0], self.corners[3])])

    def hulls(self, alphas: Array) -> tuple[Array, Array]:
        a, b, c, d = self.corners
        low = np.minimum(a + alphas * (b - a if a < b else 0.0), b)
        high = np.maximum(d - alphas * (d - c if c < d else 0.0), c)
        return np.where(alphas == 1, b, low), np.where(alphas == 1, c, high)

    def level_set(self, alpha: float, *, strict: bool) -> RealSet:
        _, b, c, _ = self.corners
        (low,), (high,) = self.hulls(np.array([alpha]))
        return RealSet([Piece(low, high, low == b or not strict, high == c or not strict)])
