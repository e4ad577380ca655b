"""A contour that the user wrote as a function."""

from collections.abc import Callable
from typing import Any

import numpy as np

from possibly.measure.accuracy import Accuracy, Guarantee, Method
from possibly.measure.contour import VectorContour
from possibly.measure.piecewise import Piecewise
from possibly.measure.sets import RealSet
from possibly.numerics.arrays import Array, ArrayFunction
from possibly.numerics.functions import on_arrays, without_gaps
from possibly.numerics.grids import ladder, subdivided
from possibly.numerics.landscape import Landscape

_TOLERANCE = 1e-6
_ACCURACY = Accuracy(
    Guarantee.ASSUMED, Method.SEARCHED, "the given function, with its peaks searched for"
)


def _checked(function: Callable[[Any], Any], typical: Array) -> ArrayFunction:
    """Wrap the function so that it refuses what is not a height."""
    on_points = without_gaps(on_arrays(function, typical, "function"), np.median(typical, axis=0))

    def heights(x: Array) -> Array:
        values = on_points(x)
        # Towards an infinite bound a formula may overflow, where it means 0.
        values = np.where(
            np.isnan(values) & (np.abs(x).reshape(len(x), -1).max(axis=1) > 1e100), 0, values
        )
        bad = ~((values >= -1e-12) & (values <= 1 + _TOLERANCE))
        if bad.any():
            raise ValueError(
                f"A contour lies between 0 and 1, but the function gives {values[bad][0]:g} at "
                f"{x[bad][0]}. Clip it, divide it by its maximum, or narrow the bounds."
            )
        return np.clip(values, 0.0, 1.0)

    return heights


def _check_top(top: float) -> float:
    if top < 1 - _TOLERANCE:
        raise ValueError(
            f"A contour must reach 1, but the highest value found is {top:.6g}. Divide the "
            "function by its maximum or, if its peak is very narrow, narrow the bounds."
        )
    # Dividing by a top that differs from 1 by rounding alone would move every step off its level.
    return top if top < 1 - 1e-14 else 1.0


class CustomLine(Piecewise):
    """The function within (low, high), and 0 outside."""

    def __init__(self, function: Callable[[Any], Any], low: float, high: float) -> None:
        self._bounds, self.accuracy = (low, high), _ACCURACY
        if np.isfinite(high - low):
            start, step = low / 2 + high / 2, (high - low) / 1e4
            even = np.linspace(low, high, 1025)
        else:
            start, step = float(np.clip(0, low, high)), 1e-12
            sizes = np.geomspace(1e-12, 1e12, 500)
            even = np.clip(start + np.append(-sizes, sizes), low, high)
        edges = np.unique([*even, *ladder(start, step, low), *ladder(start, step, high)])
        self._function = _checked(function, np.clip(start + np.linspace(-1, 1, 5), low, high))
        landscape = Landscape(self._function, subdivided(edges, 16))
        self._knots, self._top = landscape.knots, _check_top(landscape.y.max())

    def values(self, x: Array) -> Array:
        inside = (self._bounds[0] <= x) & (x <= self._bounds[1])
        heights = np.zeros(x.shape)
        if inside.any():
            heights[inside] = self._function(x[inside]) / self._top
        return np.where(heights > 1 - 1e-14, 1.0, heights)

    def knots(self) -> Array:
        return np.asarray(self._knots)

    def support(self) -> RealSet:
        """Return where the function is positive; a tail that fades below floats goes on."""
        found = super().support()
        if found.length == 0:
            return found
        ends = np.clip(found.hull, -1e150, 1e150)
        low, high = np.where(
            (self.values(ends) < 1e-300) & (np.abs(ends) > 1e-150), self._bounds, ends
        )
        return found | RealSet.closed([(low, ends[0]), (ends[1], high)])


class CustomVector(VectorContour):
    """The function within a finite box, and 0 outside."""

    def __init__(
        self, function: Callable[[Any], Any], bounds: Array, names: tuple[str, ...]
    ) -> None:
        from scipy.stats import qmc

        self._low, self._high = bounds.T
        self._width = self._high - self._low
        self.names, self.accuracy = names, _ACCURACY
        unit = qmc.Sobol(len(bounds), scramble=False).random_base2(13)
        self._function = _checked(function, self._place(unit[1:]))
        tops = np.array([self._climb(start) for start in self._starts(unit)])
        heights = self._function(self._place(tops))
        tops = tops[np.argsort(-heights)]
        distinct = np.sort(np.unique(tops.round(3), axis=0, return_index=True)[1])
        self._peaks, self._top = self._place(tops[distinct]), _check_top(heights.max())

    def _place(self, unit: Array) -> Array:
        return np.asarray(np.clip(self._low + unit * self._width, self._low, self._high))

    def _starts(self, unit: Array) -> Array:
        """Return the highest of the points that are at least as high as all their neighbours."""
        from scipy.spatial import KDTree

        heights = self._function(self._place(unit))
        best = np.argsort(-heights)[: max(1, min(2000, np.count_nonzero(heights)))]
        neighbours = KDTree(unit).query(unit[best], k=8 + 4 * self.dimension)[1]
        return np.asarray(unit[best[heights[best] >= heights[neighbours].max(axis=1)][:12]])

    def _climb(self, start: Array) -> Array:
        from scipy.optimize import minimize

        # A simplex needs no gradient, and so reaches a pointed peak. It is restarted, as it stalls.
        for size in (0.02, 1e-3, 1e-5):
            simplex = start + size * np.where(start > 0.5, -1, 1) * np.eye(
                start.size + 1, start.size, -1
            )
            start = minimize(
                lambda unit: -self._function(self._place(unit[None]))[0],
                start,
                method="Nelder-Mead",
                options={
                    "initial_simplex": simplex,
                    "xatol": 1e-10,
                    "fatol": 1e-10,
                    "adaptive": True,
                },
            ).x
        return np.clip(start, 0, 1)

    def values(self, x: Array) -> Array:
        inside = ((self._low <= x) & (x <= self._high)).all(axis=1)
        heights = np.zeros(len(x))
        if inside.any():
            heights[inside] = np.minimum(self._function(x[inside]) / self._top, 1.0)
        return heights

    def slack(self, x: Array, alpha: float) -> Array:
        within = np.clip(x, self._low, self._high)
        outside = (np.abs(x - within) / self._width).sum(axis=1)
        margin = self.values(within) - max(alpha, np.finfo(float).smallest_subnormal)
        return np.where(outside > 0, np.minimum(margin, 0) - outside, margin)

    def peaks(self) -> Array:
        return self._peaks

    def box(self, alpha: float) -> tuple[Array, Array]:
        return self._low, self._high
