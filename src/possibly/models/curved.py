"""Regressions that no sufficient statistic shortens: the gamma family, and the other links."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from possibly.inference.chart import LOG, LOGIT, PLAIN, Link, Quantity
from possibly.inference.experiment import Experiment
from possibly.models.canonical import Information
from possibly.models.design import Basis
from possibly.models.gamma import log_gammas, misfit, shape_term
from possibly.numerics.arrays import Array, ArrayFunction
from possibly.numerics.differences import Slopes

_STEP = 1e-4

LINKS = {
    "identity": PLAIN,
    "log": LOG,
    "logit": LOGIT,
    "probit": Link(special.ndtri, special.ndtr, 0.0, 1.0),
    "cloglog": Link(lambda p: np.log(-np.log1p(-p)), lambda z: -np.expm1(-np.exp(z)), 0.0, 1.0),
    "inverse": Link(np.reciprocal, lambda z: 1 / np.maximum(z, 0), 0.0),
    "sqrt": Link(np.sqrt, lambda z: np.maximum(z, 0) ** 2, 0.0),
}


class _Family(NamedTuple):
    """A row's log likelihood is normaliser(s) − weight(s)·loss(y, mean, trials).

    s is the logarithm of the family's own parameter, called `dispersion`, if it has one.
    """

    loss: Callable[[Array, Array, Array], Array]
    draw: Callable[[Array, Array, float, tuple[int, int], np.random.Generator], Any]
    dispersion: str | None = None
    normaliser: ArrayFunction = np.zeros_like
    power: float = 0.0


FAMILIES = {
    "gaussian": _Family(
        lambda y, mean, _: (y - mean) ** 2 / 2,
        lambda mean, _, s, size, rng: rng.normal(mean, np.exp(s), size),
        "sd",
        np.negative,
        -2.0,
    ),
    "binomial": _Family(
        lambda y, mean, trials: -special.xlogy(y, mean) - special.xlog1py(trials - y, -mean),
        lambda mean, trials, _, size, rng: rng.binomial(trials.astype(int), mean, size),
    ),
    "poisson": _Family(
        lambda y, mean, _: mean - special.xlogy(y, mean),
        lambda mean, _, __, size, rng: rng.poisson(np.minimum(mean, 1e15), size),
    ),
    "gamma": _Family(
        lambda y, mean, _: misfit(np.log(y / mean)),
        lambda mean, _, s, size, rng: (
            mean * np.exp(np.maximum(log_gammas(np.exp(s), size, rng), -600))
        ),
        "shape",
        lambda s: shape_term(np.exp(s)),
        1.0,
    ),
}


class Curved(Experiment):
    """z is the coordinates of the predictor, then s if any. A data set is the responses."""

    def __init__(self, basis: Basis, y: Array, trials: Array, family: str, link: str) -> None:
        self.basis, self.observed, self.trials, self.cost = basis, y, trials, y.size
        self.family, self.link = FAMILIES[family], LINKS[link]
        own = self.family.dispersion
        self.chart = basis.chart(**{own: LOG} if own else {})
        self.assumptions = (f"independent {family} responses, with the {link} link",)
        self.discrete = not own
        self._multiplicative = (family, link) == ("gamma", "log")
        self._range = {"gaussian": (-np.inf, np.inf), "binomial": (0, 1)}.get(family, (0, np.inf))
        # Where the link can give a mean that the family cannot have, the likelihood ends at a wall.
        self._walled = self.link.low < self._range[0] or self.link.high > self._range[1]
        self.concave = family != "gaussian" and not self._walled
        self._size, self._information = basis.columns.shape[1], Information(basis.columns)
        levels = self.link.to_level(self._smoothed(y))
        self._step = _STEP * (
            1.0 if link not in ("identity", "inverse", "sqrt") else np.abs(levels).min() or 1
        )

    def _smoothed(self, y: Array) -> Array:
        """Return means near the responses, but inside the link's range."""
        if self.family.dispersion:
            return y if self.link.plain else np.maximum(y, np.abs(y).mean() / 100)
        return (y + 0.5) / (self.trials + 1) if self._range[1] == 1 else y + 0.5

    def _predictor(self, z: Array) -> Array:
        return np.asarray(z[..., : self._size] @ self.basis.columns.T + self.basis.design.offset)

    def _losses(self, eta: Array, data: Array) -> Array:
        mean = self.link.to_value(eta)
        losses = self.family.loss(data, mean, self.trials)
        if self._walled:
            return np.where((mean < self._range[0]) | (mean > self._range[1]), np.inf, losses)
        return losses

    def _own(self, z: Array) -> Array:
        return z[..., -1] * bool(self.family.dispersion)

    def log_likelihood(self, z: Array, data: Array) -> Array:
        s, loss = self._own(z), self._losses(self._predictor(z), data).sum(axis=1)
        return np.asarray(
            self.cost * self.family.normaliser(s) - np.exp(self.family.power * s) * loss
        )

    def _loss_slopes(self, eta: Array, data: Array) -> tuple[Array, Array, Array]:
        """Return each row's loss with its two derivatives in the predictor."""
        if self._multiplicative:
            ratio = data * np.exp(-eta)
            return misfit(np.log(ratio)), 1 - ratio, ratio
        return _three_point(lambda x: self._losses(x, data), eta, self._step)

    def slopes(self, z: Array, data: Array) -> Slopes:
        losses, pulls, bends = self._loss_slopes(self._predictor(z), data)
        s, power, size = self._own(z), self.family.power, self._size
        weight = np.exp(power * s)[:, None]
        gradient, curvature = np.empty(z.shape), np.empty((*z.shape, z.shape[1]))
        gradient[:, :size] = -weight * (pulls @ self.basis.columns)
        curvature[:, :size, :size] = weight[:, :, None] * self._information(bends)
        loss = weight[:, 0] * losses.sum(axis=1)
        own, rise, bend = self.cost * np.array(_three_point(self.family.normaliser, s, 1e-3))
        if self.family.dispersion:
            gradient[:, -1], curvature[:, -1, -1] = rise - power * loss, power**2 * loss - bend
            curvature[:, -1, :-1] = curvature[:, :-1, -1] = -power * gradient[:, :-1]
        return Slopes(own - loss, gradient, curvature)

    def simulate(self, z: Array, size: int, rng: np.random.Generator) -> Array:
        mean = np.clip(self.link.to_value(self._predictor(z)), *self._range)
        draws = self.family.draw(mean, self.trials, float(self._own(z)), (size, self.cost), rng)
        return np.asarray(draws, dtype=float)

    def guesses(self) -> Array:
        means = self._smoothed(self.observed)
        levels = self.link.to_level(np.array([means, np.full_like(means, means.mean())]))
        z = (levels - self.basis.design.offset) @ self.basis.columns / self.cost
        if not self.family.dispersion:
            return np.asarray(z)
        with np.errstate(all="ignore"):
            loss = self._losses(self._predictor(z), self.observed[None]).mean(axis=1)
            return np.column_stack([z, -np.log(2 * loss) / self.family.power])

    def drift(self, quantity: Quantity | None) -> Array:
        # With a log link, the coefficients only shift the logarithms of gamma responses.
        shifts = self._multiplicative and (quantity is None or quantity.weights is not None)
        return self.forms(-1) if shifts else super().drift(quantity)

    def mean_response(self, covariates: Any) -> Quantity:
        return self.basis.mean_response(self.link, len(self.chart.names), covariates)


def _three_point(function: ArrayFunction, x: Array, step: float) -> tuple[Array, Array, Array]:
    down, here, up = function(x - step), function(x), function(x + step)
    return here, (up - down) / (2 * step), (up + down - 2 * here) / step**2
