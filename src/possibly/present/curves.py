"""The points through which a contour on the line is drawn."""

import operator
from typing import Literal, NamedTuple

import numpy as np

from possibly.measure.contour import LineContour
from possibly.measure.piecewise import Piecewise, Steps
from possibly.measure.sets import RealSet
from possibly.numerics.arrays import Array

_PROBED_LEVELS = np.array(
    [1e-30, 1e-17, 1e-12, 1e-9, 1e-6, 1e-4, 1e-3, 0.01, *np.arange(1, 20) / 20]
)
_MOST_STEPS = 5000
_MOST_STEMS = 150
# A smooth peak is a parabola, which levels this far apart would draw with corners.
_NEAR_ONE = np.array([6e-3, 3e-3, 1e-3, 3e-4, 1e-4, 1e-5, 1e-6])
_DRAWN_LEVELS = np.concatenate([[1e-4, 1e-3, 0.003, 0.006], np.arange(2, 199) / 200, 1 - _NEAR_ONE])


class Curve(NamedTuple):
    """Points, and how to join them. A step holds its height up to the next point."""

    x: Array
    y: Array
    kind: Literal["line", "steps", "stems"]


def finite_ends(members: RealSet) -> Array:
    ends = np.array(members.intervals, dtype=float).ravel()
    return np.asarray(ends[np.isfinite(ends)])


def many_cuts(contour: LineContour, levels: Array) -> list[RealSet]:
    """Return {π > level}, or a set that holds it, for each of the rising levels, all below 1.

    Hulls come in a batch, and whole cuts one at a time, so gaps are looked for at a few levels.
    """
    above = levels * (1 + 1e-12)  # Leaves out a plateau at the level itself.
    probed = np.unique([0, *np.searchsorted(levels[:-1], _PROBED_LEVELS), levels.size - 1])
    probes = [contour.cut(float(levels[index]), strict=True) for index in probed]
    afters = np.searchsorted(probed, range(levels.size))
    # Cuts are nested, so between two that are equal there is nothing to solve.
    changes = np.array([True, *map(operator.ne, probes, probes[1:])])
    solved = np.flatnonzero(changes[afters])
    cuts = [probes[after] for after in afters]
    for index, low, high in zip(solved, *contour.hulls(above[solved]), strict=True):
        after = afters[index]
        if any(len(probe.pieces) > 1 for probe in probes[max(after - 1, 0) : after + 1]):
            cut = contour.cut(float(above[index]))
        else:
            cut = RealSet.closed([(low, high)], integer=contour.integer)
        cuts[index] = cut | probes[after] if probed[after] == index else cut
    return cuts


def window(contour: LineContour, alpha: float) -> tuple[float, float]:
    """Return a stretch of the line that shows {π > alpha} and the start of the tails."""
    alpha = min(alpha, 0.1) or 0.01
    region = contour.cut(alpha, strict=True)
    inner = [contour.cut(level) for level in (0.2, 0.5, 0.9)]
    ends = np.concatenate([finite_ends(cut) for cut in [region, *inner]])
    low, high = (ends.min(), ends.max()) if ends.size else (0.0, 0.0)
    span = (high - low) or (3.0 if contour.integer else abs(low) or 1.0)
    tail_low, tail_high = contour.cut(alpha / 10).hull
    low, high = np.clip([tail_low, tail_high], low - 0.3 * span, high + 0.3 * span)
    return float(low - 0.04 * span), float(high + 0.04 * span)


def curve(contour: LineContour, low: float, high: float) -> Curve:
    """Return the contour between `low` and `high`."""
    if contour.integer:
        few = high - low <= _MOST_STEMS
        x = np.unique(np.round(np.linspace(np.ceil(low), np.floor(high), 2000)))
        return Curve(x, contour.values(x), "stems" if few else "steps")
    if isinstance(contour, Steps) and contour.edges.size <= _MOST_STEPS:
        edges = contour.edges[(low < contour.edges) & (contour.edges < high)]
        x = np.unique(np.concatenate([[low, high], edges, np.nextafter(edges, np.inf)]))
        return Curve(x, contour.values(x), "steps")
    kind: Literal["line", "steps"] = "line" if contour.step_heights() is None else "steps"
    if not isinstance(contour, Piecewise):
        return Curve(*_through_cuts(contour, low, high), kind)
    # Knots and their neighbours catch the jumps, and peaks too narrow for the grid.
    knots = contour.knots()
    knots = knots[:: 1 + knots.size // _MOST_STEPS]
    marks = np.concatenate([knots, *(finite_ends(contour.cut(a)) for a in (0.02, 0.3, 0.7))])
    sides = [np.nextafter(marks, side) for side in (-np.inf, np.inf)]
    x = np.unique(np.concatenate([np.linspace(low, high, 600), marks, *sides]))
    x = x[(low <= x) & (x <= high)]
    return Curve(x, contour.values(x), kind)


def _through_cuts(contour: LineContour, low: float, high: float) -> tuple[Array, Array]:
    """Join the ends of the cuts, for contours whose values cost more than their cuts."""
    cuts = [contour.support(), *many_cuts(contour, _DRAWN_LEVELS), contour.cut(1.0)]
    points = sorted(
        (min(max(end, low), high), side, -side * level, level)
        for level, cut in zip([0.0, *_DRAWN_LEVELS, 1.0], cuts, strict=True)
        for piece in cut.intervals
        for side, end in zip((-1, 1), piece, strict=True)
    )
    x, _, _, y = np.array([(low, 0, 0, 0), *points, (high, 0, 0, 0)]).T
    # A tail that leaves the window keeps its height there, and does not drop to the axis.
    for side, height in zip((low, high), contour.values(np.array([low, high])), strict=True):
        y[x == side] = height
    return x, y
