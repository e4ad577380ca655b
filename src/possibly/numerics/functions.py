"""Calling a user's function on many points at once."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from possibly.numerics.arrays import Array, ArrayFunction
from possibly.numerics.signatures import argument_names


def quietly(function: Callable[[Array], Any]) -> ArrayFunction:
    """Wrap a function that is probed far into the tails, where overflow is expected."""

    def call(x: Array) -> Array:
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            return np.asarray(function(x), dtype=float)

    return call


def on_arrays(function: Callable[[Any], Any], typical: Array, name: str) -> ArrayFunction:
    """Return `function` as a map from an array of points to one number each.

    It may be written for arrays, for one point, or with an argument for each coordinate. A call on
    the whole array, or on its columns, is used if it agrees with calls point by point at a few
    `typical` points; otherwise it is looped.
    """
    if typical.ndim > 1 and len(argument_names(function)) == typical.shape[1] > 1:
        return on_arrays(lambda point: function(*np.transpose(point)), typical, name)
    # Never as many points as coordinates, so that rows and columns cannot be mistaken.
    size = 6 if typical.shape[1:] == (5,) else 5
    sample = typical[np.linspace(0, len(typical) - 1, size).astype(int)]

    def one(point: Any, *undefined: type[Exception]) -> float:
        meaningless: tuple[type[Exception], ...] = (OverflowError, ZeroDivisionError, *undefined)
        try:
            return float(np.asarray(function(point), dtype=float).item())
        except meaningless:
            return np.nan

    forms = [
        quietly(lambda x: np.reshape(function(x), len(x))),
        quietly(lambda x: np.reshape(function(x.T), len(x))),
    ]
    expected, failure = _attempt(quietly(lambda x: [one(point) for point in x]), sample)
    for form in forms:
        got, _ = _attempt(form, sample)
        if got is not None and (
            expected is None or np.allclose(got, expected, rtol=1e-9, atol=0, equal_nan=True)
        ):
            return form
    if expected is None:
        raise ValueError(
            f"{name} must return one number for each point, but it failed with: {failure!r}"
        ) from failure
    # Away from the typical points, math.log(0) and its like mean what NumPy's NaN does.
    return quietly(lambda x: [one(point, ValueError) for point in x])


def without_gaps(function: ArrayFunction, toward: Array | float) -> ArrayFunction:
    """Let a lone NaN, such as that of sin(x)/x at 0, take the value beside it."""

    def filled(x: Array) -> Array:
        values = np.array(function(x))
        for side in (toward, np.inf):
            if (gap := np.isnan(values)).any():
                values[gap] = function(np.nextafter(x[gap], side))
        return values

    return filled


def _attempt(form: ArrayFunction, sample: Array) -> tuple[Array | None, Exception | None]:
    try:
        return form(sample), None
    except Exception as failure:  # Whatever it raises, the function is not of this form.
        return None, failure
