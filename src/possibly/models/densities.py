"""Log densities, at loc 0 and scale 1, of the common families that SciPy evaluates slowly.

SciPy spreads each shape over the data, and works out its costly constant for every value. Here a
shape stays a column. Outside the support each gives NaN or −∞.
"""

from collections.abc import Callable

import numpy as np
from scipy import special

from possibly.numerics.arrays import Array


def _student(x: Array, df: Array) -> Array:
    constant = np.log(special.poch(df / 2, 0.5) / np.sqrt(np.pi * df))
    return np.asarray(constant - (df + 1) / 2 * np.log1p(x * x / df))


def _stretched(x: Array, c: Array) -> Array:
    """Return log(1 + cx)/c, which is x in the limit c = 0."""
    c = np.where(c == 0, 1e-100, c)
    return np.asarray(np.log1p(c * x) * (1 / c))


def _extreme_value(x: Array, c: Array) -> Array:
    w = _stretched(x, -c)
    return np.asarray((c - 1) * w - np.exp(-w))


def _pareto(x: Array, c: Array) -> Array:
    return np.where(x < 0, -np.inf, -(1 + c) * _stretched(x, c))


def _generalised_normal(x: Array, beta: Array) -> Array:
    powers = np.exp(beta * np.log(np.abs(x)))
    return np.asarray(np.log(beta / 2) - special.gammaln(1 / beta) - powers)


def _burr12(x: Array, c: Array, d: Array) -> Array:
    logs = np.log(x)
    return np.asarray(np.log(c * d) + (c - 1) * logs - (d + 1) * _softplus(c * logs))


def _softplus(x: Array) -> Array:
    return np.asarray(np.maximum(np.log1p(np.exp(np.minimum(x, 700))), x))


def _negative_binomial(k: Array, n: Array, p: Array) -> Array:
    # Running sums of log((n + j)/(1 + j)) keep their digits as n grows towards the Poisson limit.
    if not 0 <= k.min() <= k.max() <= 12 * k.shape[-1] or np.shape(n)[-1:] not in [(), (1,)]:
        ways = -np.log(n + k) - special.betaln(n, k + 1)
    else:
        j = np.arange(k.max())
        sums = np.zeros((*k.shape[:-1], j.size + 1))
        sums[..., 1:] = np.cumsum(np.log((n + j) / (1 + j)), axis=-1)
        ways = np.take_along_axis(sums, k.astype(np.intp), axis=-1)
    return np.asarray(ways + n * np.log(p) + k * np.log1p(-np.minimum(p, 1 - 2.0**-53)))


DENSITIES: dict[str, Callable[..., Array]] = {
    "t": _student,
    "genextreme": _extreme_value,
    "genpareto": _pareto,
    "gennorm": _generalised_normal,
    "burr12": _burr12,
    "fisk": lambda x, c: _burr12(x, c, np.ones(1)),
    "nbinom": _negative_binomial,
}
