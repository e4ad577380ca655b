"""Array types, and the checks that turn what users pass into numbers."""

import math
import numbers
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Mask = NDArray[np.bool_]
Indices = NDArray[np.intp]
ArrayFunction = Callable[[Array], Array]

EPSILON = float(np.finfo(float).eps)
# Stands in for infinity, and can still be squared.
FAR = 1e150
MAX_ROWS = 10**8


def check_length(value: Any, name: str) -> None:
    """Refuse too many rows before any of them is read."""
    shape = getattr(value, "shape", (len(value),) if isinstance(value, Sequence) else ())
    if shape and shape[0] > MAX_ROWS:
        raise ValueError(f"The limit is {MAX_ROWS:,} rows, and {name} has {shape[0]:,}. Thin it.")


def real_array(value: Any, name: str, *, infinite: bool = False) -> Array:
    """Return `value` as floats, refusing text, missing values and, by default, infinities."""
    check_length(value, name)
    if np.ma.is_masked(value):
        raise ValueError(f"{name} has masked values. Remove or fill them first.")
    try:
        raw = np.asarray(value)
        if raw.dtype.kind not in "biufO":
            raise TypeError
        array = raw.astype(np.float64, copy=False)
    except (TypeError, ValueError):
        raise TypeError(f"{name} must be made of real numbers, got {value!r:.80}.") from None
    if np.isnan(array).any() if infinite else not np.isfinite(array).all():
        bad = np.isnan(array) if infinite else ~np.isfinite(array)
        first = array[bad][0]
        cause = "NaN (a missing value)" if np.isnan(first) else f"{first}"
        if array.ndim == 0:
            raise ValueError(f"{name} is {cause}. Pass a {'' if infinite else 'finite '}number.")
        where = ", ".join(map(str, np.argwhere(bad)[0]))
        raise ValueError(f"{name} has {cause} at position {where}. Remove or replace it.")
    return array


def real(value: Any, name: str, *, infinite: bool = False) -> float:
    """Return `value` as one float."""
    if isinstance(value, float) and math.isfinite(value):
        return float(value)
    array = real_array(value, name, infinite=infinite)
    if array.ndim:
        raise TypeError(f"{name} must be one number, got an array of shape {array.shape}.")
    return float(array)


def count(value: Any, name: str, *, least: int, most: int) -> int:
    """Return `value` as a whole number within stated limits."""
    if not isinstance(value, numbers.Real) or not float(value).is_integer():
        raise ValueError(f"{name} must be a whole number, got {value!r}.")
    whole = int(float(value))
    if not least <= whole <= most:
        raise ValueError(f"{name} must lie between {least:,} and {most:,}, got {whole:,}.")
    return whole
