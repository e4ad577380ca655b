"""Elliptical inputs for the certified route.

A function that reads a vector only through a few linear combinations sees an ellipsoid of that few
dimensions. In polar coordinates, the ellipsoid is a box.
"""

import math

import numpy as np

from possibly.extension.gradients import with_gradient
from possibly.extension.graph import Graph, Step
from possibly.extension.inputs import Input
from possibly.extension.program import Program, dependencies
from possibly.numerics.arrays import Array
from possibly.numerics.intervals import OUT
from possibly.shapes.elliptical import Elliptical

MOST_DIMENSIONS = 3
_MOST_COMBINATIONS = 50
_LINEAR = frozenset({"input", "add", "subtract", "negative", "scale"})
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
        self._axes, self.combinations, self.width = axes, combinations, len(axes)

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
        radius = [graph.input(0)] * bool(self.width)
        nodes = [graph.apply("multiply", *radius, part) for part in self._direction(graph, 0)]
        w = Program(graph, *nodes).values(parameters) if nodes else parameters.T
        return self.peak + w.T @ self._axes @ self.contour.factor.T

    def combination(self, graph: Graph, index: int, column: int) -> int:
        """Return one of the combinations in terms of the parameters, which start at `column`."""
        center, slopes = self.combinations[index]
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


def polar(contour: Elliptical, program: Program, columns: range) -> Polar | None:
    """Return the input in those `columns` as the program sees it, if that is in few dimensions."""
    indices = _combinations(program, columns)
    if len(indices) > _MOST_COMBINATIONS:
        return None
    center = np.zeros((1, max(columns.stop, program.columns[-1] + 1)))
    center[0, columns] = contour.center
    values, rows = [], []
    for index in indices:
        graph = Graph()
        part = Program(graph, graph.replay(program.steps[: index + 1])[index])
        value, *slopes = with_gradient(part, on_boxes=False).values(center)[:, 0]
        values.append(float(value))
        rows.append(np.array(slopes) @ contour.factor[part.columns - columns.start])
    matrix = np.array(rows)
    lengths = np.linalg.norm(matrix, axis=1, keepdims=True)
    _, sizes, axes = np.linalg.svd(matrix / np.where(lengths > 0, lengths, 1), full_matrices=False)
    axes = axes[sizes > 1e-14]
    if len(axes) > MOST_DIMENSIONS:
        return None
    return Polar(
        contour, axes, dict(zip(indices, zip(values, matrix @ axes.T, strict=True), strict=True))
    )


def _combinations(program: Program, columns: range) -> list[int]:
    """Return the steps that are affine in the vector and feed one that is not, or the output."""
    steps, masks = program.steps, dependencies(program.steps)
    own = (1 << columns.stop) - (1 << columns.start)
    affine: list[bool] = []

    def is_linear(step: Step) -> bool:
        if step.op in ("multiply", "divide"):
            return not masks[step.args[1]] or (step.op == "multiply" and not masks[step.args[0]])
        return step.op in _LINEAR

    for step, mask in zip(steps, masks, strict=True):
        linear = not mask & ~own and is_linear(step) and all(affine[arg] for arg in step.args)
        affine.append(linear or not mask)
    feeding = {
        arg for step, flat in zip(steps, affine, strict=True) if not flat for arg in step.args
    }
    return [
        index for index in sorted(feeding | {program.outputs[0]}) if affine[index] and masks[index]
    ]
