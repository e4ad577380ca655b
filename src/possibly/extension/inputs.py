"""Inputs as the solvers see them: each cut is a few boxes of parameters, which place points."""

from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from possibly.measure.contour import FiniteContour, LineContour
from possibly.measure.piecewise import Piecewise, Steps
from possibly.numerics.arrays import EPSILON, FAR, Array
from possibly.numerics.intervals import OUT
from possibly.shapes.elliptical import Bell
from possibly.shapes.trapezoid import Trapezoid
from possibly.transforms.laws import as_law, is_law


class Input:
    """An input of `size` coordinates, placed by `width` parameters; by default they are the same.

    Attributes:
        peak: The coordinates of a most plausible point.
        integer: Whether the one coordinate is a whole number.
        vector: Whether the function takes it as an array.
        connected: Whether every cut is known to be the one box that `hulls` gives.
        noise: How far a placed point may fall short of a cut's edge, as a share of the way.
        outward: The parameters that are usually at their high end where a function is extreme.
    """

    size = width = 1
    integer = vector = False
    connected = True
    noise = 0.0
    outward: tuple[int, ...] = ()
    peak: Array

    def hulls(self, levels: Array) -> Array:
        """Return one box a level, of shape (width, 2, levels)."""
        raise NotImplementedError

    def pieces(self, level: float, most: int) -> Array:
        """Return at most `most` boxes that cover one cut."""
        return self.hulls(np.array([level]))

    def place(self, parameters: Array) -> Array:
        """Return the points, of shape (n, size), that parameters of shape (n, width) stand for."""
        return parameters

    def pull(self, parameters: Array, gradient: Array) -> Array:
        """Return a gradient in the coordinates as one in the parameters."""
        return gradient

    def settled(self, parameters: Array) -> Array:
        """Return parameters that place the same points, and are a better start for a search."""
        return parameters

    def extent(self, boxes: Array) -> Array:
        """Return boxes of coordinates that hold all the points of boxes of parameters."""
        return boxes

    def fixed(self, boxes: Array) -> Array:
        """Return boxes narrowed to the peak."""
        return np.broadcast_to(self.peak[:, None, None], boxes.shape)

    def arguments(self, points: Array) -> Any:
        """Return points of shape (n, size) as the function takes them, along the first axis."""
        if self.vector:
            return points
        return np.rint(points[:, 0]).astype(np.int64) if self.integer else points[:, 0]


class Idle(Input):
    """An input that an output does not use."""

    width = 0

    def __init__(self, original: Input) -> None:
        self.size, self.peak, self._original = original.size, original.peak, original

    def hulls(self, levels: Array) -> Array:
        return np.empty((0, 2, levels.size))

    def place(self, parameters: Array) -> Array:
        return np.broadcast_to(self.peak, (len(parameters), self.size))

    def pull(self, parameters: Array, gradient: Array) -> Array:
        return parameters

    def extent(self, boxes: Array) -> Array:
        return np.broadcast_to(self.peak[:, None, None], (self.size, 2, boxes.shape[2]))

    def fixed(self, boxes: Array) -> Array:
        return boxes

    def arguments(self, points: Array) -> Any:
        return self._original.arguments(points)


class Drawn(Input):
    """A SciPy distribution, whose draws stand in the place of cuts."""

    def __init__(self, source: Any) -> None:
        self.vector = not is_law(source)
        self._source: Any = source if self.vector else as_law(source)
        if self.vector:
            self.peak = self.sample(2, np.random.default_rng(0))[0]
        else:
            self.peak = self._source.ppf(np.array([0.5]))
            atoms = self._source.atoms
            self.integer = self._source.discrete and not np.any(
                (self.peak if atoms is None else atoms) % 1
            )
        self.size = self.width = self.peak.size

    def sample(self, count: int, generator: np.random.Generator) -> Array:
        """Return draws of shape (count, size)."""
        if self.vector:
            draws = self._source.rvs(size=count, random_state=generator)
            return np.asarray(draws, dtype=float).reshape(count, -1)
        return np.asarray(self._source.sample(count, generator)[:, None])

    def hulls(self, levels: Array) -> Array:
        support = (-np.inf, np.inf) if self.vector else (self._source.low, self._source.high)
        return np.broadcast_to(np.reshape(support, (2, 1)), (self.size, 2, levels.size))


