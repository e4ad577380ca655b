"""The possibility of an event whose predicate cannot be traced, and only says yes or no.

Points are scattered over the cuts, and others are steered to the predicate's limits, which is where
a small event lies. The highest of those in the event are then bred.
"""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from possibly.extension.comparisons import Gauge
from possibly.extension.space import Space
from possibly.measure.contour import LineContour, VectorContour
from possibly.measure.events import VectorRegion
from possibly.numerics.arrays import FAR, Array, Indices
from possibly.numerics.evolution import evolve

_MOST_DIMENSIONS = 10
_LEVELS = np.concatenate([np.linspace(0.02, 1, 50), np.geomspace(1e-12, 0.01, 21)])
# Points a level: at first, and again if none of those is in the event.
_DENSITIES = 150, 1500
_ELITE, _BROOD = 30, 90
_GAUGED, _MOST_LIMITS = 500, 4
# What a search for a limit gives for the logarithm of the contour, as a share of the usual gap.
_LIFTS = 0.0, 0.0, 0.02, 0.2
_REMEDY = "Write it with NumPy, or ask marginal(function) or extend() about above() or below()."


def scattered(space: Space, levels: Array, generator: np.random.Generator) -> Array:
    """Return the peak, and a point within the cut at each level where that is bounded."""
    distinct, place = np.unique(levels, return_inverse=True)
    boxes = space.hulls(distinct)[..., place]
    low, high = boxes[..., np.isfinite(boxes).all(axis=(0, 1))].transpose(1, 2, 0)
    if not len(low):
        return space.peak[None]
    return np.vstack([space.peak, space.place(low + generator.random(low.shape) * (high - low))])


class _Elite:
    """The highest `points` known to be in the event, and their `heights`."""

    def __init__(
        self, contour: LineContour | VectorContour, space: Space, holds: Callable[[Any], Any]
    ) -> None:
        self._contour, self._space, self._holds = contour, space, holds
        self.points, self.heights = np.empty((0, space.size)), np.empty(0)

    def admit(self, points: Array) -> None:
        """Ask about points from the highest down, until no more could be kept."""
        (arguments,) = self._space.arguments(points.copy())
        found, inside = self._contour.values(arguments * 1.0), list[int]()
        rising = np.flatnonzero(found > (self.heights[-1] if self.heights.size == _ELITE else 0))
        for at in rising[np.argsort(-found[rising], kind="stable")].tolist():
            inside += [at] * bool(self._holds(arguments[at]))
            if len(inside) == _ELITE:
                break
        heights = np.append(self.heights, found[inside])
        kept = np.argsort(-heights, kind="stable")[:_ELITE]
        self.points, self.heights = np.vstack([self.points, points[inside]])[kept], heights[kept]

    def breed(self, generator: np.random.Generator) -> float:
        """Return the height that breeding reaches, plus what the elite still differ by."""
        for generation in range(40 + 30 * self._space.size):
            base, a, b = self.points[generator.integers(len(self.points), size=(3, _BROOD))]
            inward = generator.random((_BROOD, 1)) ** (1 + generation) * (self._space.peak - base)
            self.admit(base + generator.normal(size=(_BROOD, 1)) * (a - b) + inward)
        return float(2 * self.heights[0] - self.heights[-1])


class _Steering:
    """Moves points to each limit of a predicate in turn, from the nearest of those so far."""

    def __init__(
        self,
        contour: LineContour | VectorContour,
        space: Space,
        holds: Callable[[Any], Any],
        points: Array,
    ) -> None:
        self._contour, self._space, self._gauge = contour, space, Gauge(holds)
        # A little beyond the points lies the edge of a bounded support.
        self._low = points.min(axis=0) - np.ptp(points, axis=0) / 100
        self._size = 1.02 * np.ptp(points, axis=0)
        units = (points - self._low) / np.where(self._size > 0, self._size, 1)
        self._reach = np.ptp(np.quantile(units, [0.4, 0.6], axis=0), axis=0) + 1e-9
        self._units, self._gaps = list[Array](), list[Array]()
        self._measure(units[:: 1 + len(units) // _GAUGED])

    def _measure(self, units: Array) -> tuple[Array, Array]:
        """Return the heights of points, and their gaps, which are NaN at a limit not reached."""
        (arguments,) = self._space.arguments(self._low + self._size * units)
        heights = self._contour.values(arguments * 1.0)
        gaps = np.full((len(units), _MOST_LIMITS), np.nan)
        for row in np.flatnonzero(heights).tolist():
            found = self._gauge.gaps(arguments[row])[:_MOST_LIMITS]
            gaps[row, : len(found)] = found
        self._units.append(units)
        self._gaps.append(gaps)
        return heights, gaps

    def _score(self, limit: int, lift: Array, searches: Indices, units: Array) -> Array:
        """Prefer a small gap and, by `lift`, a high contour; failing that, an earlier small gap."""
        heights, gaps = self._measure(units)
        score = lift[searches] * np.log(heights) - gaps[:, limit]
        for earlier in range(limit)[::-1]:
            behind = np.nanmin(score, initial=0.0) - 1
            score = np.where(np.isnan(score), behind * (2 + gaps[:, earlier]), score)
        return np.fmax(score, -FAR)

    def paths(self) -> list[Array]:
        """Return the points tried on the way to each limit, and along it to where it is highest."""
        paths = []
        for limit in range(_MOST_LIMITS):
            gaps, first = np.concatenate(self._gaps)[:, limit], len(self._units)
            if not (reached := np.flatnonzero(np.isfinite(gaps))).size:
                break
            nearest = np.resize(reached[np.argsort(gaps[reached], kind="stable")], len(_LIFTS))
            lift = np.multiply(_LIFTS, np.ptp(np.quantile(gaps[reached], [0.25, 0.75])))
            evolve(
                partial(self._score, limit, lift),
                np.vstack(self._units)[nearest],
                np.tile(self._reach, (nearest.size, 1)),
                enough=np.zeros(nearest.size),
                goal=np.full(nearest.size, np.inf),
                rounds=100 + 50 * self._space.size,
            )
            paths.append(self._low + self._size * np.vstack(self._units[first:]))
        return paths


def possibility(
    contour: LineContour | VectorContour, space: Space, holds: Callable[[Any], Any], obstacle: str
) -> float:
    """Return the highest contour found in the event, rounded up. `obstacle` bars tracing."""
    if space.size > _MOST_DIMENSIONS:
        raise ValueError(
            f"In {space.size} dimensions a predicate must be traced, but {obstacle}. {_REMEDY}"
        )
    generator = np.random.default_rng(0)
    for density in _DENSITIES:
        points = scattered(space, np.repeat(_LEVELS, density), generator)
        with np.errstate(all="ignore"):
            lots = [points, *_Steering(contour, space, holds, points).paths()]
        if isinstance(holds, VectorRegion):
            lots.append(holds.contour.peaks())
        heights = []
        # Each lot is bred apart, or a large part of the event would crowd out a small one.
        for lot in lots:
            elite = _Elite(contour, space, holds)
            elite.admit(lot)
            heights += [elite.breed(generator)] if elite.heights.size else []
        if heights:
            return min(1.0, max(heights) * (1 + 1e-5))
    warnings.warn(
        f"None of {len(points):,} points is in the event, which may be empty or only too small to "
        f"find. The predicate cannot be traced, as {obstacle}. {_REMEDY}",
        RuntimeWarning,
        stacklevel=4,
    )
    return float(_LEVELS.min())
