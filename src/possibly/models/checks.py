"""Turning what users pass as data into arrays, with errors that name the cause."""

from typing import Any

import numpy as np

from possibly.inference.counting import MAX_COUNT
from possibly.numerics.arrays import Array, Mask, real_array

MAX_ROWS = 10**7
_TOO_MANY = f"{{}} has {{:,}} values, past the limit of {MAX_ROWS:,}."


def is_censored(data: Any) -> bool:
    return hasattr(data, "num_censored")


def sample(data: Any, name: str = "data", *, least: int = 1) -> Array:
    """Return a flat copy of at least so many finite numbers."""
    if is_censored(data):
        raise TypeError(
            "This model takes no censored data. Use Exponential, LogNormal, Weibull or a "
            "continuous family through from_scipy."
        )
    if (size := getattr(data, "size", 0)) > MAX_ROWS:
        raise ValueError(_TOO_MANY.format(name, size))
    values = real_array(data, name)
    if values.ndim > 1 and values.size != max(values.shape):
        raise ValueError(f"{name} must be one column of numbers, got shape {values.shape}.")
    if values.size < least:
        raise ValueError(f"This model needs {least} or more values in {name}, got {values.size}.")
    if values.size > MAX_ROWS:
        raise ValueError(_TOO_MANY.format(name, values.size))
    return values.flatten()


def pair(data: Any, *, least: int) -> tuple[Array, Array]:
    """Return the two samples of ``(x, y)``, or of a table with two columns."""
    if getattr(data, "shape", ())[1:] == (2,) and (len(data) > 2 or hasattr(data, "columns")):
        data = real_array(data, "data").T
    if not hasattr(data, "__len__") or len(data) != 2 or hasattr(data, "columns"):
        raise ValueError("This model needs its data as a pair of samples, (x, y), or two columns.")
    x, y = data
    return sample(x, "x", least=least), sample(y, "y", least=least)


def require(inside: Mask, values: Array, name: str, support: str) -> None:
    """Refuse values outside the model's support."""
    if not inside.all():
        index = int(np.argmin(inside))
        raise ValueError(
            f"{name} has {values.flat[index]:g} at position {index}, outside the model's support: "
            f"it must be {support}. Correct the value or choose another model."
        )


def positive(values: Array, name: str = "data") -> Array:
    require(values > 0, values, name, "positive")
    return values


def counts(values: Array, name: str = "data") -> Array:
    require((values >= 0) & (values == np.round(values)), values, name, "a whole number, 0 or more")
    if values.sum() > MAX_COUNT:
        raise ValueError(f"{name} sums to {values.sum():,.0f}, past the limit of {MAX_COUNT:,}.")
    return values


def varying(values: Array, name: str = "data") -> Array:
    if np.ptp(values) == 0:
        raise ValueError(
            f"All values of {name} are equal, so the likelihood is unbounded as the spread "
            "shrinks to 0. This model needs at least two different values."
        )
    return values
