"""Steps or straight lines that lie just above a contour on the line, so that it can be saved.

Between two points of a monotone stretch π is at most the higher of its two values. So a fine
survey bounds it everywhere, and any line above the survey's corners is nowhere lower.
"""

import math
from dataclasses import replace

import numpy as np

from possibly.measure.accuracy import Accuracy
from possibly.measure.contour import LineContour
from possibly.measure.piecewise import Piecewise, Steps
from possibly.numerics.arrays import Array, Mask
from possibly.present.polyline import Polyline, joined
from possibly.present.stairs import LOWEST, merged, staircase
from possibly.present.survey import MOST_JUMPS, PINS, apart, largest_step, step, survey

_MOST_EXACT_EDGES = 50_000
_NOTE = "saved as a bound that is nowhere lower than the original"


def envelope(contour: LineContour) -> Steps | Polyline:
    """Return a contour that is nowhere lower, and whose accuracy says by how much it is higher."""
    if isinstance(contour, Polyline):
        return contour
    if isinstance(contour, Steps) and contour.edges.size <= _MOST_EXACT_EDGES:
        return contour
    saved, excess = _by_values(contour) if isinstance(contour, Piecewise) else staircase(contour)
    saved.accuracy = _loosened(contour.accuracy, excess)
    return saved


def _loosened(accuracy: Accuracy, excess: float) -> Accuracy:
    if excess <= 1e-12:
        return accuracy
    place = math.floor(math.log10(excess)) - 1
    error = accuracy.error + round(math.ceil(excess / 10**place) * 10**place, -place)
    return replace(accuracy, error=error, notes=tuple(dict.fromkeys([*accuracy.notes, _NOTE])))


def _by_values(contour: Piecewise) -> tuple[Steps | Polyline, float]:
    largest = largest_step(contour)
    x, y = survey(contour, largest)
    wide = apart(x[:-1], x[1:], contour.integer)
    # Where π is too small for a float, or the floats too coarse for π, the quantity is possible.
    beside = np.maximum(np.append(0, y[:-1] * ~wide), np.append(y[1:] * ~wide, 0))
    faint = beside * (beside < 1e-12) * (y == 0)
    y = np.maximum(y, np.maximum(faint, LOWEST) * contour.support().contains(x))
    least = np.minimum(y[:-1], y[1:])
    most = np.where(wide, np.maximum(y[:-1], y[1:]), least)
    cells = np.empty(2 * x.size - 3)
    cells[::2], cells[1::2] = most, y[1:-1]
    steps = merged(x[1:-1], cells, contour)
    if steps.edges.size <= 3 * MOST_JUMPS:
        return steps, float((most - least).max())
    corners = np.maximum(np.append(y[0], most), np.append(most, y[-1])).clip(y)
    kept, heights = _thinned(x, y, corners, step(y, largest) * (y > LOWEST))
    line = joined(x[kept], heights, x)
    excess = max((line - y).max(), (np.maximum(line[:-1], line[1:]) - least)[wide].max())
    return Polyline(x[kept], heights, contour.accuracy, contour.integer), float(excess)


def _thinned(x: Array, y: Array, corners: Array, room: Array) -> tuple[Mask, Array]:
    """Choose few points whose lines stay above the corners, and within three `room` of π."""
    pins = PINS[np.minimum(np.searchsorted(PINS, corners), PINS.size - 1)]
    ceiling = np.minimum(y + 3 * room, pins).clip(corners)
    aims = (y + 2 * room).clip(corners, ceiling)
    kept = np.zeros(x.size, bool)
    kept[[0, -1]] = True
    unsettled = np.flatnonzero(~kept)
    while unsettled.size:
        nodes = np.flatnonzero(kept)
        line, after = joined(x[nodes], aims[nodes], x[unsettled]), np.cumsum(kept)[unsettled]
        astray = np.zeros(nodes.size, bool)
        astray[after[(line < corners[unsettled]) | (line > ceiling[unsettled])]] = True
        split = np.flatnonzero(astray)
        kept[(nodes[split - 1] + nodes[split]) // 2] = True
        unsettled = unsettled[astray[after] & ~kept[unsettled]]
    return kept, aims[kept]
