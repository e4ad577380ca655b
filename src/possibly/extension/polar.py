"""An elliptical input of a few dimensions, whose cuts are boxes in polar coordinates."""

import math

import numpy as np

from possibly.extension.graph import Graph
from possibly.extension.inputs import Input
from possibly.extension.program import Program
from possibly.numerics.arrays import Array
from possibly.numerics.intervals import OUT
from possibly.shapes.elliptical import Elliptical

MOST_DIMENSIONS = 3
# Covers the rounding in the radius and in the linear algebra.
_MARGIN = 1 + 1e-13


class Polar(Input):
    """The points center + factor @ axes.T @ w, for w in a ball of at most three dimensions.

    `combinations` gives, for steps of a program, their value at the center and their slopes in w.
    """

    vector = True

    def __init__(
        self, contour: Elliptical, axes: Array, combinations: dict[int, tuple[float, Array]]
    ) -> None:
        self.contour, self.peak, self.size = contour, contour.center, contour.dimension
        self._axes, self._combinations, self.width = axes, combinations, len(axes)
        self.steps = list(combinations)

    def hulls(self, levels: Array) -> Array:
        # The signed radius, and then angles that each need only half a turn.
        boxes = np.empty((self.width, 2, levels.size))
        boxes[:1] = OUT * self.contour.radial.radius(levels) * _MARGIN
        boxes[1:] = [[-0.25], [math.pi - 0.25 + 1e-15]]
        return boxes

    def fixed(self, boxes: Array) -> Array:
        return np.zeros_like(boxes)

    def place(self, parameters: Array) -> Array:
        graph = Graph()
        nodes = [
            graph.apply("multiply", graph.input(0), part) for part in self._direction(graph, 0)
        ]
        w = Program(graph, *nodes).values(parameters) if nodes else parameters.T
        return self.peak + w.T @ self._axes @ self.contour.factor.T

    def node(self, graph: Graph, step: int, column: int) -> int:
        """Return one of the combinations in terms of the parameters, which start at `column`."""
        center, slopes = self._combinations[step]
        pairs = zip(self._direction(graph, column), slopes.tolist(), strict=True)
        unit = graph.total(graph.apply("scale", part, number=slope) for part, slope in pairs)
        reach = graph.apply("multiply", graph.input(column), unit)
        return graph.apply("add", reach, graph.constant(center))

    def _direction(self, graph: Graph, column: int) -> list[int]:
        parts, rest = [], graph.constant(1.0)
        for angle in map(graph.input, range(column + 1, column + self.width)):
            parts.append(graph.apply("multiply", rest, graph.apply("cos", angle)))
            rest = graph.apply("multiply", rest, graph.apply("sin", angle))
        return [*parts, rest][: self.width]
