"""The bivariate normal model, with its correlation and Fieller's ratio of means."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from possibly.inference.chart import LOG, PLAIN, Chart, Link, Quantity
from possibly.inference.curves import Curve
from possibly.inference.experiment import Experiment, Model
from possibly.measure.piecewise import Piecewise
from possibly.models import checks
from possibly.models.normal import of_means
from possibly.models.two_means import margin_contour
from possibly.numerics.arrays import Array

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(40)
_RATIO = Quantity.ratio("mean_ratio", np.eye(6)[[2, 0]])


@dataclass(frozen=True)
class BivariateNormal(Model):
    """Independent normal pairs, given as ``(x, y)``.

    The parameters are mean_x, sd_x, mean_y, sd_y and correlation. mean_ratio is mean_y / mean_x,
    whose region is unbounded when mean_x may be 0.

    >>> import possibly as ps
    >>> fit = ps.infer(ps.models.BivariateNormal(), ([0.4, -0.6, 1.1, 0.3], [5.2, 4.9, 5.6, 4.7]))
    >>> len(fit.profile("mean_ratio").region().intervals)
    2
    """

    def bind(self, data: Any) -> Experiment:
        x, y = checks.pair(data, least=3)
        if x.size != y.size:
            raise ValueError(f"x and y must be pairs, but have {x.size} and {y.size} values.")
        return _Pairs(checks.varying(x, "x"), checks.varying(y, "y"))


def _log_cosh(x: Array) -> Array:
    return np.asarray(np.logaddexp(x, -x) - np.log(2))


class _Pairs(Experiment):
    """z is (mean, log sd) of x and of y, and atanh ρ. A data set is its own estimate of z."""

    concave = True
    assumptions = ("independent pairs from one bivariate normal law",)
    cost = 10

    def __init__(self, x: Array, y: Array) -> None:
        links = {"mean_x": PLAIN, "sd_x": LOG, "mean_y": PLAIN, "sd_y": LOG}
        self.chart = Chart(links | {"correlation": Link(np.arctanh, np.tanh, -1.0, 1.0)})
        u, v = (x - x.mean()) / x.std(), (y - y.mean()) / y.std()
        together, apart = np.linalg.norm(u + v), np.linalg.norm(u - v)
        if min(together, apart) < 1e-12 * max(together, apart):
            raise ValueError(
                "The pairs lie on one line, so the likelihood is unbounded as the correlation "
                "nears ±1. Model one of the two alone."
            )
        spreads = np.log([x.std(), y.std(), together / apart])
        self.observed = np.array([x.mean(), spreads[0], y.mean(), *spreads[1:]])
        self.n, self.raw = x.size, np.append(x, y)

    def log_likelihood(self, z: Array, data: Array) -> Array:
        u, v = ((data[:, i] - z[:, i]) * np.exp(-z[:, i + 1]) for i in (0, 2))
        a, b = (data[:, i] - z[:, i] for i in (1, 3))
        cosh, sinh = np.cosh(z[:, 4]), np.sinh(z[:, 4])
        # Squares of x, and of y given x, in the Cholesky factors of both covariances.
        slope = np.exp(b) * np.tanh(data[:, 4]) * cosh - np.exp(a) * sinh
        rest = b + _log_cosh(z[:, 4]) - _log_cosh(data[:, 4])
        squares = u**2 + (v * cosh - u * sinh) ** 2 + slope**2
        return np.asarray(
            -self.n / 2 * (squares + np.expm1(2 * a) + np.expm1(2 * rest) - 2 * (a + rest))
        )

    def simulate(self, z: Array, size: int, rng: np.random.Generator) -> Array:
        rho, rest = np.tanh(z[4]), 1 / np.cosh(z[4])
        u, v, cross = rng.normal(size=(3, size)) / np.sqrt(self.n)
        first, second = (np.sqrt(rng.chisquare(self.n - k, size) / self.n) for k in (1, 2))
        along, across = rho * first + rest * cross, rest * second
        mean_x, mean_y = z[0] + np.exp(z[1]) * u, z[2] + np.exp(z[3]) * (rho * u + rest * v)
        log_sd_x, log_sd_y = z[1] + np.log(first), z[3] + np.log(np.hypot(along, across))
        return np.column_stack([mean_x, log_sd_x, mean_y, log_sd_y, np.arcsinh(along / across)])

    def guesses(self) -> Array:
        return self.observed[None]

    def derived(self) -> list[Quantity]:
        return [_RATIO]

    def maximum(self, data: Array) -> Array:
        return data

    def drift(self, quantity: Quantity | None) -> Array:
        if quantity is None:
            return self.forms()
        of_spreads = quantity.weights is not None and not quantity.weights[[0, 2]].any()
        return self.forms(4) if of_spreads else super().drift(quantity)

    def exact(self, quantity: Quantity) -> Piecewise | None:
        if quantity.is_along(0, 0, 0, 0, 1):
            accuracy = self.accuracy("the exact law of the sample correlation", error=1e-7)
            reach = np.array([0, 1, 2, 4, 8, 16, 30]) / np.sqrt(self.n - 2)
            return Curve.costly(self._correlation, self.observed[4], reach, accuracy)
        sd_x, sd_y = np.exp(self.observed[[1, 3]]) / np.sqrt(self.n - 1)
        errors, zeta = np.zeros((5, 2)), self.observed[4]
        errors[0], errors[2] = (sd_x, 0), (sd_y * np.tanh(zeta), sd_y / np.cosh(zeta))
        return (
            of_means(self, quantity, errors, self.n - 1)
            or margin_contour(self, quantity, slice(0, 2), self.n)
            or margin_contour(self, quantity, slice(2, 4), self.n)
        )

    def _correlation(self, zeta: Array) -> Array:
        """Return P{|atanh R − ζ| ≥ |atanh r − ζ|}; the deviance is 2n·log cosh of that distance."""
        n, zeta = self.n, np.clip(zeta, -400, 400)[:, None]
        distance = np.abs(self.observed[4] - zeta)
        width = 1.5 / (np.sqrt(n - 2) + (n - 2) * np.tanh(distance) / 2)
        steps = distance + width * (1 + _NODES) / (1 - _NODES)
        weights = width * _WEIGHTS * 2 / (1 - _NODES) ** 2
        constant = np.log(n - 2) + special.betaln(n - 1, 0.5) - np.log(np.pi * np.sqrt(2))
        total = np.zeros(zeta.size)
        for z in (zeta - steps, zeta + steps):
            # Hotelling's form of the density, changed to the variable z = atanh r.
            logs = (_log_cosh(z) - _log_cosh(zeta)) / 2 - (n - 1.5) * _log_cosh(steps)
            series = special.hyp2f1(0.5, 0.5, n - 0.5, (1 + np.tanh(zeta) * np.tanh(z)) / 2 - 1e-15)
            total += (np.exp(constant + logs) * series * weights).sum(axis=1)
        return np.where(distance[:, 0] > 0, total, 1.0)
