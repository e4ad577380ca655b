"""Exact enclosures of small formulas that use an operand twice. They are rules as in `intervals`.

Each is monotone in one operand while the other is held, so its extremes lie at a few known points.
"""

import math

import numpy as np

from possibly.numerics import intervals as iv
from possibly.numerics.arrays import EPSILON, Array
from possibly.numerics.intervals import ENTIRE, OUT


def share(a: Array, b: Array) -> Array:
    """Return a/(a + b). Where the divisor may be zero, only like signs still bound it."""
    a, b = np.broadcast_arrays(a, b)
    sums = a[:, None] + b
    ends = iv.span(a[:, None] / sums)
    plain = (sums[0, 0] > 0) & (sums[1, 1] < np.inf) | (sums[1, 1] < 0) & (sums[0, 0] > -np.inf)
    if plain.all():
        return ends
    alike = (np.minimum(a[0], b[0]) >= 0) | (np.maximum(a[1], b[1]) <= 0)
    inverse = 1 / (1 + iv.magnitude(b)[::-1] / iv.magnitude(a))
    inverse = np.where(np.isnan(inverse), np.maximum(OUT, 0), inverse)
    total = iv.proper(a + b)
    return np.where(plain, ends, np.where(alike, inverse, iv.divide_slope(a, total)))


def root(a: Array, b: Array) -> Array:
    """Return √(a² + b) for numbers, or 0 beyond its domain, with no overflow or cancellation."""
    side = np.sqrt(np.abs(b))
    if (b >= 0).all():
        return np.asarray(np.hypot(a, side))
    lower = np.sqrt(np.maximum(np.abs(a) - side, 0.0)) * np.sqrt(np.abs(a) + side)
    return np.where(b >= 0, np.hypot(a, side), lower)


def gap(a: Array, b: Array) -> Array:
    """Return √(a² + b) − a for numbers."""
    length = root(a, b)
    return np.where((a > 0) & (length > 0), b / (length / 2 + a / 2) / 2, length - a)


def _loosened(b: Array) -> Array:
    """Allow for the rounding of √|b|, which a difference would magnify."""
    return np.asarray(b + np.abs(b) * OUT * 4 * EPSILON)


def root_gap(a: Array, b: Array) -> Array:
    """Return √(a² + b) − a, which rises with b, and turns in a only at the edge of its domain."""
    a, b = np.broadcast_arrays(a, _loosened(b))
    ends, turns = gap(a[::-1], b), b < 0
    if turns.any():
        edge = np.minimum(np.maximum(np.sqrt(np.maximum(-b, 0.0)), a[0]), a[1])
        ends = np.where(turns, iv.hull(ends, iv.hull(gap(a, b), gap(edge, b))), ends)
    return np.where(np.isnan(ends), ENTIRE, ends)


def root_share(a: Array, b: Array) -> Array:
    """Return a/√(a² + b). Where the divisor may be zero, it counts both sides of the kink."""
    a, b = np.broadcast_arrays(a, _loosened(b))
    lengths = root(a[:, None], b)
    ends = iv.span(a[:, None] / lengths)
    plain = (root(iv.magnitude(a)[0], b[0]) > 1e-150) & (lengths[:, 1] < np.inf).all(axis=0)
    if plain.all():
        return ends
    signs = np.where(iv.touches_zero(a), OUT, np.maximum(np.sign(a) * OUT, 0) * OUT)
    return np.where(plain, ends, np.where(b[0] >= 0, signs, ENTIRE))


def hypot(a: Array, b: Array) -> Array:
    return np.asarray(np.hypot(iv.magnitude(a), iv.magnitude(b)))


def _secants(top: Array, bottom: Array, mean: Array) -> tuple[Array, Array]:
    # A mean of slopes that is not finite may have crossed a pole or left a domain.
    quotient = np.where(iv.touches_zero(bottom), ENTIRE, iv.divide_slope(top, bottom))
    return quotient, np.where(np.isfinite(mean).all(axis=0), mean, ENTIRE)


def secant(top: Array, bottom: Array, mean: Array) -> Array:
    """Return a quotient that is also known to lie within `mean`, even where it is 0/0."""
    return iv.meet(*_secants(top, bottom, mean))


def by_quotient(top: Array, bottom: Array, mean: Array) -> Array:
    """Return exactly 1 where the quotient is the narrower form of a secant, and else 0."""
    quotient, mean = _secants(top, bottom, mean)
    # At 0/0 the dividend is flat along the other inputs, although the limit is not.
    by_mean = iv.touches_zero(bottom) | (mean[1] - mean[0] < quotient[1] - quotient[0])
    return np.asarray(np.ones((2, 1)) * ~by_mean)


def x_log_x(x: Array) -> Array:
    """Return x log x for numbers, with its limit at zero."""
    return np.asarray(x * np.log(np.where(x == 0, 1.0, x)))


def xlogx(a: Array) -> Array:
    """Return x log x over x ≥ 0, which is least at 1/e."""
    a = np.maximum(a, 0.0)
    lowest = np.minimum(np.maximum(1 / math.e, a[0]), a[1])
    return np.array([x_log_x(lowest), x_log_x(a).max(axis=0)])
