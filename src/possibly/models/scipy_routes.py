"""The experiment of a SciPy family: a built-in model's, or else one for whole or censored data."""

from collections.abc import Callable
from typing import Any

import numpy as np

from possibly.inference.chart import LOG, PLAIN, Chart, Link, Quantity
from possibly.inference.experiment import Experiment, Model
from possibly.models import checks
from possibly.models.censoring import Lifetimes, lifetimes
from possibly.models.counts import Binomial, Poisson
from possibly.models.custom import Custom, Written
from possibly.models.estimators import ESTIMATORS, Estimates
from possibly.models.gamma import Gamma
from possibly.models.lifetimes import Exponential, LogNormal, Weibull
from possibly.models.normal import Normal
from possibly.numerics.arrays import Array

# The shapes for which these families' likelihoods are bounded; see `from_scipy`.
BOUNDED_FOR = {"genextreme": (-np.inf, 1.0), "genpareto": (-1.0, np.inf), "pearson3": (-2.0, 2.0)}


def built_in(family: Any, fixed: dict[str, float], data: Any) -> Experiment | None:
    """Return the built-in model's experiment, whose routes are quicker and more often exact."""
    from scipy import stats

    twins: dict[Any, tuple[Model, list[str], list[list[int]]]] = {
        stats.weibull_min: (Weibull(), ["c", "scale"], [[1, 0], [0, 1]]),
        stats.lognorm: (LogNormal(), ["s", "scale"], [[0, 1], [1, 0]]),
        stats.expon: (Exponential(), ["scale"], [[-1]]),
    }
    if family is stats.poisson and fixed == {"loc": 0}:
        return Poisson().bind(data).under(Chart({"mu": Link(low=0.0)}))
    if family in (stats.binom, stats.bernoulli) and fixed["loc"] == 0 and "p" not in fixed:
        return Binomial(fixed.get("n", 1)).bind(data)
    if not checks.is_censored(data):
        if family is stats.norm and not fixed:
            return Normal().bind(data).under(Chart({"loc": PLAIN, "scale": LOG}))
        twins[stats.gamma] = (Gamma(), ["a", "scale"], [[1, 0], [-1, 1]])
    if family not in twins or fixed != {"loc": 0} or lifetimes(data)[0].min() <= 0:
        return None
    model, names, matrix = twins[family]
    return model.bind(data).under(Chart(dict.fromkeys(names, LOG), np.array(matrix, dtype=float)))


class FamilySample(Written):
    """Shifting and scaling the data changes nothing, so the law drifts only with the shapes."""

    def __init__(self, custom: Custom, values: Array, family: Any, fixed: dict[str, float]) -> None:
        from scipy import stats

        self._closed = BOUNDED_FOR.get(family.name)
        super().__init__(custom, values)
        self.discrete = isinstance(family, stats.rv_discrete)
        self._shapes = [i for i, name in enumerate(self._names) if name not in ("loc", "scale")]
        self._fixed = {name: np.full((1, 1), float(value)) for name, value in fixed.items()}
        own = family is getattr(stats, family.name, None)
        self._estimator = ESTIMATORS.get(family.name) if own else None
        self.assumptions = (
            f"independent draws from one {family.name} law, and that a search finds each "
            "likelihood's maximum",
        )

    def _link(self, start: Array, index: int, low: float, high: float) -> Link:
        # An estimate often lies on such a bound, and no search could leave it at infinity.
        if (low, high) == self._closed:
            return Link(low=low, high=high)
        return super()._link(start, index, low, high)

    def simulate(self, z: Array, size: int, rng: np.random.Generator) -> Array:
        data = super().simulate(z, size, rng)
        # In order, samples of the same counts are seen to be alike, and are fitted only once.
        return np.sort(data, axis=1) if self.discrete else data

    def drift(self, quantity: Quantity | None) -> Array:
        single = quantity is None or (
            quantity.weights is not None and np.count_nonzero(quantity.weights) == 1
        )
        return self.forms(*self._shapes) if single else super().drift(quantity)

    def maximum(self, data: Array) -> Array | None:
        return self._estimate(data, {})

    def maximum_given(self, quantity: Quantity, levels: Array, data: Array) -> Array | None:
        for name, link, axis in zip(self._names, self.chart.links, self.chart.matrix, strict=True):
            if quantity.is_along(*axis):
                return self._estimate(data, {name: link.to_value(levels)[:, None]})
        return None

    def _estimate(self, data: Array, held: Estimates) -> Array | None:
        if self._estimator is None or not (found := self._estimator(data, self._fixed | held)):
            return None
        *columns, _ = np.broadcast_arrays(*(found[name] for name in self._names), data[:, :1])
        theta = np.hstack(columns)
        # With a scale of 0 or an infinite shape, the likelihood is unbounded and has no maximum.
        return self.chart.coordinates(
            np.where((found["scale"] > 0) & (theta < np.inf), theta, np.nan)
        )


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
