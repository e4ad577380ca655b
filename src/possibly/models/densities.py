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


def burr12_draws(rng: np.random.Generator, size: tuple[int, ...], c: float, d: float) -> Array:
    """Draw through logarithms, since SciPy's quantiles overflow as d nears 0."""
    t = rng.standard_exponential(size) / d
    return np.asarray(np.exp((t + np.log(-np.expm1(-t))) / c))


def _softplus(x: Array) -> Array:
    return np.asarray(np.maximum(np.log1p(np.exp(np.minimum(x, 700))), x))


def _pearson3(x: Array, skew: Array) -> Array:
    half = np.where(np.abs(skew) < 1e-8, 5e-9, skew / 2)
    shape, w = half**-2.0, x * half
    # Stirling's series keeps the digits that the gamma law loses as it nears the normal.
    series = -np.log(2 * np.pi) / 2 - (1 - 1 / (30 * shape**2)) / (12 * shape)
    direct = (shape - 0.5) * np.log(shape) - shape - special.gammaln(shape)
    return np.asarray(np.where(shape > 100, series, direct) + (shape - 1) * np.log1p(w) - shape * w)


def _exponential_normal(x: Array, k: Array) -> Array:
    # SciPy's form cancels as k nears 0, and then gives any height at all.
    u = (1 / k - x) / np.sqrt(2)
    held = np.maximum(u, -6.0)
    logs = np.log(special.erfcx(held) / (2 * k))
    return np.asarray(logs + np.where(u < held, (0.5 / k - x) / k - held**2, -x * x / 2))


def _skew_normal(x: Array, a: Array) -> Array:
    return np.asarray(special.log_ndtr(a * x) - x * x / 2 + np.log(2 / np.pi) / 2)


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


def _skellam(k: Array, mu1: Array, mu2: Array) -> Array:
    """Return log(e^(−μ₁−μ₂) μ^|k| S(|k|)), where S(m) = Σⱼ (μ₁μ₂)ʲ/(j!(j + m)!)."""
    if not np.abs(k).max() <= 12 * k.shape[-1]:
        from scipy import stats

        return np.asarray(stats.skellam.logpmf(k, mu1, mu2))
    product, sizes = np.broadcast_to(mu1 * mu2, (*k.shape[:-1], 1)), np.abs(k).astype(np.intp)
    z, last = 2 * np.sqrt(product), int(sizes.max()) + 1
    # The ratios S(m)/S(m − 1) follow a recurrence that is stable downward, from Bessel's function.
    ratio = special.ive(last, z) / special.ive(last - 1, z) * 2 / z
    ratio = np.where(ratio > 0, ratio, 2 / (last + np.hypot(last, z)))
    logs = np.empty((*k.shape[:-1], last))
    logs[..., :1] = np.log(special.i0e(z)) - (np.sqrt(mu1) - np.sqrt(mu2)) ** 2
    for m in range(last - 1, 0, -1):
        ratio = 1 / (m + product * ratio)
        logs[..., m : m + 1] = np.log(ratio)
    powers = sizes * np.where(k < 0, np.log(mu2), np.log(mu1))
    return np.asarray(np.take_along_axis(logs.cumsum(axis=-1), sizes, axis=-1) + powers)


DENSITIES: dict[str, Callable[..., Array]] = {
    "t": _student,
    "genextreme": _extreme_value,
    "genpareto": _pareto,
    "gennorm": _generalised_normal,
    "burr12": _burr12,
    "fisk": lambda x, c: _burr12(x, c, np.ones(1)),
    "lomax": lambda x, c: np.where(x < 0, -np.inf, np.log(c) - (c + 1) * np.log1p(x)),
    "pearson3": _pearson3,
    "exponnorm": _exponential_normal,
    "skewnorm": _skew_normal,
    "nbinom": _negative_binomial,
    "skellam": _skellam,
}
