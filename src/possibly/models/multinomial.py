"""Counts in several categories."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
from scipy import special

from possibly.inference.chart import EDGE, LOGIT, Chart, Quantity
from possibly.inference.experiment import MAX_OUTCOMES, Experiment, Model, Outcomes
from possibly.measure.piecewise import Piecewise
from possibly.models import checks
from possibly.models.counts import SHARE, binomial_contour
from possibly.numerics.arrays import Array


@dataclass(frozen=True)
class Multinomial(Model):
    """Counts in k categories: a sequence, whose chances are p0, p1, …, or a mapping from names.

    A pandas Series with a text index, as `value_counts` gives, counts as a mapping.

    The parameters are the first k − 1 chances, and the last is a derived quantity.

    >>> import possibly as ps
    >>> fit = ps.infer(ps.models.Multinomial(), {"yes": 6, "no": 3, "unsure": 1})
    >>> [round(end, 4) for end in fit.profile("no").interval()]
    [0.0873, 0.6194]
    """

    def bind(self, data: Any) -> Experiment:
        if hasattr(data, "to_dict") and np.ndim(data) == 1 and data.index.dtype.kind == "O":
            data = data.to_dict()
        named = isinstance(data, Mapping)
        values = checks.counts(checks.sample(list(data.values()) if named else data, least=2))
        if not values.any():
            raise ValueError("Every count is 0, so there is nothing to infer from.")
        names = [str(key) for key in data] if named else [f"p{i}" for i in range(values.size)]
        return _Categories(values, names)


def log_counts(counts: Array) -> Array:
    """Return logarithms, with a finite stand-in at 0 whose exponential is still 0."""
    return np.log(counts, where=counts > 0, out=np.full(counts.shape, -EDGE - 60))


def _log_shares(z: Array) -> Array:
    logs = np.column_stack([z, np.zeros(len(z))])
    logs -= logs.max(axis=1, keepdims=True)
    return np.asarray(logs - np.log(np.exp(logs).sum(axis=1, keepdims=True)))


def _share(index: int, z: Array) -> Array:
    return np.exp(_log_shares(z)[:, index])


class _Simplex(Chart):
    """z is the log odds of each category against the last."""

    def __init__(self, names: list[str]) -> None:
        super().__init__(dict.fromkeys(names[:-1], LOGIT))
        self.shares = [
            Quantity(name, partial(_share, i), SHARE, unimodal=True) for i, name in enumerate(names)
        ]

    def parameters(self, z: Array) -> Array:
        return np.exp(_log_shares(z)[:, :-1])

    def coordinates(self, theta: Array) -> Array:
        last = 1 - theta.sum(axis=1, keepdims=True)
        possible = (theta >= 0).all(axis=1, keepdims=True) & (last > -1e-15)
        return np.where(possible, log_counts(theta) - log_counts(last), np.nan)

    def quantities(self) -> list[Quantity]:
        return self.shares[:-1]


class _Categories(Experiment):
    """A data set is the counts of all categories but the last."""

    concave = discrete = natural = True
    assumptions = ("independent trials with the same chances",)

    def __init__(self, values: Array, names: list[str]) -> None:
        self.chart = self.simplex = _Simplex(names)
        self.observed, self.raw, self.n, self.cost = values[:-1], values, values.sum(), values.size

    def _whole(self, data: Array) -> Array:
        return np.column_stack([data, self.n - data.sum(axis=1)])

    def log_likelihood(self, z: Array, data: Array) -> Array:
        return np.asarray((self._whole(data) * _log_shares(z)).sum(axis=1))

    def simulate(self, z: Array, size: int, rng: np.random.Generator) -> Array:
        shares = np.exp(_log_shares(z[None])[0])
        return rng.multinomial(int(self.n), shares / shares.sum(), size)[:, :-1].astype(float)

    def guesses(self) -> Array:
        smoothed = self._whole(self.observed[None]) + 0.4 / self.cost
        return np.log(smoothed[:, :-1] / smoothed[:, -1:])

    def derived(self) -> list[Quantity]:
        return self.simplex.shares[-1:]

    def maximum(self, data: Array) -> Array:
        logs = log_counts(self._whole(data))
        return logs[:, :-1] - logs[:, -1:]

    def outcomes(self) -> Outcomes | None:
        places, bars = int(self.n) + self.cost - 1, self.cost - 1
        if math.comb(places, bars) > MAX_OUTCOMES:
            return None
        # Stars and bars: the counts are the gaps between the bars.
        data = np.diff(list(combinations(range(places), bars)), axis=1, prepend=-1) - 1.0
        return Outcomes(data, -special.gammaln(self._whole(data) + 1).sum(axis=1))

    def exact(self, quantity: Quantity) -> Piecewise | None:
        for share, count in zip(
            self.simplex.shares, self._whole(self.observed[None])[0], strict=True
        ):
            if quantity.shares_level(share):
                return binomial_contour(self, count, self.n)
        return None
