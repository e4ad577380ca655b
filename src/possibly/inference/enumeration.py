"""Tail probabilities of the likelihood ratio, summed over a list of outcomes."""

import numpy as np

from possibly.inference.experiment import Outcomes
from possibly.inference.fitting import Fit
from possibly.inference.refits import refit
from possibly.inference.solver import TIGHT
from possibly.numerics.arrays import Array, Mask

_TIE = 1e-7


class Enumeration:
    """Outcomes, each with its own fit from `starts`.

    Attributes:
        draws: How many draws the list is worth if it was simulated, and otherwise 0.
        floor: The least tail that it can show.
    """

    def __init__(self, fit: Fit, outcomes: Outcomes, starts: Array, draws: int = 0) -> None:
        self.fit, (self.data, self._log_base), self.draws = fit, outcomes, draws
        self.floor = 1 / (1 + draws) if draws else 0.0
        self._changes = np.ascontiguousarray((self.data - fit.observed).T)
        self.fits = refit(fit, starts, self.data, TIGHT)

    def _tilts(self, z: Array) -> Array:
        """Return each outcome's log likelihood less the observed one's, a row for each point."""
        if self.fit.experiment.natural:
            return np.asarray(z @ self._changes)
        logs = self.fit.solver.log_likelihoods(z, np.vstack([self.fit.observed, self.data]))
        return logs[:, 1:] - np.maximum(logs[:, :1], -1e6)

    def _share(self, tilts: Array, counted: Mask) -> Array:
        """Return the probability of the outcomes that count. The tilts are overwritten."""
        tilts += self._log_base
        tilts -= tilts.max(axis=1, keepdims=True)
        weights = np.exp(np.maximum(tilts, -600, out=tilts), out=tilts)
        total = weights.sum(axis=1)
        weights *= counted
        return np.asarray(weights.sum(axis=1) / total)

    def _blocks(self, z: Array) -> list[Array]:
        return np.array_split(z, min(len(z), 1 + len(z) * len(self.data) // 2**15))

    def joint(self, z: Array) -> Array:
        """Return the joint contour at each point."""
        excess = self.fits.values - self.fit.top + _TIE
        tilts = (self._tilts(block) for block in self._blocks(z))
        return np.concatenate([self._share(tilt, tilt <= excess) for tilt in tilts])

    def probability(self, z: Array, counted: Mask) -> Array:
        """Return the probability of a set of outcomes at each point."""
        return np.concatenate([self._share(self._tilts(some), counted) for some in self._blocks(z)])
