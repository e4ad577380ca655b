"""A normal mean, or a vector of them, with known covariance and optional bounds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import special

from possibly.inference.chart import Chart, Link, Quantity
from possibly.inference.curves import Curve
from possibly.inference.experiment import Experiment, Model
from possibly.measure.contour import Contour
from possibly.measure.piecewise import Piecewise
from possibly.models.normal import of_means
from possibly.numerics.arrays import Array, real_array
from possibly.numerics.differences import Slopes
from possibly.shapes.elliptical import Elliptical


def _squared_norm(z: Array) -> Array:
    return np.asarray((z**2).sum(axis=1))


@dataclass(frozen=True, eq=False)
class NormalMean(Model):
    """x ~ N(mean, `cov`) with a known `cov`: a variance, a vector of variances, or a matrix.

    The data are one number (quantity mean), one vector (mean0, mean1, …), or rows of independent
    vectors. `bounds` is (low, high), each a number or a vector, and None for no bound. An
    unbounded vector with equal, uncorrelated errors also has the quantity squared_norm.

    >>> import possibly as ps
    >>> fit = ps.infer(ps.models.NormalMean(cov=1, bounds=(0, None)), 2.6)
    >>> [round(end, 2) for end in fit.interval(0.9)]
    [1.02, 4.24]
    """

    cov: Any = 1.0
    bounds: Sequence[Any] = (None, None)

    def bind(self, data: Any) -> Experiment:
        rows = np.atleast_2d(real_array(data, "data"))
        if rows.ndim > 2 or not rows.size:
            raise ValueError(f"data must be a number, a vector or rows of them, got {rows.shape}.")
        size = rows.shape[1]
        names = ["mean"] if size == 1 else [f"mean{i}" for i in range(size)]
        links = {
            name: Link(low=a, high=b) for name, a, b in zip(names, *self._ends(size), strict=True)
        }
        return _KnownCovariance(rows, Chart(links), self._matrix(size) / len(rows))

    def _matrix(self, size: int) -> Array:
        cov = real_array(self.cov, "cov")
        if cov.shape not in [(), (size,), (size, size)]:
            raise ValueError(f"cov has shape {cov.shape}, but the data have {size} coordinates.")
        cov = cov if cov.ndim == 2 else np.eye(size) * cov
        scales = np.sqrt(np.abs(np.diag(cov))) + 1e-300
        correlation = cov / scales / scales[:, None]
        if (
            not np.allclose(correlation, correlation.T)
            or np.linalg.eigvalsh(correlation)[0] < 1e-12
        ):
            raise ValueError("cov must be symmetric and positive definite. Check its entries.")
        return cov

    def _ends(self, size: int) -> tuple[Array, Array]:
        if len(self.bounds) != 2:
            raise ValueError(f"bounds must be (low, high), got {self.bounds!r}.")
        low, high = (
            real_array(default if end is None else end, "bounds", infinite=True)
            for end, default in zip(self.bounds, (-np.inf, np.inf), strict=True)
        )
        if {low.shape, high.shape} - {(), (size,)} or (low >= high).any():
            raise ValueError(
                f"bounds need low < high, each one number or {size}, got {self.bounds}."
            )
        return np.broadcast_to(low, size), np.broadcast_to(high, size)


class _KnownCovariance(Experiment):
    """z is the mean, and a data set is the average of the rows."""

    concave = True
    assumptions = ("normal errors with the stated covariance",)

    def __init__(self, rows: Array, chart: Chart, cov: Array) -> None:
        self.chart, self.observed, self.raw, self.cost = chart, rows.mean(axis=0), rows, len(cov)
        self.cov, self.factor = cov, np.linalg.cholesky(cov)
        self.whitening = np.linalg.inv(self.factor)
        self.bounded = np.isfinite(chart.low) | np.isfinite(chart.high)
        self.uncorrelated = np.count_nonzero(cov) == len(cov)

    def log_likelihood(self, z: Array, data: Array) -> Array:
        return np.asarray(-(((data - z) @ self.whitening.T) ** 2).sum(axis=1) / 2)

    def simulate(self, z: Array, size: int, rng: np.random.Generator) -> Array:
        return z + rng.normal(size=(size, z.size)) @ self.factor.T

    def guesses(self) -> Array:
        return np.clip(self.observed[None], self.chart.low, self.chart.high)

    def derived(self) -> list[Quantity]:
        spherical = self.uncorrelated and np.ptp(np.diag(self.cov)) == 0
        if not spherical or self.cost == 1 or self.bounded.any():
            return []
        return [Quantity("squared_norm", _squared_norm, Link(low=0.0), unimodal=True)]

    def slopes(self, z: Array, data: Array) -> Slopes:
        precision = self.whitening.T @ self.whitening
        curvature = np.broadcast_to(precision, (len(z), *precision.shape))
        return Slopes(self.log_likelihood(z, data), (data - z) @ precision, curvature)

    def maximum(self, data: Array) -> Array | None:
        separate = self.uncorrelated or not self.bounded.any()
        return np.clip(data, self.chart.low, self.chart.high) if separate else None

    def drift(self, quantity: Quantity | None) -> Array:
        curved = quantity is not None and quantity.weights is None
        return self.forms(*np.flatnonzero(self.bounded | curved))

    def exact_joint(self) -> Contour | None:
        if self.bounded.any():
            return None
        return Elliptical(
            self.observed, self.cov, self.chart.names, self.accuracy("a chi-square pivot")
        )

    def exact(self, quantity: Quantity) -> Piecewise | None:
        if quantity.level is _squared_norm:
            accuracy = self.accuracy("the noncentral chi-square law of the data's squared norm")
            return Curve(self._stein, _squared_norm(self.observed[None]), accuracy, (0, np.inf))
        if self.uncorrelated or not self.bounded.any():
            free = of_means(self, quantity, self.factor * ~self.bounded[:, None], np.inf)
            return free or self._bounded_mean(quantity)
        return None

    def _bounded_mean(self, quantity: Quantity) -> Curve | None:
        for index, weights in enumerate(self.chart.matrix):
            if quantity.is_along(*weights):
                x, span = self.observed[index], (self.chart.low[index], self.chart.high[index])
                heights = partial(_feldman_cousins, x, self.factor[index, index], span)
                return Curve(heights, [x], self.accuracy("a formula for the normal law"), span)
        return None

    def _stein(self, squares: Array) -> Array:
        """Return P{|‖X‖ − ‖θ‖| ≥ |‖x‖ − ‖θ‖|}, with lengths in units of the sd."""
        from scipy import stats

        seen = np.linalg.norm(self.observed) / self.factor[0, 0]
        true = np.clip(np.sqrt(squares) / self.factor[0, 0], seen - 60, seen + 60 + self.cost)
        miss = np.abs(seen - true)
        if seen > 1e4:
            # The length is normal by now, and the noncentral law would take too long.
            bias = (self.cost - 1) / (2 * true)
            return np.asarray(special.ndtr(-miss - bias) + special.ndtr(bias - miss))
        inner = stats.ncx2.cdf(np.maximum(true - miss, 0) ** 2, self.cost, true**2)
        return np.asarray(inner + stats.ncx2.sf((true + miss) ** 2, self.cost, true**2))


def _feldman_cousins(x: float, sd: float, span: tuple[float, float], means: Array) -> Array:
    """Return Feldman and Cousins's contour of a mean that is known to lie in the span."""
    nearest = np.clip(x, *span)
    deviance = (nearest - means) * (2 * x - means - nearest) / sd**2
    heights = np.zeros(means.size)
    for bound in span:
        # Past a bound, the deviance grows only linearly with the data.
        room = np.abs(bound - means) / sd
        reach = np.where(deviance <= room**2, np.sqrt(deviance), (deviance / room + room) / 2)
        heights += special.ndtr(-reach)
    return heights
