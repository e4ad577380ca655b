"""The binomial and the Poisson model. Their contours are exact sums."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from possibly.inference.chart import Chart, Link, Quantity
from possibly.inference.counting import MAX_COUNT, Counted, Counts, window
from possibly.inference.experiment import Experiment, Model
from possibly.measure.piecewise import Piecewise
from possibly.models import checks
from possibly.numerics.arrays import Array, Indices, count, real

SHARE = Link(low=0.0, high=1.0)
_SUMMED = "a sum over all outcomes"


@dataclass(frozen=True)
class Binomial(Model):
    """A count of successes in `trials` independent trials, or several such counts; quantity p.

    >>> import possibly as ps
    >>> [round(end, 4) for end in ps.infer(ps.models.Binomial(10), 3).interval()]
    [0.0873, 0.6194]
    """

    trials: int

    def __post_init__(self) -> None:
        count(self.trials, "trials", least=1, most=MAX_COUNT)

    def bind(self, data: Any) -> Experiment:
        successes = checks.counts(checks.sample(data))
        checks.require(successes <= self.trials, successes, "data", f"at most {self.trials} trials")
        total = count(self.trials * successes.size, "the total of trials", least=1, most=MAX_COUNT)
        return _BinomialCount(successes.sum(), total)


@dataclass(frozen=True)
class Poisson(Model):
    """A count, or several, with mean rate + `background`, where rate ≥ 0.

    With a known background this is Feldman and Cousins's construction.

    >>> import possibly as ps
    >>> [round(end, 2) for end in ps.infer(ps.models.Poisson(background=3), 6).interval(0.9)]
    [0.15, 8.47]
    """

    background: float = 0.0

    def __post_init__(self) -> None:
        if not 0 <= real(self.background, "background") <= MAX_COUNT:
            raise ValueError(
                f"background must lie between 0 and {MAX_COUNT:,}, got {self.background}."
            )

    def bind(self, data: Any) -> Experiment:
        values = checks.counts(checks.sample(data))
        return _PoissonCount(values, float(self.background))


def binomial_top(successes: Array, trials: float) -> Array:
    """Return the largest log likelihood of each count."""
    share = successes / trials
    return np.asarray(special.xlogy(successes, share) + special.xlog1py(trials - successes, -share))


def binomial_contour(experiment: Experiment, successes: float, trials: float) -> Counted:
    return Counted(_BinomialCounts(successes, trials), experiment.accuracy(_SUMMED))


class _BinomialCounts(Counts):
    span = (0.0, 1.0)

    def __init__(self, successes: float, trials: float) -> None:
        self.outcomes = window(successes, np.sqrt(successes * (1 - successes / trials)), 0, trials)
        self.tops, self.seen = (
            binomial_top(self.outcomes, trials),
            int(successes - self.outcomes[0]),
        )
        self._trials = trials

    def level(self, natural: Array) -> Array:
        return np.asarray(special.expit(natural))

    def outside(self, below: Indices, above: Indices, levels: Array) -> Array:
        low, high, n = self.outcomes[0] + below, self.outcomes[0] + above, self._trials
        lower = np.where(below >= 0, special.betaincc(low + 1, n - low, levels), 0.0)
        upper = special.betainc(high, n - high + 1, levels)
        return lower + np.where(above < self.outcomes.size, upper, 0.0)


class _BinomialCount(Experiment):
    concave = discrete = True
    assumptions = ("independent trials with one chance of success",)

    def __init__(self, successes: float, trials: int) -> None:
        self.chart, self.observed, self.trials = Chart({"p": SHARE}), np.array([successes]), trials
        self.raw = np.array([successes, trials])

    def log_likelihood(self, z: Array, data: Array) -> Array:
        return np.asarray(special.xlogy(data, z) + special.xlog1py(self.trials - data, -z))[:, 0]

    def simulate(self, z: Array, size: int, rng: np.random.Generator) -> Array:
        return rng.binomial(self.trials, z, (size, 1)).astype(float)

    def guesses(self) -> Array:
        return (self.observed[None] + 0.3) / (self.trials + 0.6)

    def maximum(self, data: Array) -> Array:
        return data / self.trials

    def exact(self, quantity: Quantity) -> Piecewise | None:
        return (
            binomial_contour(self, self.observed[0], self.trials) if quantity.is_along(1) else None
        )


class _PoissonCounts(Counts):
    span = (0.0, np.inf)

    def __init__(self, total: float, n: int, background: float) -> None:
        # Far under the background, the outcomes that tie lie around the background instead.
        around = window(max(total, n * background), np.sqrt(max(total, n * background)), 0, np.inf)
        self.outcomes = np.union1d(window(total, np.sqrt(total), 0, np.inf), around)
        means = np.maximum(self.outcomes / n, background)
        self.tops = special.xlogy(self.outcomes, means) - n * means
        self.seen = int(total - self.outcomes[0])
        self._n, self._background = n, background

    def level(self, natural: Array) -> Array:
        return np.exp(natural) - self._background

    def outside(self, below: Indices, above: Indices, levels: Array) -> Array:
        mean = self._n * (levels + self._background)
        low, high = (self.outcomes.take(index, mode="clip") for index in (below, above))
        lower = np.where(below >= 0, special.gammaincc(low + 1, mean), 0.0)
        return lower + np.where(above < self.outcomes.size, special.gammainc(high, mean), 0.0)


class _PoissonCount(Experiment):
    concave = discrete = True
    assumptions = ("independent Poisson counts with one rate",)

    def __init__(self, values: Array, background: float) -> None:
        self.chart, self.observed = Chart({"rate": Link(low=0.0)}), values.sum(keepdims=True)
        self.raw, self.n, self.background = values, values.size, background

    def log_likelihood(self, z: Array, data: Array) -> Array:
        return np.asarray(special.xlogy(data, z + self.background) - self.n * z)[:, 0]

    def simulate(self, z: Array, size: int, rng: np.random.Generator) -> Array:
        return rng.poisson(self.n * (z + self.background), (size, 1)).astype(float)

    def guesses(self) -> Array:
        return self.maximum(self.observed[None]) + 0.3 / self.n

    def maximum(self, data: Array) -> Array:
        return np.maximum(data / self.n - self.background, 0.0)

    def exact(self, quantity: Quantity) -> Piecewise | None:
        family = _PoissonCounts(self.observed[0], self.n, self.background)
        return Counted(family, self.accuracy(_SUMMED)) if quantity.is_along(1) else None
