"""Exponential, lognormal and Weibull lifetimes, which may be censored on the right."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from possibly.inference.chart import EDGE, LOG, PLAIN, Chart, Quantity
from possibly.inference.experiment import Experiment, Model
from possibly.inference.laws import NormalScale
from possibly.measure.piecewise import Piecewise
from possibly.models import checks
from possibly.models.censoring import Lifetimes, lifetimes
from possibly.models.normal import Linear, log_scale
from possibly.numerics.arrays import Array
from possibly.numerics.differences import Slopes

_LOGNORMAL_MEAN = Quantity(
    "mean", lambda z: z[:, 0] + np.exp(2 * z[:, 1]) / 2, LOG, unimodal=True, shift=0
)
_LOGNORMAL_QUANTITIES = [Quantity.linear("median", [1, 0], LOG), _LOGNORMAL_MEAN]


@dataclass(frozen=True)
class Exponential(Model):
    """Lifetimes with a constant hazard, rate, and mean = 1/rate; an array or `CensoredData`.

    >>> import possibly as ps
    >>> [round(end, 2) for end in ps.infer(ps.models.Exponential(), [1, 2, 3]).interval()]
    [0.12, 1.32]
    """

    def bind(self, data: Any) -> Experiment:
        return _Exponential(*_positive(data))


@dataclass(frozen=True)
class LogNormal(Model):
    """Lifetimes whose logs are N(mu, sigma²), with median and mean; an array or `CensoredData`.

    >>> import possibly as ps
    >>> round(ps.infer(ps.models.LogNormal(), [1, 2, 4]).estimates["median"], 6)
    2.0
    """

    def bind(self, data: Any) -> Experiment:
        times, events = _with_spread(*_positive(data))
        chart = Chart({"mu": PLAIN, "sigma": LOG})
        if not events.all():
            return _CensoredLogNormal(times, events, chart)
        return _LogNormal.of_sample(np.log(times), chart, times)


@dataclass(frozen=True)
class Weibull(Model):
    """Lifetimes that survive t with chance exp(−(t/scale)^shape); an array or `CensoredData`.

    The derived quantities are median and mean.

    >>> import possibly as ps
    >>> from scipy.stats import CensoredData
    >>> data = CensoredData(uncensored=[3.1, 4.5, 6.0, 7.7], right=[5.0, 9.0])
    >>> round(ps.infer(ps.models.Weibull(), data, rng=1).estimates["scale"], 1)
    7.5
    """

    def bind(self, data: Any) -> Experiment:
        return _Weibull(*_with_spread(*_positive(data)))


def _positive(data: Any) -> tuple[Array, Array]:
    times, events = lifetimes(data)
    return checks.positive(times), events


def _with_spread(times: Array, events: Array) -> tuple[Array, Array]:
    if events.all():
        checks.varying(times)
    elif not events.any():
        raise ValueError(
            "Every time is censored, so the data say nothing about the spread of the lifetimes. "
            "Use Exponential, which needs no event."
        )
    elif times[events > 0].min() == times.max():
        raise ValueError(
            "Every event falls at the last time, so the likelihood is unbounded as the spread "
            "shrinks to 0. Use Exponential, or wait for more events."
        )
    return times, events


class _Exponential(Lifetimes):
    """z is the log rate."""

    few_events = np.inf

    def __init__(self, times: Array, events: Array) -> None:
        super().__init__(times, events, "exponential")
        self.chart = Chart({"rate": LOG})

    def spread(self) -> float:
        return 1.0

    def _totals(self, data: Array) -> tuple[Array, Array]:
        return data[:, self.n :].sum(axis=1), np.exp(data[:, : self.n]).sum(axis=1)

    def log_likelihood(self, z: Array, data: Array) -> Array:
        events, exposure = self._totals(data)
        return np.asarray(events * z[:, 0] - exposure * np.exp(z[:, 0]))

    def simulate(self, z: Array, size: int, rng: np.random.Generator) -> Array:
        return self.censor(np.log(rng.exponential(size=(size, self.n))) - z[0], rng)

    def guesses(self) -> Array:
        events, exposure = self._totals(self.observed[None])
        return np.log(np.maximum(events, 0.4) / exposure)[:, None]

    def derived(self) -> list[Quantity]:
        return [Quantity.linear("mean", [-1], LOG)]

    def maximum(self, data: Array) -> Array:
        events, exposure = self._totals(data)
        return np.maximum(np.log(events / exposure), -EDGE)[:, None]

    def exact(self, quantity: Quantity) -> Piecewise | None:
        if self.estimated_design or quantity.weights is None:
            return None
        (weight,), (estimate,) = quantity.weights, self.guesses()[0]
        return log_scale(self, weight * estimate, NormalScale(2 * self.n, 2 * self.n), -1 / weight)


class _LogNormal(Linear):
    assumptions = ("independent lognormal lifetimes",)

    def derived(self) -> list[Quantity]:
        return _LOGNORMAL_QUANTITIES

    def maximum_given(self, quantity: Quantity, levels: Array, data: Array) -> Array | None:
        if not quantity.shares_level(_LOGNORMAL_MEAN):
            return super().maximum_given(quantity, levels, data)
        squares = np.exp(2 * data[:, 1]) + (data[:, 0] - levels) ** 2
        variance = 2 * squares / (np.sqrt(1 + squares) + 1)
        return np.column_stack([levels - variance / 2, np.log(variance) / 2])

    def drift(self, quantity: Quantity | None) -> Array:
        known = quantity is not None and quantity.shares_level(_LOGNORMAL_MEAN)
        return self.forms(1) if known else super().drift(quantity)


class _CensoredLogNormal(Lifetimes):
    """z is (mu, log sigma)."""

    def __init__(self, times: Array, events: Array, chart: Chart) -> None:
        super().__init__(times, events, "lognormal")
        self.chart = chart

    def _terms(self, z: Array, data: Array) -> tuple[Array, Array, Array]:
        """Return the standardised log times, the flags, and each one's log likelihood."""
        w = (data[:, : self.n] - z[:, :1]) * np.exp(-z[:, 1:])
        events = np.broadcast_to(data[:, self.n :], w.shape)
        terms, cut = -(w**2) / 2 - z[:, 1:], events == 0
        terms[cut] = special.log_ndtr(-w[cut])
        return w, events, terms

    def log_likelihood(self, z: Array, data: Array) -> Array:
        return np.asarray(self._terms(z, data)[2].sum(axis=1))

    def slopes(self, z: Array, data: Array) -> Slopes:
        w, events, terms = self._terms(z, data)
        hazard = np.exp(-(w**2) / 2 - np.minimum(terms, 0)) / np.sqrt(2 * np.pi)
        pull, bend = np.where(events, w, hazard), np.where(events, 1, hazard * (hazard - w))
        return _location_scale(terms.sum(axis=1), w, events, pull, bend, np.exp(-z[:, 1]))

    def simulate(self, z: Array, size: int, rng: np.random.Generator) -> Array:
        return self.censor(rng.normal(z[0], np.exp(z[1]), (size, self.n)), rng)

    def guesses(self) -> Array:
        logs = self.observed[: self.n]
        return np.array([[logs.max(), np.log(logs.std() or 1.0)]])

    def derived(self) -> list[Quantity]:
        return _LOGNORMAL_QUANTITIES


