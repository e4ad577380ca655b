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
        self.fits = refit(fit, np.zeros_like(fit.best), self.data, TIGHT)

    def _tilts(self, z: Array) -> Array:
        """Return each outcome's log likelihood less the observed one's, a row for each point."""
        return np.asarray(z @ (self.data - self.fit.observed).T)

    def _masses(self, tilts: Array) -> Array:
        logs = tilts + self._log_base
        masses = np.exp(np.maximum(logs - logs.max(axis=1, keepdims=True), -700))
        return np.asarray(masses / masses.sum(axis=1, keepdims=True))

    def masses(self, z: Array) -> Array:
        """Return each outcome's probability, a row for each point."""
        return self._masses(self._tilts(z))

    def _blocks(self, z: Array) -> list[Array]:
        return np.array_split(z, 1 + len(z) * len(self.data) // 2**16)

    def joint(self, z: Array) -> Array:
        """Return the joint contour at each point."""
        excess = self.fits.values - self.fit.top + _TIE
        tilts = (self._tilts(block) for block in self._blocks(z))
        return np.concatenate([np.vecdot(self._masses(tilt), tilt <= excess) for tilt in tilts])

    def probability(self, z: Array, counted: Mask) -> Array:
        """Return the probability of a set of outcomes at each point."""
        return np.concatenate([self.masses(block) @ counted for block in self._blocks(z)])
