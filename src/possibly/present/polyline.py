"""A contour made of straight lines, which is how a smooth one is written down."""

import numpy as np

from possibly.measure.accuracy import Accuracy
from possibly.measure.piecewise import Piecewise
from possibly.numerics.arrays import Array


def joined(points: Array, heights: Array, x: Array) -> Array:
    """Return the lines through (points, heights) at x; past the ends they are level."""
    # np.interp forms slopes, which overflow at a jump and underflow in a tail.
    x = np.clip(x, points[0], points[-1])
    after = np.clip(np.searchsorted(points, x), 1, points.size - 1)
    low = np.where(heights[after] < heights[after - 1], after, after - 1)
    high = 2 * after - 1 - low
    share = (x - points[low]) / (points[high] - points[low])
    line = heights[low] + share * (heights[high] - heights[low])
    return np.where(share == 1, heights[high], np.minimum(line, heights[high]))


class Polyline(Piecewise):
    """Straight lines through two or more rising `points`. A jump is two adjacent floats."""

    def __init__(self, points: Array, heights: Array, accuracy: Accuracy, integer: bool) -> None:
        self.points, self.heights = points, heights
        self.accuracy, self.integer = accuracy, integer

    def values(self, x: Array) -> Array:
        heights = joined(self.points, self.heights, x)
        return heights * (x == np.floor(x)) if self.integer else heights

    def knots(self) -> Array:
        return self.points
