"""A quadratic form of an elliptical input, whose range over each cut is known from its dual.

Over a ball of radius r, 2b·z + Σ a z² is at most λr² + Σ b²/(λ − a) for every λ ≥ max(0, a), and
the least such bound is attained.
"""

import numpy as np

from possibly.extension.graph import Graph
from possibly.extension.inputs import Input
from possibly.numerics.arrays import EPSILON, Array
from possibly.numerics.bisection import boundary
from possibly.numerics.intervals import OUT
from possibly.shapes.elliptical import Elliptical

_CELLS = 2**20


class Quadric(Input):
    """An input whose one parameter is value + 2 linear·z + z·square·z, a step of a program."""

    vector = True

    def __init__(
        self, contour: Elliptical, step: int, value: float, linear: Array, square: Array
    ) -> None:
        self.contour, self.peak, self.size = contour, contour.center, contour.dimension
        self.steps, self._value = [step], value
        self._rounding = 8 * (4 + self.size) * EPSILON
        a, self._axes = np.linalg.eigh((square + square.T) / 2)
        b = linear @ self._axes
        # What rounding leaves of a zero would make a sum of squares fall for ever.
        self._a = np.where(np.abs(a) > self._rounding * np.abs(a).max(), a, 0.0)
        self._b = np.where((self._a != 0) | (np.abs(b) > self._rounding * np.abs(b).max()), b, 0.0)

    def node(self, graph: Graph, step: int, column: int) -> int:
        """Return the step in terms of the parameter, which is in `column`."""
        return graph.input(column)

    def fixed(self, boxes: Array) -> Array:
        return np.full_like(boxes, self._value)

    def hulls(self, levels: Array) -> Array:
        radii = self.contour.radial.radius(levels)
        parts = np.array_split(radii, 1 + radii.size * self._a.size // _CELLS)
        gains = np.array([np.concatenate([self._gain(sign, r) for r in parts]) for sign in (-1, 1)])
        doubt = self._rounding * (gains + abs(self._value)) * (gains > 0)
        ends = self._value + OUT * (gains + doubt)
        # A sum of squares must not go below zero by rounding alone, and so leave a root's domain.
        if self._a.min() >= 0:
            ends[0, (ends[0] < 0) & (ends[0] > -2 * doubt[0])] = 0.0
        return np.asarray(ends[None])

    def _gain(self, sign: int, radii: Array) -> Array:
        """Return the most by which sign × the form exceeds its value at the center."""
        top = max(0.0, (sign * self._a).max())
        gaps, group = np.unique(top - sign * self._a, return_inverse=True)
        weights = np.bincount(group, np.square(self._b))
        gaps, roots = gaps[weights > 0], np.sqrt(weights[weights > 0])
        with np.errstate(all="ignore"):
            excess, _ = boundary(
                lambda extra: (
                    np.square(roots / (extra[..., None] + gaps)).sum(axis=2) <= radii[:, None] ** 2
                ),
                np.full(radii.size, np.inf),
                np.zeros(radii.size),
            )
            excess[excess < 1e-320] = 0.0
            stretch = np.where(top + excess > 0, (top + excess) * radii**2, 0.0)
            gain = stretch + (roots**2 / (excess[:, None] + gaps)).sum(axis=1)
        return np.where(radii > 0, gain, 0.0)

    def place(self, parameters: Array) -> Array:
        points = [self._nearest(float(target)) for target in parameters[:, 0] - self._value]
        inner = np.reshape(points, (len(parameters), self._a.size))
        return np.asarray(self.peak + inner @ self._axes.T @ self.contour.factor.T)

    def _nearest(self, gain: float) -> Array:
        """Return the shortest z at which the form exceeds its value at the center by `gain`."""
        a, b = np.copysign(1, gain) * np.array([self._a, self._b])
        gaps = max(0.0, a.max()) - a

        def reached(extra: Array) -> Array:
            z = b / (extra[..., None] + gaps)
            return np.asarray((z * (2 * b + a * z)).sum(axis=-1))

        with np.errstate(all="ignore"):
            excess, _ = boundary(
                lambda extra: reached(extra) <= abs(gain), np.array([np.inf]), np.zeros(1)
            )
            z = b / (excess + gaps)
            # If the slope has no part along the steepest axis, the rest is made up there.
            if a.max() > 0 and b[a.argmax()] == 0:
                z[a.argmax()] = np.sqrt((abs(gain) - reached(excess)[0]) / a.max())
        return np.asarray(z)
