"""Two normal samples with unequal variances: the Behrens–Fisher problem."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from possibly.inference.chart import LOG, PLAIN, Chart, Quantity
from possibly.inference.experiment import Experiment, Model
from possibly.measure.piecewise import Piecewise
from possibly.models import checks
from possibly.models.normal import Linear
from possibly.numerics.arrays import Array
from possibly.numerics.differences import Slopes


@dataclass(frozen=True)
class TwoMeans(Model):
    """Independent normal samples ``(x, y)``, each with its own mean and sd.

    The parameters are mean_x, sd_x, mean_y and sd_y, and difference is mean_x − mean_y.

    >>> import possibly as ps
    >>> fit = ps.infer(ps.models.TwoMeans(), ([5.1, 6.3, 7.2], [3.9, 4.2, 4.0, 4.3]), rng=1)
    >>> round(fit.estimates["difference"], 2)
    2.1
    """

    def bind(self, data: Any) -> Experiment:
        x, y = checks.pair(data, least=2)
        return _TwoSamples(checks.varying(x, "x"), checks.varying(y, "y"))


def margin_contour(
    experiment: Experiment, quantity: Quantity, part: slice, n: int
) -> Piecewise | None:
    """Return the exact contour of a quantity of one normal margin, (mean, log sd) = z[part]."""
    if quantity.weights is None or np.delete(quantity.weights, part).any():
        return None
    margin = Linear(n, experiment.observed[part], experiment.chart, experiment.observed)
    margin.assumptions = experiment.assumptions
    return margin.exact(Quantity.linear(quantity.name, quantity.weights[part]))


class _TwoSamples(Experiment):
    """z is (mean, log sd) of x and then of y, and a data set is its own estimate of z."""

    assumptions = ("two independent normal samples",)
    cost, thoroughness = 8, 2

    def __init__(self, x: Array, y: Array) -> None:
        self.chart = Chart({"mean_x": PLAIN, "sd_x": LOG, "mean_y": PLAIN, "sd_y": LOG})
        self.x, self.y = (Linear.of_sample(values, self.chart, values) for values in (x, y))
        self.observed, self.raw = np.append(self.x.observed, self.y.observed), np.append(x, y)

    def log_likelihood(self, z: Array, data: Array) -> Array:
        of_x = self.x.log_likelihood(z[:, :2], data[:, :2])
        return of_x + self.y.log_likelihood(z[:, 2:], data[:, 2:])

    def slopes(self, z: Array, data: Array) -> Slopes:
        x, y = self.x.slopes(z[:, :2], data[:, :2]), self.y.slopes(z[:, 2:], data[:, 2:])
        curvature = np.zeros((len(z), 4, 4))
        curvature[:, :2, :2], curvature[:, 2:, 2:] = x.curvature, y.curvature
        return Slopes(x.value + y.value, np.hstack([x.gradient, y.gradient]), curvature)

    def simulate(self, z: Array, size: int, rng: np.random.Generator) -> Array:
        return np.hstack([self.x.simulate(z[:2], size, rng), self.y.simulate(z[2:], size, rng)])

    def guesses(self) -> Array:
        return self.observed[None]

    def derived(self) -> list[Quantity]:
        return [Quantity.linear("difference", [1, 0, -1, 0])]

    def maximum(self, data: Array) -> Array:
        return data

    def maximum_given(self, quantity: Quantity, levels: Array, data: Array) -> Array | None:
        if not quantity.is_along(1, 0, -1, 0):
            return None
        # x's mean takes a share t of the miss, and the best t is a root of a cubic.
        miss = data[:, 0] - data[:, 2] - levels
        var_x, var_y = np.exp(2 * data[:, 1]), np.exp(2 * data[:, 3])
        a, b = (var / np.maximum(miss**2, 1e-8 * (var_x + var_y)) for var in (var_x, var_y))
        w = self.x.n / (self.x.n + self.y.n)
        shares = np.clip(_cubic_roots(-1 - w, w * (1 + b) + (1 - w) * a, (w - 1) * a), 0, 1)
        loss = w * np.log(a + shares**2) + (1 - w) * np.log(b + (1 - shares) ** 2)
        t = np.take_along_axis(shares, loss.argmin(axis=0)[None], axis=0)[0]
        mean_x = data[:, 0] - t * miss
        log_sd_x = np.log(var_x + (t * miss) ** 2) / 2
        log_sd_y = np.log(var_y + ((1 - t) * miss) ** 2) / 2
        return np.column_stack([mean_x, log_sd_x, mean_x - levels, log_sd_y])

    def drift(self, quantity: Quantity | None) -> Array:
        if quantity is None:
            return self.forms()
        if quantity.weights is not None and not quantity.weights[1::2].any():
            return np.array([[0.0, 1.0, 0.0, -1.0]])
        if quantity.weights is not None and not quantity.weights[::2].any():
            return self.forms()
        return super().drift(quantity)

    def exact(self, quantity: Quantity) -> Piecewise | None:
        of_x = margin_contour(self, quantity, slice(0, 2), self.x.n)
        return of_x or margin_contour(self, quantity, slice(2, 4), self.y.n)


def _cubic_roots(b: float, c: Array, d: Array) -> Array:
    """Return the real parts of the roots of t³ + bt² + ct + d, polished by Newton's method."""
    p, q = c - b**2 / 3, 2 * b**3 / 27 - b * c / 3 + d
    root = np.sqrt((q**2 / 4 + p**3 / 27).astype(complex))
    cube = (-q / 2 - np.where(q >= 0, root, -root) + 1e-300) ** (1 / 3)
    turned = cube * np.exp(2j * np.pi / 3 * np.arange(3))[:, None]
    t = (turned - p / (3 * turned)).real - b / 3
    for _ in range(2):
        t = t - np.nan_to_num((((t + b) * t + c) * t + d) / ((3 * t + 2 * b) * t + c))
    return np.asarray(t)
