"""The laws of a gamma sample's two sufficient statistics, which are independent.

They are the log of the mean, and the gap by which that exceeds the mean of the logarithms.
"""

import numpy as np
from scipy import special

from possibly.numerics.arrays import Array

# Above this shape a series replaces a difference of nearly equal numbers.
LARGE = 1e3
# From this many values on, `gaps` is right to about 1e-4 in probability.
LEAST_VALUES = 8
_SCORES = np.linspace(-6, 6, 241)
_GOLDEN = (np.sqrt(5) - 1) / 2


def digamma_gap(shape: Array) -> Array:
    """Return log k − ψ(k), the gap of an endless sample."""
    series = (1 + 1 / (6 * shape)) / (2 * shape)
    return np.where(shape > LARGE, series, np.log(shape) - special.digamma(shape))


def even_scores(size: int, rng: np.random.Generator) -> Array:
    """Return two rows of scores. Each pair is standard normal, and together they spread evenly."""
    lattice = np.outer([1 / size, _GOLDEN], np.arange(size))
    return np.asarray(special.ndtri((lattice + rng.random((2, 1))) % 1))


def log_means(total_shape: float, scores: Array) -> Array:
    """Return the quantiles of log(mean/expectation) at these normal scores."""
    shares = special.ndtr(_SCORES)
    sums = special.gammaincinv(total_shape, shares)
    tiny = (np.log(shares) + special.gammaln(total_shape + 1)) / total_shape - np.log(total_shape)
    logs = np.where(sums > 1e-100, np.log(sums / total_shape), tiny)
    return np.asarray(np.interp(scores, _SCORES, logs))


def gaps(shape: float, n: int, scores: Array) -> Array:
    """Return the quantiles of the gap, from its saddlepoint density with the first correction.

    n·gap is an exponential family in −k, with the cumulant n log Γ(k) − log Γ(nk) + nk log n.
    """

    def expected(k: Array) -> Array:
        return digamma_gap(k) - digamma_gap(n * k)

    # Further out, the law changes only in scale.
    near = np.clip(shape, 1e-8, LARGE)
    k = near * np.exp(np.linspace(12, -7, 400) * np.sqrt(2 / (n - 1)))
    second, third, fourth = (
        n * special.polygamma(i, k) - float(n) ** (i + 1) * special.polygamma(i, n * k)
        for i in (1, 2, 3)
    )
    cumulant = n * special.gammaln(k) - special.gammaln(n * k) + n * k * np.log(n)
    logs = cumulant + (k - near) * n * expected(k)
    correction = 1 + fourth / second**2 / 8 - 5 * third**2 / second**3 / 24
    density = np.exp(logs - logs.max()) * np.sqrt(second) * k * correction
    below = np.cumsum(density) - density / 2
    ranks = special.ndtri(np.clip(below / density.sum(), 1e-15, 1 - 1e-15))
    scale = expected(np.array(shape)) / expected(near)
    return np.asarray(scale * np.exp(np.interp(scores, ranks, np.log(expected(k)))))
