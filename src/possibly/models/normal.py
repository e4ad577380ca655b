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


def student(experiment: Experiment, centre: float, error: float, df: float) -> Bell:
    """Return the contour of a mean whose estimate has this standard error."""
    accuracy = experiment.accuracy(f"a pivot: Student's t with {df:g} degrees of freedom")
    return Bell(float(centre), float(error), Radial(1, df), accuracy)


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
    assumptions = ("independent normal errors with one variance",)

    def __init__(self, n: int, estimate: Array, chart: Chart, raw: Array) -> None:
        self.n, self.observed, self.chart, self.raw = n, estimate, chart, raw
        self.df = n - (estimate.size - 1)
        self.extra: list[Quantity] = []
        self.response: Callable[[Any], Quantity] = super().mean_response

    @classmethod
    def of_sample(cls, values: Array, chart: Chart, raw: Array) -> "Linear":
        return cls(values.size, np.array([values.mean(), np.log(values.std())]), chart, raw)

    def log_likelihood(self, z: Array, data: Array) -> Array:
        misses = (data[:, :-1] - z[:, :-1]) * np.exp(-z[:, -1:])
        excess = 2 * (data[:, -1] - z[:, -1])
        return np.asarray(-self.n / 2 * (np.expm1(excess) - excess + (misses**2).sum(axis=1)))

    def simulate(self, z: Array, size: int, rng: np.random.Generator) -> Array:
        means = z[:-1] + np.exp(z[-1]) / np.sqrt(self.n) * rng.normal(size=(size, z.size - 1))
        return np.column_stack([means, z[-1] + np.log(rng.chisquare(self.df, size) / self.n) / 2])

    def guesses(self) -> Array:
        return self.observed[None]

    def maximum(self, data: Array) -> Array:
        return data

    def derived(self) -> list[Quantity]:
        return self.extra

    def mean_response(self, covariates: Any) -> Quantity:
        return self.response(covariates)

    def drift(self, quantity: Quantity | None) -> Array:
        # The one extra quantity, a lognormal's mean, moves with the location.
        return self.forms(-1) if quantity in self.extra else super().drift(quantity)

    def exact(self, quantity: Quantity) -> Piecewise | None:
        if (weights := quantity.weights) is None:
            return None
        estimate = float(weights @ self.observed)
        if weights[-1] == 0:
            error = np.exp(self.observed[-1]) * np.linalg.norm(weights) / np.sqrt(self.df)
            return student(self, estimate, error, self.df)
        if not weights[:-1].any():
            return log_scale(self, estimate, NormalScale(self.n, self.df), 2 / weights[-1])
        return None

    def exact_joint(self) -> NormalScale:
        return NormalScale(self.n, self.df, self.n - self.df)
