"""The gamma model."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from possibly.inference.chart import LOG, Chart, Quantity
from possibly.inference.experiment import Experiment, Model
from possibly.models import checks
from possibly.models.gamma_statistics import (
    LARGE,
    LEAST_VALUES,
    digamma_gap,
    even_scores,
    gaps,
    log_means,
)
from possibly.numerics.arrays import Array


@dataclass(frozen=True)
class Gamma(Model):
    """Independent draws from a gamma law, with quantities shape, scale and mean = shape·scale.

    >>> import possibly as ps
    >>> fit = ps.infer(ps.models.Gamma(), [2.1, 3.4, 1.2, 5.6, 2.8, 4.1], rng=1)
    >>> round(fit.estimates["mean"], 2)
    3.2
    """

    def bind(self, data: Any) -> Experiment:
        return _GammaSample(checks.varying(checks.positive(checks.sample(data, least=2))))


def shape_term(shape: Array) -> Array:
    """Return k·log k − k − log Γ(k), the part of the log density that only the shape k decides."""
    series = np.log(shape / (2 * np.pi)) / 2 - 1 / (12 * shape)
    return np.where(shape > LARGE, series, shape * (np.log(shape) - 1) - special.gammaln(shape))


def misfit(log_ratio: Array) -> Array:
    """Return half the unit deviance, from log(y/mean)."""
    return np.asarray(np.expm1(log_ratio) - log_ratio)


def best_shape(gap: Array) -> Array:
    """Solve log k − ψ(k) = gap, by correcting an approximate inverse with its own error."""

    def inverse(s: Array) -> Array:
        return np.asarray((3 - s + np.sqrt((s - 3) ** 2 + 24 * s)) / (12 * s))

    shape = first = inverse(np.minimum(gap, 1e6))
    for _ in range(4):
        shape = shape * first / inverse(digamma_gap(shape))
    return np.asarray(shape * np.minimum(1, 1e6 / gap))


def log_gammas(shape: float, size: tuple[int, int], rng: np.random.Generator) -> Array:
    """Return logarithms of gamma draws of mean 1, which a small shape cannot underflow."""
    if shape > 0.3:
        return np.log(rng.standard_gamma(shape, size) / shape)
    return np.log(rng.standard_gamma(shape + 1, size) / shape) - rng.exponential(size=size) / shape


def _summarise(logs: Array) -> Array:
    """Return each row's log mean, and its gap: that less the mean of the logarithms."""
    centre = logs.mean(axis=1)
    offsets = logs - centre[:, None]
    if offsets.max() > 700:
        gap = special.logsumexp(offsets, axis=1) - np.log(logs.shape[1])
    else:
        gap = np.log1p(misfit(offsets).mean(axis=1))
    return np.column_stack([centre + gap, gap])


class _GammaSample(Experiment):
    """z is (log shape, log mean). Scaling the data changes nothing, so only the shape drifts."""

    concave = True
    thoroughness = 2
    assumptions = ("independent draws from one gamma law",)

    def __init__(self, values: Array) -> None:
        self.chart = Chart({"shape": LOG, "scale": LOG}, np.array([[1.0, 0.0], [-1.0, 1.0]]))
        self.raw, self.n, self.cost = values, values.size, min(values.size, LEAST_VALUES)
        self.observed = _summarise(np.log(values)[None])[0]

    def log_likelihood(self, z: Array, data: Array) -> Array:
        shape = np.exp(z[:, 0])
        return self.n * (shape_term(shape) - shape * (data[:, 1] + misfit(data[:, 0] - z[:, 1])))

    def simulate(self, z: Array, size: int, rng: np.random.Generator) -> Array:
        shape = np.exp(z[0])
        if self.n < LEAST_VALUES:
            return _summarise(z[1] + log_gammas(shape, (size, self.n), rng))
        first, second = even_scores(size, rng)
        return np.column_stack(
            [z[1] + log_means(self.n * shape, first), gaps(shape, self.n, second)]
        )

    def guesses(self) -> Array:
        return self.maximum(self.observed[None])

    def derived(self) -> list[Quantity]:
        return [Quantity.linear("mean", [0, 1], LOG)]

    def maximum(self, data: Array) -> Array:
        return np.column_stack([np.log(best_shape(data[:, 1])), data[:, 0]])

    def maximum_given(self, quantity: Quantity, levels: Array, data: Array) -> Array | None:
        if quantity.is_along(1, 0):
            return np.column_stack([levels, np.broadcast_to(data[:, 0], levels.shape)])
        if quantity.is_along(0, 1):
            shape = best_shape(data[:, 1] + misfit(data[:, 0] - levels))
            return np.column_stack([np.log(shape), levels])
        return None

    def drift(self, quantity: Quantity | None) -> Array:
        curved = quantity is not None and quantity.weights is None
        return self.forms(0, 1) if curved else self.forms(0)