def _weibull_log_median(z: Array) -> Array:
    return np.asarray(z[:, 1] + np.log(np.log(2)) * np.exp(-z[:, 0]))


def _weibull_log_mean(z: Array) -> Array:
    return np.asarray(z[:, 1] + special.gammaln(1 + np.exp(-z[:, 0])))


class _Weibull(Lifetimes):
    """z is (log shape, log scale)."""

    def __init__(self, times: Array, events: Array) -> None:
        super().__init__(times, events, "Weibull")
        self.chart = Chart({"shape": LOG, "scale": LOG})
        self._median = Quantity("median", _weibull_log_median, LOG, unimodal=True, shift=1)
        self._mean = Quantity("mean", _weibull_log_mean, LOG, unimodal=True, shift=1)

    def _terms(self, z: Array, data: Array) -> tuple[Array, Array, Array, Array]:
        """Return the standardised log times, the flags, the hazards and the log likelihood."""
        w, events = (data[:, : self.n] - z[:, 1:]) * np.exp(z[:, :1]), data[:, self.n :]
        hazards = np.exp(w)
        return w, events, hazards, (events * (w + z[:, :1]) - hazards).sum(axis=1)

    def log_likelihood(self, z: Array, data: Array) -> Array:
        return self._terms(z, data)[3]

    def slopes(self, z: Array, data: Array) -> Slopes:
        w, events, hazards, value = self._terms(z, data)
        usual = _location_scale(value, w, events, hazards - events, hazards, np.exp(z[:, 0]))
        # The log shape is minus the log spread, and comes first.
        signs = np.array([-1.0, 1.0])
        curvature = usual.curvature[:, ::-1, ::-1] * np.outer(signs, signs)
        return Slopes(value, usual.gradient[:, ::-1] * signs, curvature)

    def simulate(self, z: Array, size: int, rng: np.random.Generator) -> Array:
        noise = np.log(rng.exponential(size=(size, self.n)))
        return self.censor(z[1] + noise * np.exp(-z[0]), rng)

    def guesses(self) -> Array:
        logs = self.observed[: self.n]
        return np.array([[-np.log(logs.std() or 1.0), logs.max()]])

    def derived(self) -> list[Quantity]:
        return [self._median, self._mean]

    def drift(self, quantity: Quantity | None) -> Array:
        if self.estimated_design:
            return super().drift(quantity)
        # Log times form a location–scale family, in which quantiles and the spread have pivots.
        if quantity is None or quantity.shares_level(self._median):
            return self.forms()
        if quantity.weights is not None and not quantity.weights.all():
            return self.forms()
        return self.forms(0) if quantity.shares_level(self._mean) else super().drift(quantity)


def _location_scale(
    value: Array, w: Array, events: Array, pull: Array, bend: Array, inverse_spread: Array
) -> Slopes:
    """Return the slopes in (location, log spread), from minus two derivatives of each term in w."""
    pulled, bent = np.einsum("bn,bn->b", pull, w), bend * w
    gradient = np.column_stack([pull.sum(axis=1) * inverse_spread, pulled - events.sum(axis=1)])
    cross = bent.sum(axis=1) * inverse_spread + gradient[:, 0]
    own = bend.sum(axis=1) * inverse_spread**2, np.einsum("bn,bn->b", bent, w) + pulled
    return Slopes(
        value, gradient, np.stack([own[0], cross, cross, own[1]], axis=1).reshape(-1, 2, 2)
    )
