"""The binomial and the Poisson model. Their contours are exact sums."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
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

    With a list of `trials`, the data are one count for each.

    >>> import possibly as ps
    >>> [round(end, 4) for end in ps.infer(ps.models.Binomial(10), 3).interval()]
    [0.0873, 0.6194]
    >>> [round(end, 4) for end in ps.infer(ps.models.Binomial([4, 6]), [1, 2]).interval()]
    [0.0873, 0.6194]
    """

    trials: ArrayLike

    def __post_init__(self) -> None:
        if np.ndim(self.trials) == 0:
            count(self.trials, "trials", least=1, most=MAX_COUNT)
        else:
            checks.counts(checks.sample(self.trials, "trials"), "trials")

    def bind(self, data: Any) -> Experiment:
        successes, trials = checks.counts(checks.sample(data)), checks.sample(self.trials)
        if np.ndim(self.trials) and trials.size != successes.size:
            raise ValueError(
                f"There are {trials.size} numbers of trials but {successes.size} counts. Give one "
                "count for each, or a single number of trials."
            )
        checks.require(successes <= trials, successes, "data", "at most its trials")
        total = np.broadcast_to(trials, successes.shape).sum()
        return _BinomialCount(
            successes.sum(), count(total, "the total of trials", least=1, most=MAX_COUNT)
        )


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

    def at_most(self, index: Indices, levels: Array) -> Array:
        k = self.outcomes[0] + index
        return np.where(index >= 0, special.betaincc(k + 1, self._trials - k, levels), 0.0)

    def at_least(self, index: Indices, levels: Array) -> Array:
        k = self.outcomes[0] + index
        tails = special.betainc(k, self._trials - k + 1, levels)
        return np.where(index < self.outcomes.size, tails, 0.0)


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

    def at_most(self, index: Indices, levels: Array) -> Array:
        k, mean = self.outcomes.take(index, mode="clip"), self._n * (levels + self._background)
        return np.where(index >= 0, special.gammaincc(k + 1, mean), 0.0)

    def at_least(self, index: Indices, levels: Array) -> Array:
        k, mean = self.outcomes.take(index, mode="clip"), self._n * (levels + self._background)
        return np.where(index < self.outcomes.size, special.gammainc(k, mean), 0.0)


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
