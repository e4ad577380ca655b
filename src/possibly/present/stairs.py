"""A staircase just above a contour whose cuts are known better than its values."""

from functools import cache

import numpy as np

from possibly.measure.contour import LineContour
from possibly.measure.piecewise import Steps
from possibly.measure.sets import RealSet
from possibly.numerics.arrays import Array, Indices, Mask
from possibly.present.curves import finite_ends, many_cuts

LOWEST = 1e-300
_RUN = 50


@cache
def _levels() -> Array:
    """Return the heights of the stairs, from 1e-300 to 1.

    They are round decimals, so regions at the usual confidences keep their ends. They are at most
    0.0005 apart, 1% apart down to 1e-3, 2.5% down to 1e-12, 10% to 1e-30, a factor 2.5 below.
    """
    bands = [
        (range(-300, -30), [100, 200, 500]),
        (range(-30, -12), [*range(100, 200, 10), *range(200, 500, 20), *range(500, 1000, 50)]),
        (range(-12, -3), [*range(100, 200, 2), *range(200, 500, 5), *range(500, 1000, 10)]),
        (range(-3, -1), [*range(100, 200), *range(200, 500, 2), *range(500, 1000, 5)]),
    ]
    heights = [float(f"{m}e{e - 2}") for powers, digits in bands for e in powers for m in digits]
    return np.array([*heights, *np.arange(200, 2001) / 2000])


def staircase(contour: LineContour) -> tuple[Steps, float]:
    """Return steps that are nowhere below the contour, and by how much they may be above it."""
    own = contour.step_heights()
    if own is not None and own.size <= _levels().size:
        levels = own[own > 0]
        cuts = [contour.cut(float(level)) for level in levels]
        return merged(*_stacked(contour, levels, cuts), contour), 0.0
    return merged(*_by_cuts(contour), contour), 0.00055


def merged(edges: Array, cells: Array, contour: LineContour) -> Steps:
    """Return steps with no needless edge. In `cells`, stretches and edges alternate."""
    between, at = cells[::2], cells[1::2]
    needed = (between[:-1] != at) | (between[1:] != at)
    return Steps(
        edges[needed],
        between[np.append(True, needed)],
        contour.accuracy,
        at=at[needed],
        integer=contour.integer,
    )


def _by_cuts(contour: LineContour) -> tuple[Array, Array]:
    """Give each cut the height of the next level, which no point outside the next cut reaches."""
    edges, cells = _stacked(
        contour, _levels(), [contour.support(), *many_cuts(contour, _levels()[:-1])]
    )
    # A solver's values lean upward, past its own cuts, so each edge moves out by a sliver.
    gaps = np.diff(edges, prepend=edges[:1], append=edges[-1:])
    outward = np.sign(cells[:-1:2] - cells[2::2]) * ~np.isin(edges, finite_ends(contour.support()))
    edges = edges + 0.02 * np.minimum(gaps[:-1], gaps[1:]) * outward * (not contour.integer)
    # Some lean further. Values are dear, so a run of edges is checked only if an end of it is low.
    ends = np.append(np.arange(0, edges.size, _RUN), edges.size - 1)[: edges.size]
    low = _raise_cells(contour, edges, cells, ends)
    _raise_cells(
        contour, edges, cells, np.flatnonzero(np.repeat(low[:-1] | low[1:], np.diff(ends)))
    )
    return edges, cells


def _raise_cells(contour: LineContour, edges: Array, cells: Array, chosen: Indices) -> Mask:
    """Raise the cells beside some edges to π there, and return which edges needed it."""
    at = edges[chosen]
    beside = np.stack([np.nextafter(at, -np.inf), at, np.nextafter(at, np.inf)])
    heights = contour.values(beside.ravel()).reshape(beside.shape) if at.size else beside
    places = 2 * chosen + np.arange(3)[:, None]
    low = (heights > cells[places]).any(axis=0)
    np.maximum.at(cells, places, heights)
    return np.asarray(low)


def _stacked(contour: LineContour, levels: Array, cuts: list[RealSet]) -> tuple[Array, Array]:
    """Return the edges of the cuts, and in each cell the highest level whose cut covers it."""
    support = contour.support()
    heights = np.repeat([LOWEST, *levels], [len(each.pieces) for each in [support, *cuts]])
    table = np.array([piece for each in [support, *cuts] for piece in each.pieces], dtype=float)
    ends, closed = table[:, :2], table[:, 2:].astype(int)
    edges = np.unique(ends[np.isfinite(ends)])
    # Stretches and edges alternate, and the levels rise.
    places = 2 * np.searchsorted(edges, ends)
    firsts = np.where(ends[:, 0] > -np.inf, places[:, 0] + 2 - closed[:, 0], 0)
    cells = np.zeros(2 * edges.size + 1)
    for first, last, height in zip(firsts, places[:, 1] + closed[:, 1], heights, strict=True):
        cells[first : last + 1] = height
    return edges, cells
