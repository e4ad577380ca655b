"""Logistic and Poisson regression with their canonical links."""

from abc import abstractmethod
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import special

from possibly.inference.chart import LOG, LOGIT, Link, Quantity
from possibly.inference.experiment import Experiment, Outcomes
from possibly.inference.solver import TIGHT
from possibly.measure.piecewise import Piecewise
from possibly.models.conditioning import Conditioner
from possibly.models.design import Basis
from possibly.numerics.arrays import Array
from possibly.numerics.differences import Box, Slopes
from possibly.numerics.newton import ascend

_MOST_PAIRS = 2**21
# Information at a predictor this near is within a factor of 2, which Newton's method can live with.
_NEAR = 0.6


class Information:
    """Computes Qᵀ·diag(weights)·Q for many rows of weights."""

    def __init__(self, columns: Array) -> None:
        self._columns, size = columns, columns.shape[1]
        self.large = columns.size * (size + 1) // 2 > _MOST_PAIRS
        first, second = np.triu_indices(size)
        self._pairs = np.empty(0) if self.large else columns[:, first] * columns[:, second]
        self._places = np.empty((size, size), dtype=int)
        self._places[first, second] = self._places[second, first] = np.arange(first.size)

    def __call__(self, weights: Array) -> Array:
        if self.large:
            return np.array([(self._columns.T * row) @ self._columns for row in weights])
        return np.asarray((weights @ self._pairs).take(self._places, axis=1))


class _Canonical(Experiment):
    """log likelihood = data·z − Σ trials·b(Qz + offset), with data Qᵀy. Equal rows are pooled."""

    concave = discrete = natural = True
    link: Link

    def __init__(self, basis: Basis, y: Array, trials: Array) -> None:
        design = basis.design
        self.basis, self.chart, self.raw = basis, basis.chart(), y
        whole = np.column_stack([design.matrix, design.offset])
        records = np.ascontiguousarray(whole).view(f"V{whole[0].nbytes}").ravel()
        _, first, kind = np.unique(records, return_index=True, return_inverse=True)
        # In the data's own order, so that a seed gives the same draws in any units.
        self.rows, group = np.unique(first[kind], return_inverse=True)
        self.columns, self.offset = basis.columns[self.rows], design.offset[self.rows]
        self.trials, self.cost = np.bincount(group, trials).astype(float), self.rows.size
        self.observed = np.bincount(group, y) @ self.columns
        self._weighted = self.columns * self.trials[:, None]
        self._information = Information(self.columns * np.sqrt(self.trials)[:, None])

    @abstractmethod
    def _cumulant(self, eta: Array) -> tuple[Array, Array, Array]:
        """Return b(η) and its first two derivatives, the mean and the variance."""

    def _predictor(self, z: Array) -> Array:
        eta: Array = z @ self.columns.T
        eta += self.offset
        return eta

    def log_likelihood(self, z: Array, data: Array) -> Array:
        cumulant = self._cumulant(self._predictor(z))[0]
        return np.asarray((data * z).sum(axis=1) - cumulant @ self.trials)

    def _terms(self, z: Array, data: Array) -> tuple[Array, Array, Array, Array]:
        """Return the log likelihood, its gradient, the predictor and the variances."""
        # Simulated data sets all start from one point, which then gives one row of the last two.
        eta = self._predictor(z[:1] if (z[-1] == z[0]).all() and (z == z[0]).all() else z)
        cumulant, mean, variance = self._cumulant(eta)
        value = (data * z).sum(axis=1) - cumulant @ self.trials
        return value, np.broadcast_to(data - mean @ self._weighted, z.shape), eta, variance

    def rise(self, z: Array, data: Array) -> tuple[Array, Array]:
        return self._terms(z, data)[:2]

    def slopes(self, z: Array, data: Array) -> Slopes:
        return self._slopes(z, data, shared=self._information.large)

    def _slopes(self, z: Array, data: Array, *, shared: bool = False) -> Slopes:
        value, gradient, eta, variance = self._terms(z, data)
        if shared:
            own_eta, own = self._own_fit
            far = np.abs(eta - own_eta).max(axis=1) > _NEAR
            curvature = np.tile(own, (len(eta), 1, 1))
            if far.any():
                curvature[far] = self._information(variance[far])
        else:
            curvature = self._information(variance)
        return Slopes(value, gradient, np.broadcast_to(curvature, (*z.shape, z.shape[1])))

    def _start(self) -> Array:
        """Return the point whose predictor is nearest to a constant at the observed mean."""
        gram = self.columns.T @ self._weighted
        ones, offset = np.linalg.solve(
            gram, self._weighted.T @ np.c_[np.ones(self.cost), self.offset]
        ).T
        mean = (max(self.observed @ ones, 0) + 0.3) / (self.trials.sum() + 0.6)
        return np.asarray(np.nan_to_num(self.link.to_level(np.array([mean]))) * ones - offset)[None]

    @cached_property
    def _own_fit(self) -> tuple[Array, Array]:
        """The observed fit's predictor and its information, which nearby fits can borrow."""
        start, data = self._start(), self.observed[None]
        box = Box(self.chart.low, self.chart.high, np.ones(start.size))
        z = ascend(lambda z, _: self._slopes(z, data), start, box, tolerance=TIGHT).points
        return self._predictor(z), self._slopes(z, data).curvature

    def guesses(self) -> Array:
        with np.errstate(all="ignore"):
            return self._start()

    def given(self, observed: Array) -> Self:
        twin = super().given(observed)
        vars(twin).pop("_own_fit", None)
        return twin

    def mean_response(self, covariates: Any) -> Quantity:
        return self.basis.mean_response(self.link, self.observed.size, covariates)


class Logistic(_Canonical):
    link = LOGIT
    assumptions = ("independent binomial counts, with log odds linear in the covariates",)

    def __init__(self, basis: Basis, y: Array, trials: Array) -> None:
        super().__init__(basis, y, trials)
        self._conditioner = Conditioner(
            basis.design.matrix[self.rows], self.columns, self.trials, self.offset
        )

    def _cumulant(self, eta: Array) -> tuple[Array, Array, Array]:
        odds = np.minimum(eta, 700)
        total = np.exp(odds, out=odds) + 1
        odds /= total
        variance = odds / total
        return np.maximum(np.log(total, out=total), eta, out=total), odds, variance

    def simulate(self, z: Array, size: int, rng: np.random.Generator) -> Array:
        chances, single = special.expit(self._predictor(z)), self.trials == 1
        data = (rng.random((size, single.sum())) < chances[single]) @ self.columns[single]
        several = rng.binomial(
            self.trials[~single].astype(int), chances[~single], (size, (~single).sum())
        )
        return np.asarray(data + several @ self.columns[~single])

    def outcomes(self) -> Outcomes | None:
        return self._conditioner.outcomes

    def exact(self, quantity: Quantity) -> Piecewise | None:
        for index, weights in enumerate(self.chart.matrix):
            if quantity.is_along(*weights):
                return self._conditioner.contour(self, index)
        return None


class LogLinear(_Canonical):
    link = LOG
    assumptions = ("independent Poisson counts, with log means linear in the covariates",)

    def _cumulant(self, eta: Array) -> tuple[Array, Array, Array]:
        mean = np.exp(eta)
        return mean, mean, mean

    def simulate(self, z: Array, size: int, rng: np.random.Generator) -> Array:
        means = np.minimum(self.trials * np.exp(self._predictor(z)), 1e15)
        return np.asarray(rng.poisson(means, (size, self.cost)) @ self.columns)
