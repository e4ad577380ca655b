"""Comparing two contours: the lower one is the more specific."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from possibly.measure.contour import Contour, FiniteContour, LineContour, VectorContour
from possibly.numerics.arrays import FAR, Array
from possibly.numerics.grids import subdivided

_LEVELS = np.concatenate([[0], np.geomspace(1e-9, 0.01, 8), np.linspace(0.02, 1, 50)])


@dataclass(frozen=True)
class Comparison:
    """How a first contour stands to a second.

    Attributes:
        first_lower_at: Where the first lies furthest below the second; None if it nowhere does.
        first_lower_by: By how much.
        second_lower_at: Where the second lies furthest below the first.
        second_lower_by: By how much.
    """

    first_lower_at: Any
    first_lower_by: float
    second_lower_at: Any
    second_lower_by: float

    @property
    def verdict(self) -> str:
        """The first is "more specific", "less specific", "equal" or "incomparable"."""
        verdicts = [["equal", "less specific"], ["more specific", "incomparable"]]
        return verdicts[self.first_lower_by > 0][self.second_lower_by > 0]

    def __repr__(self) -> str:
        sides = [
            ("first", self.first_lower_by, self.first_lower_at),
            ("second", self.second_lower_by, self.second_lower_at),
        ]
        evidence = [
            f"the {side} is lower by {by:.3g} at {at:{'.6g' if isinstance(at, float) else ''}}"
            for side, by, at in sides
            if by
        ]
        return ": ".join([self.verdict, "; ".join(evidence)]) if evidence else self.verdict


def compare_contours(first: Contour, second: Contour) -> Comparison:
    """Compare at every label, or at points spread over both contours' cuts."""
    points: Any
    if isinstance(first, FiniteContour) and isinstance(second, FiniteContour):
        points = list({**first.heights, **second.heights})
        excess = np.array([second.heights.get(x, 0.0) - first.heights.get(x, 0.0) for x in points])
    elif isinstance(first, LineContour) and isinstance(second, LineContour):
        ends = [
            end for c in (first, second) for a in _LEVELS for end in np.ravel(c.cut(a).intervals)
        ]
        points = subdivided(np.unique(np.clip(ends, -FAR, FAR)), 16)
        excess = second.values(points) - first.values(points)
    elif (
        isinstance(first, VectorContour)
        and isinstance(second, VectorContour)
        and first.dimension == second.dimension
    ):
        points = np.vstack([_scatter(first), _scatter(second)])
        excess = second.values(points) - first.values(points)
    else:
        raise TypeError("The two contours are on different spaces, so they cannot be compared.")
    tolerance = 1e-12 + first.accuracy.error + second.accuracy.error
    found: list[Any] = []
    for lower_by in (excess, -excess):
        index = int(lower_by.argmax())
        found += (
            [points[index], float(lower_by[index])] if lower_by[index] > tolerance else [None, 0.0]
        )
    return Comparison(*found)


def _scatter(contour: VectorContour) -> Array:
    """Return the peaks, and points around them at the scale of several cuts."""
    rng, peaks = np.random.default_rng(0), contour.peaks()
    clouds = [peaks]
    for alpha in (0.01, 0.1, 0.5, 0.9):
        low, high = contour.box(alpha)
        reach = np.where(np.isfinite(high - low), (high - low) / 2, 1 + np.abs(peaks[0]))
        directions = rng.normal(size=(1000, contour.dimension)) / np.sqrt(contour.dimension)
        clouds.append(rng.choice(peaks, 1000) + reach * directions)
    return np.vstack(clouds)
