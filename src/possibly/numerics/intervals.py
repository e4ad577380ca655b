"""Interval arithmetic on batches, rounded outward without touching the rounding mode.

An interval array has shape (2, n): the low ends above the high ends. A low end is never +inf, and
a high end never −inf. The rules below give the range to within the rounding of NumPy's functions;
`outward` applies one and widens its result past that rounding. Call it under `watching()`.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np

from possibly.numerics.arrays import EPSILON, Array, ArrayFunction, Mask

Rule = Callable[..., Array]

OUT = np.array([[-1.0], [1.0]])
ENTIRE = OUT * np.inf
_TINY = float(np.finfo(float).tiny)
_HUGE = float(np.finfo(float).max)
_WIDEN = {ulps: OUT * ulps * EPSILON for ulps in (1, 2, 4, 8, 16, 1024, 4096)}


def watching() -> np.errstate:
    """Return the floating-point state in which `outward` notices overflow and underflow."""
    return np.errstate(over="raise", under="raise", invalid="ignore", divide="raise")


def outward(rule: Rule, ulps: int, operands: Sequence[Array], numbers: Sequence[float]) -> Array:
    """Return an enclosure from a rule that errs by at most `ulps`. An exact zero stays zero."""
    try:
        ends = rule(*operands, *numbers)
        return ends + np.abs(ends) * _WIDEN[ulps] if ulps else ends
    except FloatingPointError:
        with np.errstate(all="ignore"):
            ends = rule(*operands, *numbers)
            # The operands' signs tell a zero that underflowed from a true one.
            signs = np.where(ends == 0, rule(*map(np.sign, operands), *numbers), ends)
            ends = np.where(np.abs(ends) < _TINY, (signs * OUT > 0) * OUT * _TINY, ends)
            ends = proper(ends)
            return np.asarray(ends + np.abs(ends) * _WIDEN[ulps] if ulps else ends)


def proper(ends: Array) -> Array:
    """Return ends with no low one at +inf, and no high one at −inf."""
    return np.asarray(np.maximum(ends * OUT, -_HUGE) * OUT)


def _pair(low: Array, high: Array) -> Array:
    return np.array([low, high], dtype=float)


def touches_zero(a: Array) -> Mask:
    return np.asarray((a[0] <= 0) & (a[1] >= 0))


def meet(a: Array, b: Array) -> Array:
    return np.asarray(np.minimum(a * OUT, b * OUT) * OUT)


def hull(a: Array, b: Array) -> Array:
    return np.asarray(np.maximum(a * OUT, b * OUT) * OUT)


def subtract(a: Array, b: Array) -> Array:
    return a - b[::-1]


def negative(a: Array) -> Array:
    return -a[::-1]


def scale(a: Array, factor: float) -> Array:
    return a * factor if factor > 0 else a[::-1] * factor


def span(corners: Array) -> Array:
    """Return the least and the most of values of shape (2, 2, n), leaving out any NaN."""
    corners = corners.reshape(4, -1)
    ends = np.empty((2, corners.shape[1]))
    np.fmin.reduce(corners, out=ends[0])
    np.fmax.reduce(corners, out=ends[1])
    return ends


def multiply(a: Array, b: Array) -> Array:
    ends = span(a[:, None] * b)
    ends[ends != ends] = 0.0  # Zero times the whole line.
    return ends


def divide(a: Array, b: Array) -> Array:
    """Return a / b. A divisor that ends at zero is taken to approach it from its own side."""
    pole = touches_zero(b)
    if not pole.any():
        return multiply(a, 1 / b[::-1])
    b = np.where(b == 0, OUT * -0.0, b)
    across = pole & (np.signbit(b[0]) != np.signbit(b[1]))
    # Even 0/0 may stand for any limit.
    return np.where(
        (b == 0).all(axis=0), ENTIRE, multiply(a, np.where(across, ENTIRE, 1 / b[::-1]))
    )


def divide_slope(a: Array, b: Array) -> Array:
    """Return a / b as a slope, which says nothing once the divisor reaches zero."""
    return multiply(a, np.where(touches_zero(b), ENTIRE, 1 / b[::-1]))


def divide_by_positive(a: Array, b: Array) -> Array:
    """Return a / b over the part of b that is above zero."""
    inverse = 1 / (np.maximum(b[::-1], 0.0) + 0.0)
    np.minimum(inverse[0], _HUGE, out=inverse[0])
    return multiply(a, inverse)


def magnitude(a: Array) -> Array:
    ends = np.maximum(a, -a[::-1])
    np.maximum(ends[0], 0.0, out=ends[0])
    return ends


def power(a: Array, exponent: float) -> Array:
    """Return a**exponent for a positive whole exponent, or over a ≥ 0 for a fractional one."""
    if exponent == 2:
        return np.square(magnitude(a))
    if exponent % 2 == 0:
        return magnitude(a) ** exponent
    if exponent % 1 == 0:
        return np.copysign(np.abs(a) ** exponent, a)
    return (np.maximum(a if exponent > 0 else a[::-1], 0.0) + 0.0) ** exponent


def general_power(a: Array, b: Array) -> Array:
    """Return a**b, which is monotone in |a| and in b. A negative a needs a whole b."""
    corners = (magnitude(a)[:, None] ** b).reshape(4, -1)
    least, most = corners.min(axis=0), corners.max(axis=0)
    signed = (a[0] < 0) & (np.floor(b[1]) >= b[0]) & ~((b[0] == b[1]) & (b[0] % 2 == 0))
    odd = np.copysign(np.abs(a) ** b[0], a)
    exact = (b[0] == b[1]) & ((b[0] > 0) | (a[1] < 0))
    either = np.where(exact, np.sort(odd, axis=0), OUT * most)
    return np.where(signed, either, _pair(least, most))


def rising(function: ArrayFunction, low: float = -np.inf, high: float = np.inf) -> Rule:
    """Return the rule of an increasing function, over the part of an interval in its domain."""
    if low == -np.inf and high == np.inf:
        return function
    return lambda a: function(np.minimum(np.maximum(a, low), high))


def _holds_multiple(turns: Array, offset: float) -> Mask:
    """Return whether an interval of turns may hold a whole number plus `offset`."""
    reach = turns - offset + OUT * (4 * EPSILON * (1 + np.abs(turns)))
    return np.asarray(np.floor(reach[1]) >= reach[0])


def _wave(function: ArrayFunction, crest: float) -> Rule:
    def rule(a: Array) -> Array:
        ends, turns = function(a), a / (2 * math.pi)
        return _pair(
            np.where(_holds_multiple(turns, crest + 0.5), -1.0, np.minimum(*ends)),
            np.where(_holds_multiple(turns, crest), 1.0, np.maximum(*ends)),
        )

    return rule


sine, cosine = _wave(np.sin, 0.25), _wave(np.cos, 0.0)


def tangent(a: Array) -> Array:
    return np.where(_holds_multiple(a / math.pi, 0.5), ENTIRE, np.tan(a))


def angle(y: Array, x: Array) -> Array:
    """Return arctan2(y, x) over y ≥ 0, where it is monotone in each while the other is held."""
    return span(np.arctan2(np.maximum(y, 0.0)[:, None] + 0.0, x + 0.0))


def floor_divide(a: Array, divisor: float) -> Array:
    """Return ⌊a/divisor⌋ for a positive divisor, exactly unless it is huge."""
    rough = a / divisor
    return np.where(np.abs(rough) < 1e15, a // divisor, rough * (1 + OUT * np.sign(rough) * 1e-14))


def wraps(a: Array, divisor: float) -> Mask:
    """Return whether a multiple of a positive divisor lies in an interval, ends included."""
    low, high = floor_divide(a, divisor)
    return np.asarray(~(low == high) | (a[0] % divisor == 0))


def remainder(a: Array, divisor: float) -> Array:
    low, high = floor_divide(a, divisor)
    return np.where(low == high, a % divisor, np.maximum(OUT, 0) * divisor)


def choose(condition: Array, a: Array, b: Array) -> Array:
    """Return a where a condition of 0 or 1 is surely 1, b where it is surely 0, else both."""
    return np.where(condition[0] > 0, a, np.where(condition[1] > 0, hull(a, b), b))


def sign_slope(a: Array) -> Array:
    """Return the slopes of |a|, counting both sides of a kink that a only touches."""
    return np.where(a * OUT >= 0, OUT, -OUT)


def spike(where: Mask, low: float) -> Array:
    """Return the slope across a jump, from `low` to infinity, and zero away from it."""
    return np.where(where, np.array([[low], [np.inf]]), 0.0)
