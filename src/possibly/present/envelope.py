"""A staircase that lies just above a contour on the line, so that it can be written down."""

from functools import cache

import numpy as np

from possibly.measure.contour import LineContour
from possibly.measure.piecewise import Piecewise, Steps
from possibly.measure.sets import RealSet
from possibly.numerics.arrays import FAR, Array
from possibly.numerics.bisection import boundary
from possibly.present.curves import finite_ends, many_cuts

_MOST_EXACT_EDGES = 50_000


@cache
def _levels() -> Array:
    """Return the heights of the stairs, from 1e-300 to 1.

    They are round decimals, so regions at the usual confidences keep their ends. They are at most
    0.001 apart, 1% apart down to 1e-3, 2.5% down to 1e-12, 10% to 1e-30, and a factor 2.5 below.
    """
    bands = [
        (range(-300, -30), [100, 200, 500]),
        (range(-30, -12), [*range(100, 200, 10), *range(200, 500, 20), *range(500, 1000, 50)]),
        (range(-12, -3), [*range(100, 200, 2), *range(200, 500, 5), *range(500, 1000, 10)]),
        (range(-3, 0), list(range(100, 1000))),
    ]
    heights = [float(f"{m}e{e - 2}") for powers, digits in bands for e in powers for m in digits]
    return np.array([*heights, 1.0])


def staircase(contour: LineContour) -> Steps:
    """Return steps that are nowhere below the contour, and above it by at most one stair."""
    if isinstance(contour, Steps) and contour.edges.size <= _MOST_EXACT_EDGES:
        return contour
    edges, cells = _by_values(contour) if isinstance(contour, Piecewise) else _by_cuts(contour)
    # Where π is too small for a float, the quantity is still possible.
    cells = np.maximum(cells, _levels()[0] * _covered(edges, contour.support()))
    between, at = cells[::2], cells[1::2]
    needed = (between[:-1] != at) | (between[1:] != at)
    return Steps(
        edges[needed],
        between[np.append(True, needed)],
        contour.accuracy,
        at=at[needed],
        integer=contour.integer,
    )


def _covered(edges: Array, members: RealSet) -> Array:
    """Return 1 on the cells in a set whose ends are all edges. Stretches and edges alternate."""
    cells = np.zeros(2 * edges.size + 1)
    for piece in members.pieces:
        first = 2 * np.searchsorted(edges, piece.low) + 2 - piece.low_closed
        last = 2 * np.searchsorted(edges, piece.high) + piece.high_closed
        cells[first if piece.low > -np.inf else 0 : last + 1] = 1
    return cells


def _crossings(contour: Piecewise) -> Array:
    """Return where each monotone stretch crosses each level, and where the support ends."""
    levels, at, (knots, heights) = _levels(), contour.at_points, contour.skeleton
    stairs = np.searchsorted(levels, heights)
    counts = np.abs(np.diff(stairs))
    stretch = np.repeat(np.arange(counts.size), counts)
    climbed = np.arange(stretch.size) - np.repeat(np.cumsum(counts) - counts, counts)
    crossed = levels[np.minimum(stairs[stretch], stairs[stretch + 1]) + climbed]
    rising = stairs[stretch + 1] > stairs[stretch]
    last, _ = boundary(
        lambda x: at(x) > crossed[:, None], knots[stretch + rising], knots[stretch + ~rising]
    )
    if not contour.integer and (central := last[crossed >= 0.05]).size:
        # Rounding can make π flicker beside a jump, so the edge goes a little further out.
        margin = np.minimum(256 * np.spacing(np.abs(last)), 1e-9 * np.ptp(central))
        moved = np.clip(last + np.where(rising, -margin, margin), *knots[[stretch, stretch + 1]])
        last = np.where(np.isin(last, knots), last, moved)
    edges = np.concatenate([last, finite_ends(contour.support())])
    return np.unique(np.floor(edges) if contour.integer else edges)


def _by_values(contour: Piecewise) -> tuple[Array, Array]:
    """Give each cell the top of π there, which is at one of its ends or at a knot."""
    levels, at, (knots, heights) = _levels(), contour.at_points, contour.skeleton
    edges = _crossings(contour)
    walls = np.concatenate([[-FAR], edges, [FAR]])
    if contour.integer:
        low, high = walls[:-1] + 1, walls[1:] - 1
    else:
        low, high = np.nextafter(walls[:-1], np.inf), np.nextafter(walls[1:], -np.inf)
    between = np.maximum(at(low), at(high))
    inner = ~np.isin(knots, edges)
    np.maximum.at(between, np.searchsorted(edges, knots[inner]), heights[inner])
    # A stretch with no integer in it must not stand above either of its edges.
    between = np.where((low > high) & contour.integer, np.minimum(at(low), at(high)), between)
    cells = np.empty(2 * edges.size + 1)
    cells[::2], cells[1::2] = between, at(edges)
    stair = levels[np.searchsorted(levels, cells)]
    return edges, np.where(cells > stair * (1 - 1e-6), stair, cells)


def _by_cuts(contour: LineContour) -> tuple[Array, Array]:
    """Give each cut the height of the next level, which no point outside the next cut reaches."""
    own = contour.step_heights()
    if own is not None and own.size <= _levels().size:
        levels = own[own > 0]
        return _stacked(contour, levels, [contour.cut(float(level)) for level in levels])
    edges, cells = _stacked(
        contour, _levels(), [contour.support(), *many_cuts(contour, _levels()[:-1])]
    )
    # A solver's values lean upward, past its own cuts. So each edge moves out by a sliver of its
    # stair, and no cell stays below the values at its ends.
    gaps = np.diff(edges, prepend=edges[:1], append=edges[-1:])
    outward = np.sign(cells[:-1:2] - cells[2::2]) * ~np.isin(edges, finite_ends(contour.support()))
    edges = edges + 0.02 * np.minimum(gaps[:-1], gaps[1:]) * outward * (not contour.integer)
    beside = np.stack([np.nextafter(edges, -np.inf), edges, np.nextafter(edges, np.inf)])
    heights = contour.values(beside.ravel()).reshape(beside.shape)
    np.maximum.at(cells, 2 * np.arange(edges.size) + np.arange(3)[:, None], heights)
    return edges, cells


def _stacked(contour: LineContour, levels: Array, cuts: list[RealSet]) -> tuple[Array, Array]:
    """Return the edges of the cuts, and in each cell the highest level whose cut covers it."""
    edges = np.unique(np.concatenate([finite_ends(cut) for cut in [*cuts, contour.support()]]))
    cells = np.zeros(2 * edges.size + 1)
    for level, cut in zip(levels, cuts, strict=True):
        cells = np.maximum(cells, level * _covered(edges, cut))
    return edges, cells
