"""SciPy families that are built-in models under other names, and censored data under any other."""

from collections.abc import Callable
from typing import Any

import numpy as np

from possibly.inference.chart import LOG, PLAIN, Chart
from possibly.inference.experiment import Experiment, Model
from possibly.models import checks
from possibly.models.censoring import Lifetimes, lifetimes
from possibly.models.custom import Written
from possibly.models.gamma import Gamma
from possibly.models.lifetimes import Exponential, LogNormal, Weibull
from possibly.models.normal import Normal
from possibly.numerics.arrays import Array


def built_in(family: Any, fixed: dict[str, float], data: Any) -> Experiment | None:
    """Return the built-in model's experiment, whose routes are quicker and more often exact."""
    from scipy import stats

    twins: dict[Any, tuple[Model, list[str], list[list[int]]]] = {
        stats.weibull_min: (Weibull(), ["c", "scale"], [[1, 0], [0, 1]]),
        stats.lognorm: (LogNormal(), ["s", "scale"], [[0, 1], [1, 0]]),
        stats.expon: (Exponential(), ["scale"], [[-1]]),
    }
    if not checks.is_censored(data):
        if family is stats.norm and not fixed:
            return Normal().bind(data).under(Chart({"loc": PLAIN, "scale": LOG}))
        twins[stats.gamma] = (Gamma(), ["a", "scale"], [[1, 0], [-1, 1]])
    if family not in twins or fixed != {"loc": 0} or lifetimes(data)[0].min() <= 0:
        return None
    model, names, matrix = twins[family]
    return model.bind(data).under(Chart(dict.fromkeys(names, LOG), np.array(matrix, dtype=float)))


class CensoredFamily(Lifetimes):
    """Takes its chart, its starts and its lifetimes from `whole`, which ignores the censoring."""

    concave = False

    def __init__(
        self,
        whole: Written,
        events: Array,
        law: str,
        log_density: Callable[..., Array],
        log_survival: Callable[..., Array],
    ) -> None:
        if not events.any():
            raise ValueError("Every time is censored. Use Exponential, which needs no event.")
        super().__init__(whole.observed, events, law, logged=False)
        self._whole, self.chart = whole, whole.chart
        self._terms = log_survival, log_density

    def log_likelihood(self, z: Array, data: Array) -> Array:
        free = dict(zip(self.chart.names, self.chart.parameters(z).T[:, :, None], strict=True))
        cut, ended = (term(data[:, : self.n], **free) for term in self._terms)
        return np.asarray(np.where(data[:, self.n :], ended, cut).sum(axis=1))

    def simulate(self, z: Array, size: int, rng: np.random.Generator) -> Array:
        return self.censor(self._whole.simulate(z, size, rng), rng)

    def guesses(self) -> Array:
        return self._whole.guesses()
