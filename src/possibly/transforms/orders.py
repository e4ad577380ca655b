"""Plausibility orders: the named ones, and checking a user's own."""

from collections.abc import Callable
from typing import Any, Literal, get_args

import numpy as np

from possibly.numerics.arrays import Array, ArrayFunction
from possibly.numerics.functions import on_arrays

NamedOrder = Literal["density", "cumulative", "survival", "symmetric"]
Order = Callable[[Any], Any] | NamedOrder | None


def check_order(order: Order) -> Order:
    """Return None for the density, and any other order as it is."""
    if (
        order is None
        or callable(order)
        or (isinstance(order, str) and order in get_args(NamedOrder))
    ):
        return None if order == "density" else order
    raise ValueError(
        f"order must be a function or one of {', '.join(map(repr, get_args(NamedOrder)))}, got "
        f"{order!r}."
    )


def describe(order: Order) -> str:
    """Name an order for `Accuracy.route`."""
    return "the given order" if callable(order) else f"the {order or 'density'} order"


def user_order(order: Callable[[Any], Any], typical: Array) -> ArrayFunction:
    """Wrap an order that must be defined at `typical` points; elsewhere NaN is least plausible."""
    try:
        function = on_arrays(order, typical, "order")
    except ValueError:
        if (typical % 1).any():
            raise
        # An order of counts may use them as an index.
        function = on_arrays(lambda k: order(k.astype(np.int64)), typical, "order")
    undefined = np.isnan(function(typical))
    if undefined.any():
        raise ValueError(
            f"order gave NaN at {typical[undefined][0]}, where the quantity can lie. Make it "
            "return a number there, such as -inf for the least plausible."
        )
    return least_if_undefined(function)


def least_if_undefined(function: ArrayFunction) -> ArrayFunction:
    """Return the function with −inf in place of NaN."""
    return lambda x: np.fmax(function(x), -np.inf)
