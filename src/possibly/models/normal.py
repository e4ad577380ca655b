"""The normal model, and with it every linear model with normal errors."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from possibly.inference.chart import LOG, PLAIN, Chart, Quantity
from possibly.inference.curves import Curve
from possibly.inference.experiment import Experiment, Model
from possibly.inference.laws import NormalScale
from possibly.measure.piecewise import Piecewise
from possibly.models import checks
from possibly.numerics.arrays import Array
from possibly.numerics.differences import Slopes
from possibly.numerics.lookup import blocks
from possibly.shapes.elliptical import Bell, Radial


@dataclass(frozen=True)
class Normal(Model):
    """Independent draws from N(mean, sd²). Every route is a formula.

    >>> import possibly as ps
    >>> fit = ps.infer(ps.models.Normal(), [4.1, 5.2, 6.3, 4.4, 5.5])
    >>> [round(end, 3) for end in fit.profile("mean").interval()]
    [4.007, 6.193]
    """

    def bind(self, data: Any) -> Experiment:
        values = checks.varying(checks.sample(data, least=2))
        return Linear.of_sample(values, Chart({"mean": PLAIN, "sd": LOG}), values)


def of_means(
    experiment: Experiment, quantity: Quantity, factor: Array, df: float
) -> Piecewise | None:
    """Return the contour of a linear function of normal means, or of a ratio of two such.

    The observed data are the estimates, with the covariance factor·factorᵀ on `df` degrees of
    freedom. A coordinate whose row of the factor is 0 is no mean.
    """
    terms = quantity.fraction if quantity.weights is None else np.append(quantity.weights, 0)[None]
    if terms is None or terms[:, :-1][:, ~factor.any(axis=1)].any():
        return None
    centres, spreads = terms @ np.append(experiment.observed, 1), terms[:, :-1] @ factor
    law = f"Student's t with {df:g} degrees of freedom" if np.isfinite(df) else "the normal law"
    radial = Radial(1, df)
    if quantity.weights is not None:
        accuracy = experiment.accuracy(f"a pivot: {law}")
        return Bell(float(centres[0]), float(np.linalg.norm(spreads)), radial, accuracy)

    # The profile likelihood tests that numerator − ratio·denominator has mean 0.
    (scale, cross), (_, rest) = np.linalg.qr(np.pad(spreads[::-1].T, [(0, 1), (0, 0)]), mode="r")
    above, below = centres

    def heights(ratios: Array) -> Array:
        return radial.height((above - ratios * below) / np.hypot(cross - ratios * scale, rest))

    with np.errstate(all="ignore"):
        lowest = cross / scale - below * rest**2 / (scale * (above * scale - below * cross))
        knots = np.nan_to_num([above / below, lowest])
    return Curve(heights, knots, experiment.accuracy(f"Fieller's pivot: {law}"))


def log_scale(experiment: Experiment, estimate: float, law: NormalScale, power: float) -> Curve:
    """Return the contour of a level for which V/n = exp(power·(estimate − level)) is the pivot."""
    accuracy = experiment.accuracy(f"a pivot: chi-square with {law.df:g} degrees of freedom")

    def heights(levels: Array) -> Array:
        return law.height(np.sqrt(law.deviance(np.clip(power * (estimate - levels), -1e9, 99))))

    return Curve(heights, [estimate], accuracy)


class Linear(Experiment):
    """y ~ N(Qγ, sd²), where the n × p matrix Q has orthogonal columns of squared length n.

    z is (γ, log sd), and a data set is its own estimate of z.
    """

    concave = True
    assumptions: tuple[str, ...] = ("independent normal errors with one variance",)

    def __init__(self, n: int, estimate: Array, chart: Chart, raw: Array) -> None:
        self.n, self.observed, self.chart, self.raw = n, estimate, chart, raw
        self.df = n - (estimate.size - 1)
        self.response: Callable[[Any], Quantity] = super().mean_response

    @classmethod
    def of_sample(cls, values: Array, chart: Chart, raw: Array) -> "Linear":
        mean = values.mean()
        squares = sum(np.square(values[block] - mean).sum() for block in blocks(values.size))
        return cls(values.size, np.array([mean, np.log(squares / values.size) / 2]), chart, raw)

    def log_likelihood(self, z: Array, data: Array) -> Array:
        misses = (data[:, :-1] - z[:, :-1]) * np.exp(-z[:, -1:])
        excess = 2 * (data[:, -1] - z[:, -1])
        return np.asarray(-self.n / 2 * (np.expm1(excess) - excess + (misses**2).sum(axis=1)))

    def slopes(self, z: Array, data: Array) -> Slopes:
        unit = np.exp(-z[:, -1:])
        misses = (data[:, :-1] - z[:, :-1]) * unit
        squares = np.exp(2 * (data[:, -1] - z[:, -1])) + (misses**2).sum(axis=1)
        gradient = self.n * np.column_stack([misses * unit, squares - 1])
        curvature = self.n * np.eye(z.shape[1]) * unit[:, :, None] ** 2
        curvature[:, -1, :] = curvature[:, :, -1] = 2 * gradient
        curvature[:, -1, -1] = 2 * self.n * squares
        return Slopes(self.log_likelihood(z, data), gradient, curvature)

    def simulate(self, z: Array, size: int, rng: np.random.Generator) -> Array:
        means = z[:-1] + np.exp(z[-1]) / np.sqrt(self.n) * rng.normal(size=(size, z.size - 1))
        return np.column_stack([means, z[-1] + np.log(rng.chisquare(self.df, size) / self.n) / 2])

    def guesses(self) -> Array:
        return self.observed[None]

    def maximum(self, data: Array) -> Array:
        return data

    def maximum_given(self, quantity: Quantity, levels: Array, data: Array) -> Array | None:
        weights = quantity.weights
        if weights is None or (weights[-1] and weights[:-1].any()):
            return None
        moves = np.outer(levels - data @ weights, weights / (weights @ weights))
        misses = np.linalg.norm(moves[:, :-1] * np.exp(-data[:, -1:]), axis=1)
        moves[:, -1] += np.log(np.hypot(1, misses))
        return data + moves

    def mean_response(self, covariates: Any) -> Quantity:
        return self.response(covariates)

    def exact(self, quantity: Quantity) -> Piecewise | None:
        weights = quantity.weights
        if weights is not None and not weights[:-1].any():
            law = NormalScale(self.n, self.df)
            return log_scale(self, float(weights @ self.observed), law, 2 / weights[-1])
        errors = np.exp(self.observed[-1]) / np.sqrt(self.df) * np.eye(self.observed.size)[:, :-1]
        return of_means(self, quantity, errors, self.df)

    def exact_joint(self) -> NormalScale:
        return NormalScale(self.n, self.df, self.n - self.df)
