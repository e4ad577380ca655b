"""Tail probabilities of the likelihood ratio, summed over a listed sample space."""

import numpy as np

from possibly.inference.experiment import Outcomes
from possibly.inference.fitting import Fit
from possibly.inference.simulation import refit
from possibly.inference.solver import TIGHT
from possibly.numerics.arrays import Array, Mask

_TIE = 1e-8


class Enumeration:
    """Every outcome with its own fit. The log likelihood must be data · z plus a function of z."""

    def __init__(self, fit: Fit, outcomes: Outcomes) -> None:
        self.fit, (self.data, self._log_base) = fit, outcomes
        self._changes = np.ascontiguousarray((self.data - fit.observed).T)
        self.fits = refit(fit, np.zeros_like(fit.best), self.data, TIGHT)

    def _tilts(self, z: Array) -> Array:
        """Return each outcome's log likelihood less the observed one's, a row for each point."""
        return np.asarray(z @ self._changes)

    def _weights(self, tilts: Array) -> Array:
        """Return the probabilities, each row up to a factor, in the place of the tilts."""
        tilts += self._log_base
        tilts -= tilts.max(axis=1, keepdims=True)
        return np.asarray(np.exp(np.maximum(tilts, -600, out=tilts), out=tilts))

    def _share(self, tilts: Array, counted: Mask) -> Array:
        weights = self._weights(tilts)
        total = weights.sum(axis=1)
        weights *= counted
        return np.asarray(weights.sum(axis=1) / total)

    def masses(self, z: Array) -> Array:
        """Return each outcome's probability, a row for each point."""
        weights = self._weights(self._tilts(z))
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    def _blocks(self, z: Array) -> list[Array]:
        return np.array_split(z, 1 + len(z) * len(self.data) // 2**15)

    def joint(self, z: Array) -> Array:
        """Return the joint contour at each point."""
        excess = self.fits.values - self.fit.top + _TIE
        tilts = (self._tilts(block) for block in self._blocks(z))
        return np.concatenate([self._share(tilt, tilt <= excess) for tilt in tilts])

    def probability(self, z: Array, counted: Mask) -> Array:
        """Return the probability of a set of outcomes at each point."""
        return np.concatenate([self._share(self._tilts(some), counted) for some in self._blocks(z)])
