"""Whether laws lie in a contour's credal set: P{π(X) ≤ α} ≤ α at every level."""

from typing import NamedTuple

import numpy as np
from scipy import special

from possibly.credal.finite import FiniteCredal
from possibly.credal.line import LineCredal
from possibly.credal.nested import landmarks
from possibly.credal.terrain import finite
from possibly.measure.contour import Contour, LineContour
from possibly.numerics.arrays import Array

FALSE_ALARM = 1e-6

_SIGMAS = 4.5


class Level(NamedTuple):
    """The level at which the upper probability of {π ≤ alpha} most exceeds what is allowed."""

    alpha: float
    probability: float
    excess: float


def _allowed(contour: Contour, alphas: Array) -> Array:
    """Return alpha, with room for rounding and for the contour's own stated error."""
    noise = _SIGMAS * contour.standard_errors(alphas)
    return alphas * (1 + 1e-8) + 1e-14 + contour.accuracy.error + noise


def _worst(alphas: Array, probabilities: Array, excess: Array) -> Level:
    at = excess.argmax()
    return Level(float(alphas[at]), float(probabilities[at]), float(excess[at]))


def on_labels(laws: FiniteCredal, heights: Array, contour: Contour) -> Level:
    """Check every level, given the contour's height at each label."""
    walk = np.argsort(heights)
    probabilities = laws.chain(walk)
    return _worst(heights[walk], probabilities, probabilities - _allowed(contour, heights[walk]))


def on_the_line(laws: LineCredal, contour: LineContour) -> Level:
    """Check the heights at thousands of points, every atom included, and zoom in on the worst."""
    marks = landmarks(contour)
    if contour.integer and not laws.integer:
        marks = finite(np.append(marks, marks + 0.5))
    terrain = laws.terrain(contour.values, more=marks, size=2000)
    upper = laws.law_of(terrain)
    alphas = np.union1d(terrain.seen, np.linspace(0, 1, 201))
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
    least = special.betaincinv(counts, ranked.size - counts + 1, FALSE_ALARM / counts.size)
    shares = np.searchsorted(ranked, alphas, side="right") / ranked.size
    return _worst(alphas, shares, least - _allowed(contour, alphas))
