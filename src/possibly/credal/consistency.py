"""Whether laws lie in a contour's credal set: P{π(X) ≤ α} ≤ α at every level."""

from typing import NamedTuple

import numpy as np
import scipy

from possibly.credal.finite import FiniteCredal
from possibly.credal.line import LineCredal
from possibly.credal.terrain import Terrain, beside, grid_over, outline, turns
from possibly.measure.contour import Contour, LineContour
from possibly.measure.sets import Piece, RealSet
from possibly.numerics.arrays import Array, ArrayFunction

FALSE_ALARM = 1e-6

_SIGMAS = 4.5
_EVEN = np.linspace(0, 1, 501)


class Level(NamedTuple):
    """The level at which the upper probability of {π ≤ alpha} most exceeds what is allowed."""

    alpha: float
    probability: float
    excess: float


def _allowed(contour: Contour, alphas: Array) -> Array:
    """Return alpha, with room for rounding and for the contour's own stated error."""
    noise = _SIGMAS * contour.standard_errors(np.minimum(alphas, 1.0))
    return alphas * (1 + 1e-8) + 1e-14 + contour.accuracy.error + noise


def _worst(alphas: Array, probabilities: Array, excess: Array) -> Level:
    at = excess.argmax()
    return Level(min(1.0, float(alphas[at])), float(probabilities[at]), float(excess[at]))


def on_labels(laws: FiniteCredal, heights: Array, contour: Contour) -> Level:
    """Check every level, given the contour's height at each label."""
    walk = np.argsort(heights)
    probabilities = laws.chain(walk)
    return _worst(heights[walk], probabilities, probabilities - _allowed(contour, heights[walk]))


def between_integers(laws: LineCredal) -> tuple[RealSet, float] | None:
    """Return a gap between two integers to which the laws give probability, and how much."""
    points = np.append(laws.typical(), laws.marks)
    points = np.sort(points[laws.support.contains(points) & (points % 1 != 0)])
    if not points.size:
        return None
    low = float(np.floor(points[points.size // 2]))
    gap = RealSet([Piece(low, low + 1, low_closed=False, high_closed=False)])
    outside = laws.terrain(
        lambda x: np.where(gap.contains(x), 0.0, 1.0), 0, more=beside(np.array(gap.hull))
    )
    return gap, float(laws.law_of(outside)(np.array([0.5]))[0])


def on_the_line(laws: LineCredal, contour: LineContour) -> Level:
    """Return the worst level, unless moving the cuts out by a float or two would clear it."""

    def lifted(x: Array) -> Array:
        step = 2 * np.spacing(np.abs(x))
        return np.asarray(np.max([contour.values(x + side * step) for side in (-1, 0, 1)], axis=0))

    worst = _search(laws, contour, contour.values)
    if laws.stepped or laws.integer or not 0 < worst.excess < 1e-3:
        return worst
    return _search(laws, contour, lifted)


def _search(laws: LineCredal, contour: LineContour, heights: ArrayFunction) -> Level:
    """Check about a thousand levels, with every atom's, and zoom in on the worst."""
    marks = np.concatenate([laws.marks, outline(contour), turns(contour)])
    # Where the laws have next to nothing beyond their marks, the contour's far tails do not matter.
    first, last = laws.marks[:1], laws.marks[-1:]
    low, high = laws.support.hull
    low = max(low, first[0]) if laws.below(first) < 1e-12 else low
    high = min(high, last[0]) if laws.above(last) < 1e-12 else high
    grid = grid_over(marks, (low, high), size=2000, integer=laws.integer)
    terrain = Terrain(heights, grid, integer=laws.integer, tabulated=True)
    upper = laws.law_of(terrain)
    # The probability can jump only at the height of a mark, a turning point or a flat stretch.
    seen = np.sort(terrain.seen)
    jumps = [terrain(laws.marks), terrain(terrain.knots), seen[1:][np.diff(seen) == 0]]
    alphas = np.unique(np.concatenate([*jumps, seen[:: 1 + seen.size // 500], _EVEN]))
    found = []
    for _ in range(3):
        probabilities = upper(alphas)
        excess = probabilities - _allowed(contour, alphas) - laws.accuracy.error
        found.append(_worst(alphas, probabilities, excess))
        at = int(excess.argmax())
        alphas = np.linspace(alphas[max(at - 1, 0)], alphas[min(at + 1, alphas.size - 1)], 65)
    return max(found, key=lambda level: level.excess)


def by_draws(heights: Array, contour: Contour) -> Level:
    """Test independent values of π(X): a level fails if its Clopper–Pearson bound is too high."""
    ranked = np.sort(heights)
    counts = np.unique(np.geomspace(1, ranked.size, 200).round().astype(int))
    alphas = ranked[counts - 1]
    least = scipy.special.betaincinv(counts, ranked.size - counts + 1, FALSE_ALARM / counts.size)
    shares = np.searchsorted(ranked, alphas, side="right") / ranked.size
    return _worst(alphas, shares, least - _allowed(contour, alphas))
