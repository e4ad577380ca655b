"""Members of a contour's credal set. A law is one if it picks a point of a uniform level's cut."""

from collections.abc import Hashable

import numpy as np

from possibly.credal.nested import Nested
from possibly.credal.terrain import finite
from possibly.measure.contour import FiniteContour, LineContour, VectorContour
from possibly.measure.sets import RealSet
from possibly.numerics.arrays import FAR, Array
from possibly.shapes.elliptical import Elliptical

_SHORTFALLS = [0.0, 1e-14, 1e-12, 1e-10, 1e-8, 1e-6, 1e-4, 1e-2, 0.5, 1.0]


def highest_point(contour: LineContour, event: RealSet) -> float | None:
    """Return a point of the event at which π is as near its supremum as can be found."""
    top = contour.supremum(event)
    for shortfall in _SHORTFALLS if top else []:
        part = contour.cut(top * (1 - shortfall)) & event
        if not part:
            continue
        lows, highs = np.array(part.intervals).T
        # An unbounded piece is ended a little beyond the finite ends.
        reach = 1 + 2 * np.abs(finite(np.append(lows, highs))).max()
        lows, highs = np.maximum(lows, -reach), np.minimum(highs, reach)
        near = [
            lows / 2 + highs / 2,
            lows,
            highs,
            np.nextafter(lows, FAR),
            np.nextafter(highs, -FAR),
        ]
        points = np.floor(np.concatenate(near)) if contour.integer else np.concatenate(near)
        points = points[event.contains(points)]
        if points.size:
            return float(points[contour.values(points).argmax()])
    return None


def uniform_levels(size: int, rng: np.random.Generator) -> Array:
    """Return levels in (0, 1]."""
    return 1 - rng.random(size)


def label_draws(contour: FiniteContour, size: int, rng: np.random.Generator) -> list[Hashable]:
    """Draw a level, then a label of its cut at random."""
    ranked = sorted(contour.heights, key=lambda label: -contour.heights[label])
    depths = [-contour.heights[label] for label in ranked]
    counts = np.searchsorted(depths, -uniform_levels(size, rng), side="right")
    return [ranked[index] for index in rng.integers(np.maximum(counts, 1)).tolist()]


def line_draws(contour: LineContour, size: int, rng: np.random.Generator) -> Array:
    """Draw a level, then a uniform point of its cut; an unbounded cut is first made finite."""
    nested = Nested(contour)
    # Rounding levels up to 12 bits lets draws share cuts, and keeps each inside its own.
    digits, exponents = np.frexp(uniform_levels(size, rng))
    levels, row = np.unique(np.ldexp(np.ceil(digits * 4096) / 4096, exponents), return_inverse=True)
    lows, highs = nested.cuts(levels)
    present = lows <= highs
    lows = np.where(present, np.where(np.isinf(lows), np.minimum(nested.marks[0], highs), lows), 0)
    highs = np.where(
        present, np.where(np.isinf(highs), np.maximum(nested.marks[-1], lows), highs), 0
    )
    lengths = (highs - lows + contour.integer) * present
    totals = np.cumsum(np.where(lengths.any(axis=1, keepdims=True), lengths, present), axis=1)
    ladder = np.arange(levels.size)[:, None] + totals / totals[:, -1:]
    piece = np.searchsorted(ladder.ravel(), row + rng.uniform(1e-9, 1 - 1e-9, size))
    points = lows.take(piece) + lengths.take(piece) * rng.random(size)
    return np.asarray(
        np.minimum(np.floor(points) if contour.integer else points, highs.take(piece))
    )


def vector_draws(contour: VectorContour, levels: Array, rng: np.random.Generator) -> Array:
    """For each level, draw a direction and go that way from the peak to near the cut's edge."""
    size = levels.size
    if isinstance(contour, Elliptical):
        steps = _directions(size, contour.radial.rank, rng) * contour.radial.radius(levels)[:, None]
        return np.asarray(contour.center + steps @ contour.factor.T)
    peak, widths = contour.peaks()[0], np.ptp(contour.box(min(0.01, levels.max())), axis=0)
    widths = np.where(np.isfinite(widths), widths, 1 + np.abs(peak))
    steps = _directions(size, peak.size, rng) * widths * rng.uniform(0.8, 1, (size, 1))
    outside = np.arange(size)
    for shrink in [1.0] + [0.8] * 60:
        steps[outside] *= shrink
        outside = outside[contour.values(peak + steps[outside]) < levels[outside]]
        if not outside.size:
            break
    steps[outside] = 0.0
    return np.asarray(peak + steps)


def _directions(size: int, dimension: int, rng: np.random.Generator) -> Array:
    steps = rng.standard_normal((size, dimension))
    return np.asarray(steps / np.linalg.norm(steps, axis=1, keepdims=True))
