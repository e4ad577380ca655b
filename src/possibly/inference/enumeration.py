"""Tail probabilities of the likelihood ratio, summed over a list of outcomes."""

from typing import NamedTuple

import numpy as np

from possibly.inference.experiment import Outcomes
from possibly.inference.fitting import Fit
from possibly.inference.functions import probes
from possibly.inference.refits import refit
from possibly.inference.solver import TIGHT
from possibly.numerics.arrays import Array, Indices, Mask

_TIE = 1e-7


class Sums(NamedTuple):
    """At each point: the joint contour, the tail of some outcomes, and the log of all weights."""

    joint: Array
    tails: Array
    log_totals: Array


class Enumeration:
    """Outcomes, each with its own fit from `starts`.

    Attributes:
        draws: How many draws the list is worth if it was simulated, and otherwise 0.
        floor: The least tail that it can show.
        seen: Which outcome has the observed likelihood. It counts, however roughly it is fitted.
    """

    def __init__(self, fit: Fit, outcomes: Outcomes, starts: Array, draws: int = 0) -> None:
        self.fit, (self.data, self._log_base), self.draws = fit, outcomes, draws
        self.floor = 1 / (1 + draws) if draws else 0.0
        self._changes = np.ascontiguousarray((self.data - fit.observed).T)
        self.fits = refit(fit, starts, self.data, TIGHT)
        self.seen = (np.abs(self._tilts(probes(fit)[8:12])) < 1e-9).all(axis=0)

    def _tilts(self, z: Array, rows: Indices | slice = slice(None)) -> Array:
        """Return the outcomes' log likelihoods less the observed one's, a row for each point."""
        if self.fit.experiment.natural:
            return np.asarray(z @ self._changes[:, rows])
        logs = self.fit.solver.log_likelihoods(z, np.vstack([self.fit.observed, self.data[rows]]))
        return logs[:, 1:] - np.maximum(logs[:, :1], -1e6)

    def sums(self, z: Array, counted: Mask | None = None) -> Sums:
        """Return what each point makes of all the outcomes, and of those that are `counted`."""
        excess = np.where(self.seen, np.inf, self.fits.values - self.fit.top + _TIE)
        ones = np.ones(len(self.data))
        sets, parts = np.array([ones, ones if counted is None else counted]).T, []
        for block in np.array_split(z, min(len(z), 1 + len(z) * len(self.data) // 2**15)):
            logs = self._tilts(block)
            extreme = logs <= excess
            logs += self._log_base
            logs -= (top := logs.max(axis=1, keepdims=True))
            weights = np.exp(np.maximum(logs, -600, out=logs), out=logs)
            total, tail = (weights @ sets).T
            weights *= extreme
            parts.append([weights @ ones / total, tail / total, top[:, 0] + np.log(total)])
        return Sums(*np.hstack(parts))

    def probability(self, z: Array, log_totals: Array, outcomes: Mask) -> Array:
        """Return the probability of a few outcomes, at points whose `sums` are known."""
        rows = np.flatnonzero(outcomes)
        logs = self._tilts(z, rows) + self._log_base[rows] - log_totals[:, None]
        return np.asarray(np.exp(logs).sum(axis=1))