class Line(Input):
    """A real or integer input."""

    def __init__(self, contour: LineContour) -> None:
        self.contour, self.integer = contour, contour.integer
        self.connected = not contour.integer and _has_one_mode(contour)

    @cached_property
    def _landmarks(self) -> Array:
        """The ends of the support and of the core."""
        return np.array(self.contour.hulls(np.array([0.0, 1.0])))

    @cached_property
    def peak(self) -> Array:  # type: ignore[override]
        low, high = self._landmarks[:, 1] if self.connected else self.contour.cut(1.0).intervals[0]
        middle = low / 2 + high / 2 if -FAR < low <= high < FAR else min(max(0.0, low), high)
        if abs(middle) >= FAR:
            # The contour rises for ever, as a cumulative one does.
            middle = min(self.contour.cut(0.5).hull, key=abs)
        return np.array([np.floor(middle) if self.integer else middle])

    def hulls(self, levels: Array) -> Array:
        return self._widened(np.array(self.contour.hulls(levels)), levels < 1)

    def pieces(self, level: float, most: int) -> Array:
        cut = self.contour.cut(level)
        if self.integer and cut.length <= most:
            members = np.concatenate([np.arange(low, high + 1) for low, high in cut.intervals])
            return np.array([[members, members]])
        ends = np.array(cut.intervals).T
        # Where there are too many pieces, only the widest gaps are kept.
        gaps = np.sort(np.argsort(ends[1, :-1] - ends[0, 1:], kind="stable")[: most - 1])
        ends = np.array([ends[0, np.append(0, gaps + 1)], ends[1, np.append(gaps, -1)]])
        return self._widened(ends, ends[0] < ends[1])

    def _widened(self, ends: Array, rounded: Any) -> Array:
        exact = self.integer or isinstance(self.contour, Steps)
        return _widened(ends, self._landmarks[:, :1], rounded & (not exact))[None]


class Trapezoids:
    """Many inputs whose contours have straight sides, cut all at once."""

    def __init__(self, contours: Sequence[Trapezoid]) -> None:
        corners = np.reshape([contour.corners for contour in contours], (-1, 4, 1))
        self._support, self._core = corners[:, [0, 3]], corners[:, [1, 2]]
        sloped = self._core != self._support
        self._run = np.subtract(self._core, self._support, np.zeros(sloped.shape), where=sloped)

    def hulls(self, levels: Array) -> Array:
        """Return the cuts, of shape (inputs, 2, levels)."""
        ends = np.maximum((self._support + levels * self._run) * OUT, self._core * OUT) * OUT
        return _widened(np.where(levels == 1, self._core, ends), self._support, levels < 1)


def _widened(ends: Array, support: Array, rounded: Any) -> Array:
    """Allow for rounding in the ends of cuts, but never pass the support, or leave zero."""
    size = np.minimum(np.abs(ends), FAR) + np.where(np.isinf(support), 0, np.abs(support))
    ends = ends + OUT * 2 * EPSILON * (rounded & (ends != 0)) * size
    # A cut that starts only at infinity, as the core of a cumulative contour does, is far off.
    return np.asarray(np.maximum(np.minimum(ends * OUT, support * OUT), -FAR) * OUT)


class Labels(Input):
    """A finite input, whose coordinate counts its labels from the most plausible down."""

    integer = True
    connected = False

    def __init__(self, contour: FiniteContour) -> None:
        ranked = sorted(contour.heights.items(), key=lambda item: -item[1])
        self.labels: list[Hashable] = [label for label, height in ranked if height > 0]
        self.heights = np.array([height for _, height in ranked if height > 0])
        self.peak = np.zeros(1)

    def hulls(self, levels: Array) -> Array:
        last = np.searchsorted(-self.heights, -levels, side="right") - 1
        return np.array([[np.zeros(levels.size), np.maximum(last, 0)]])

    def pieces(self, level: float, most: int) -> Array:
        whole = super().pieces(level, most)
        members = np.arange(whole[0, 1, 0] + 1)
        return np.array([[members, members]]) if members.size <= most else whole

    def arguments(self, points: Array) -> Any:
        return [self.labels[index] for index in super().arguments(points)]


def as_points(contour: FiniteContour) -> Line:
    """Return an input whose labels are numbers as points of the line."""
    table = np.array(sorted(contour.heights.items()), dtype=float)
    steps = Steps(table[:, 0], np.zeros(len(table) + 1), contour.accuracy, at=table[:, 1])
    return Line(steps)


def _has_one_mode(contour: LineContour) -> bool:
    if isinstance(contour, Trapezoid | Bell):
        return True
    if not isinstance(contour, Piecewise):
        return False
    knots = contour.knots()
    changes = np.diff(contour.values(np.concatenate([[-FAR], knots, [FAR]])))
    falls = np.flatnonzero(changes < 0)
    return not (falls.size and (changes[falls[0] :] > 0).any())
