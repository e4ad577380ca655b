"""Elliptical inputs for the certified route.

A function often reads a vector only through a few linear combinations, or through one quadratic
form. Those then stand in for the vector, however long it is.
"""

import numpy as np

from possibly.extension.gradients import with_gradient
from possibly.extension.graph import Graph
from possibly.extension.polar import MOST_DIMENSIONS, Polar
from possibly.extension.program import Program
from possibly.extension.quadric import Quadric
from possibly.extension.structure import degrees
from possibly.numerics.arrays import Array
from possibly.shapes.elliptical import Elliptical

_MOST_COMBINATIONS = 50


def reduced(contour: Elliptical, program: Program, columns: range) -> Polar | Quadric | None:
    """Return the input in those `columns` as the program sees it, if that is simple enough."""
    found = degrees(program.steps, columns)
    linear, quadratic = (_outermost(program, found, degree) for degree in (1, 2))
    polar = _polar(contour, program, columns, linear) if len(linear) <= _MOST_COMBINATIONS else None
    if len(quadratic) != 1 or (polar and polar.width <= 1):
        return polar
    shifts = np.vstack([np.zeros(contour.dimension), contour.factor.T])
    values, slopes = _expansion(contour, program, columns, quadratic[0], shifts)
    return Quadric(contour, quadratic[0], values[0], slopes[0] / 2, (slopes[1:] - slopes[0]) / 2)


def _polar(contour: Elliptical, program: Program, columns: range, steps: list[int]) -> Polar | None:
    center = np.zeros((1, contour.dimension))
    parts = [_expansion(contour, program, columns, step, center) for step in steps]
    values, matrix = map(np.concatenate, zip(*parts, strict=True))
    lengths = np.linalg.norm(matrix, axis=1, keepdims=True)
    _, sizes, axes = np.linalg.svd(matrix / np.where(lengths > 0, lengths, 1), full_matrices=False)
    axes = axes[sizes > 1e-14]
    if len(axes) > MOST_DIMENSIONS:
        return None
    pairs = zip(values.tolist(), matrix @ axes.T, strict=True)
    return Polar(contour, axes, dict(zip(steps, pairs, strict=True)))


def _expansion(
    contour: Elliptical, program: Program, columns: range, step: int, shifts: Array
) -> tuple[Array, Array]:
    """Return a step's values near the center, and its gradients where the cuts are balls."""
    graph = Graph()
    part = Program(graph, graph.replay(program.steps[: step + 1])[step])
    points = np.pad(contour.center + shifts, [(0, 0), (columns.start, 0)])
    table = with_gradient(part, on_boxes=False).values(points)
    return table[0], table[1:].T @ contour.factor[part.columns - columns.start]


def _outermost(program: Program, degrees: list[float], most: int) -> list[int]:
    """Return the steps of at most some degree that feed a step beyond it, or the output."""
    pairs = zip(program.steps, degrees, strict=True)
    feeding = {arg for step, degree in pairs if degree > most for arg in step.args}
    return [step for step in sorted(feeding | {program.outputs[0]}) if 0 < degrees[step] <= most]
