"""The most plausible point of an event on vectors, with only yes or no to go by."""

from collections.abc import Callable
from typing import Any

import numpy as np

from possibly.credal.members import vector_draws
from possibly.measure.contour import VectorContour
from possibly.numerics.arrays import Array

_STARTS = 4
_DRAWS = 2000
_CLOSE = 1e-7


class _Approach:
    """Each trial walks in towards the peak until it meets the event's edge, and keeps the best."""

    def __init__(self, contour: VectorContour, holds: Callable[[Any], Any], unit: Array) -> None:
        self._contour, self._holds, self._unit = contour, holds, unit
        self.peak, self.height = contour.peaks()[0], 0.0
        self.point: Array | None = None

    def offer(self, point: Array) -> float:
        height = float(self._contour.values(point[None])[0])
        if height > self.height:
            self.point, self.height = point, height
        return height

    def depth(self, direction: Array) -> float:
        """Return −log π where the ray enters the event, which is smooth where its edge is."""
        step = direction * self._unit
        entries = (share for share in (1, 1.01, 1.2, 2, 5) if self._holds(self.peak + share * step))
        inside, outside = next(entries, None), 0.0
        if inside is None:
            return 1e3
        for _ in range(48):
            middle = (inside + outside) / 2
            if self._holds(self.peak + middle * step):
                inside = middle
            else:
                outside = middle
        return float(-np.log(max(self.offer(self.peak + inside * step), 1e-320)))


def highest_vector(
    contour: VectorContour, holds: Callable[[Any], Any], goal: float
) -> Array | None:
    """Return the best point found in the event, stopping once π there is close to `goal`."""
    from scipy.optimize import minimize

    # Draws at small levels reach events that lie far out.
    generator = np.random.default_rng(0)
    levels = np.geomspace(max(goal, 1e-200), max(goal, 1e-200) * 1e-12, _DRAWS)
    draws = vector_draws(contour, levels, generator)
    peak = contour.peaks()[0]
    unit = np.where(draws.std(axis=0) > 0, draws.std(axis=0), 1.0)
    points = np.vstack([contour.peaks(), draws, peak + np.sqrt(peak.size) * 2 * (draws - peak)])
    inside = points[[bool(holds(point)) for point in points]]
    search = _Approach(contour, holds, unit)
    starts = inside[np.argsort(-contour.values(inside), kind="stable")] if inside.size else inside
    for start in starts[:_STARTS]:
        search.offer(start)
        # Gradients suit a smooth edge in many dimensions, and the simplex suits a corner.
        for method, options in [("L-BFGS-B", {"maxiter": 40}), ("Nelder-Mead", {"maxfev": 1000})]:
            if search.height >= goal * (1 - _CLOSE):
                return search.point
            limits = {"xatol": 1e-9, "fatol": 1e-10} if method == "Nelder-Mead" else {}
            found = minimize(
                search.depth, (start - peak) / unit, method=method, options=options | limits
            )
            start = peak + unit * found.x
    return search.point
