"""One law on the line, as a set with a single member."""

from dataclasses import replace

import numpy as np

from possibly.credal.accuracy import stated
from possibly.credal.focal import Focal, extreme
from possibly.credal.line import ByIntervals, LineCredal
from possibly.credal.quadrature import over_both_tails
from possibly.credal.terrain import Terrain
from possibly.measure.contour import LineContour
from possibly.measure.sets import RealSet
from possibly.numerics.arrays import FAR, Array, ArrayFunction
from possibly.numerics.grids import subdivided
from possibly.transforms.exact import from_law
from possibly.transforms.laws import Law
from possibly.transforms.orders import Order
from possibly.transforms.survey import survey
from possibly.transforms.tails import Tails

MAX_OUTCOMES = 2**16


def precise(law: Law) -> LineCredal:
    return Discrete(law) if law.discrete else Continuous(law)


def quantile_expectation(
    ppf: ArrayFunction, isf: ArrayFunction, terrain: Terrain | None, sign: float
) -> float:
    """Return E[sign × f(X)] from the quantile functions of X."""
    f = terrain.exact if terrain else np.positive
    return over_both_tails(lambda u: sign * f(ppf(u)), lambda u: sign * f(isf(u)), floor=1e-100)


class Continuous(ByIntervals):
    has_atoms = False

    def __init__(self, law: Law) -> None:
        self._law, self._tails = law, Tails(law)
        self.accuracy = stated(law.name)
        self.support = RealSet.closed([(law.low, law.high)])
        self.marks = survey(self._tails)

    def upper(self, lows: Array, highs: Array) -> Array:
        present = lows < highs
        ends = np.clip([lows[present], highs[present]], *np.clip(self.support.hull, -FAR, FAR))
        masses = np.zeros(lows.shape)
        masses[present] = self._tails.between(*ends)
        return np.asarray(np.minimum(masses.sum(axis=1), 1.0))

    def upper_expectation(self, terrain: Terrain | None, sign: float) -> float:
        return quantile_expectation(self._law.ppf, self._law.isf, terrain, sign)

    def transformed(self, order: Order) -> LineContour:
        return from_law(self._law, order)


class Discrete(Focal):
    """Each outcome is a focal set. Where they are too many, neighbours share one, which is safe."""

    def __init__(self, law: Law) -> None:
        self._law = law
        lows, highs, masses = _outcomes(law)
        error = float(masses[lows < highs].max(initial=0.0))
        accuracy = replace(stated(law.name), error=error)
        super().__init__(lows, highs, masses, accuracy, integer=bool((lows % 1 == 0).all()))
        if law.atoms is None and self.integer:
            self.support = RealSet.closed([(law.low, law.high)], integer=True)

    def upper_expectation(self, terrain: Terrain | None, sign: float) -> float:
        terms = self.masses * extreme(terrain, sign, self.lows, self.highs)
        # A sum that is still growing this far out diverges.
        remote = terms[np.abs(self.highs) > 1e30].sum()
        if self._law.atoms is None and abs(remote) > 1e-3 * np.abs(terms).sum():
            return float(np.sign(remote) * np.inf)
        return super().upper_expectation(terrain, sign)

    def transformed(self, order: Order) -> LineContour:
        return from_law(self._law, order)


def _outcomes(law: Law) -> tuple[Array, Array, Array]:
    if law.atoms is not None:
        points = law.atoms.astype(float)
        return points, points, np.exp(law.log_density(points))
    tails = Tails(law)
    first, last = tails.lower.rungs[-1], tails.upper.rungs[-1]
    if last - first < MAX_OUTCOMES:
        points = np.arange(first, last + 1)
        return points, points, np.exp(law.log_density(points))
    bulk = survey(tails)
    parts = [subdivided(bulk, 1 + MAX_OUTCOMES // 4 // bulk.size), tails.lower.rungs]
    parts += [tails.upper.rungs, tails.median + np.arange(-2048, 2048), np.array([first - 1])]
    edges = np.unique(np.floor(np.clip(np.concatenate(parts), first - 1, last)))
    return edges[:-1] + 1, edges[1:], tails.between(edges[:-1], edges[1:])
