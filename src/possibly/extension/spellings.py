"""NumPy's and SciPy's functions, written in the few that a tape records."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special


def _arctan2(y: Any, x: Any) -> Any:
    return np.where(y >= 0, y.angle(x), -(-y).angle(x))


def _rint(a: Any) -> Any:
    # A half goes to the even side: up from an odd number, and down from an even one.
    return np.floor((a + 0.5) / 2) + np.ceil((a - 0.5) / 2)


def _sign(a: Any) -> Any:
    # The minimum changes no number, but passes on a NaN, which comparisons do not.
    return np.minimum((a > 0) - (a < 0), abs(a) + 2)


def _trunc(a: Any) -> Any:
    return np.floor(np.maximum(a, 0)) + np.ceil(np.minimum(a, 0))


def _reflected(a: Any) -> Any:
    """Return Γ(a)·Γ(1 − a)."""
    return math.pi / np.sin(math.pi * a)


def _gamma(a: Any) -> Any:
    return np.where(a > 0, np.exp(a.log_gamma()), _reflected(a) / np.exp((1 - a).log_gamma()))


def _gammaln(a: Any) -> Any:
    return np.where(a > 0, a.log_gamma(), np.log(abs(_reflected(a))) - (1 - a).log_gamma())


# Functions of single numbers, by the name of their ufunc. Every operand is a symbol.
FORMULAS: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(["positive", "conjugate"], lambda a: a),
    **dict.fromkeys(["radians", "deg2rad"], lambda a: a * (math.pi / 180)),
    **dict.fromkeys(["degrees", "rad2deg"], lambda a: a * (180 / math.pi)),
    "fabs": abs,
    "fmax": np.maximum,
    "fmin": np.minimum,
    "square": lambda a: a**2,
    "reciprocal": lambda a: 1 / a,
    "exp2": lambda a: 2**a,
    "exp10": lambda a: 10**a,
    "hypot": lambda a, b: np.sqrt(a**2 + b**2),
    "logaddexp": lambda a, b: np.maximum(a, b) + np.log1p(np.exp(-abs(a - b))),
    "logaddexp2": lambda a, b: np.maximum(a, b) + np.log2(1 + 2 ** -abs(a - b)),
    "arctan2": _arctan2,
    "ceil": lambda a: -np.floor(-a),
    "rint": _rint,
    "trunc": _trunc,
    "fmod": lambda a, b: np.sign(a) * (abs(a) % abs(b)),
    "sign": _sign,
    "copysign": lambda a, b: np.where(b < 0, -abs(a), abs(a)),
    "heaviside": lambda a, b: np.where(a > 0, 1.0, np.where(a < 0, 0.0, b + _sign(a))),
    "clip": lambda a, low, high: np.minimum(np.maximum(a, low), high),
    "equal": lambda a, b: ~(a != b),
    "sinc": lambda a: (np.sin(math.pi * a) / (math.pi * a)).patched(a, 1),
    "expit": lambda a: 1 / (1 + np.exp(-a)),
    "log_expit": lambda a: np.minimum(a, 0) - np.log1p(np.exp(-abs(a))),
    "logit": lambda a: np.log(a) - np.log1p(-a),
    "exprel": lambda a: (np.expm1(a) / a).patched(a, 1),
    "boxcox": lambda a, b: (np.expm1(b * np.log(a)) / b).patched(b, np.log(a)),
    "xlogy": lambda a, b: (a * np.log(b)).patched(a, 0),
    "xlog1py": lambda a, b: (a * np.log1p(b)).patched(a, 0),
    "entr": lambda a: -special.xlogy(a, a),
    "gamma": _gamma,
    "gammaln": _gammaln,
    "beta": lambda a, b: special.gamma(a) * special.gamma(b) / special.gamma(a + b),
    "betaln": lambda a, b: special.gammaln(a) + special.gammaln(b) - special.gammaln(a + b),
}


def _norm(a: Any, ord: Any = None, axis: Any = None) -> Any:
    if ord is not None and np.ndim(a) > 1 and axis is None:
        raise TypeError("The norm of a matrix is not traced.")
    if ord in (np.inf, -np.inf):
        return (np.max if ord > 0 else np.min)(abs(a), axis=axis)
    power = 2 if ord is None else ord
    return np.sum(a**2 if power == 2 else abs(a) ** power, axis=axis) ** (1 / power)


def _interp(x: Any, xp: Any, fp: Any) -> Any:
    """Join points by straight lines, as the sum of a ramp between each pair."""
    knots = np.asarray(xp, dtype=float).tolist()
    if (np.diff(knots) <= 0).any():
        raise TypeError("A table that steps is not traced.")
    fp = [1.0 * height for height in fp]
    pieces = zip(knots, knots[1:], fp, fp[1:], strict=False)
    return fp[0] + sum((np.clip(x, a, b) - a) / (b - a) * (v - u) for a, b, u, v in pieces)


def _select(conditions: Any, choices: Any, default: Any = 0) -> Any:
    for condition, choice in reversed([*zip(conditions, choices, strict=True)]):
        default = np.where(condition, choice, default)
    return default


def _round(a: Any, decimals: int = 0) -> Any:
    return np.rint(a * 10.0**decimals) / 10.0**decimals


def _variance(a: Any, axis: Any = None, ddof: float = 0) -> Any:
    a, axis = (a.ravel(), 0) if axis is None else (np.moveaxis(a, axis, 0), 0)
    return np.sum((a - np.sum(a, axis) / len(a)) ** 2, axis) / (len(a) - ddof)


# Functions of arrays whose own code needs plain numbers.
FUNCTIONS: dict[Callable[..., Any], Callable[..., Any]] = {
    np.linalg.norm: _norm,
    np.interp: _interp,
    np.select: _select,
    np.var: _variance,
    np.std: lambda *args, **options: np.sqrt(_variance(*args, **options)),
    **dict.fromkeys([np.round, np.around], _round),
}
