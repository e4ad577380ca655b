"""Reading which quantity of a vector a user means."""

import numbers
from collections.abc import Callable, Mapping
from typing import Any

from possibly.measure.contour import VectorContour
from possibly.numerics.signatures import argument_names


def quantities_of(contour: VectorContour) -> Mapping[str, Callable[[Any], Any]]:
    """Return the named functions of a vector, other than its coordinates."""
    return getattr(contour, "quantities", {})


def index_of(contour: VectorContour, quantity: Any) -> int:
    """Return the position of a coordinate that is given by name or by position."""
    if isinstance(quantity, numbers.Integral) and not isinstance(quantity, bool):
        if -contour.dimension <= int(quantity) < contour.dimension:
            return int(quantity) % contour.dimension
        raise ValueError(
            f"The vector has {contour.dimension} coordinates, counted from 0; got {quantity}."
        )
    if not isinstance(quantity, str):
        raise TypeError(f"Choose one quantity by name, position or function, got {quantity!r:.80}.")
    if quantity not in contour.names:
        known = [*contour.names, *quantities_of(contour)]
        raise ValueError(f"No quantity is called {quantity!r}. Choose from {known!r:.300}.")
    return contour.names.index(quantity)


def of_whole_vector(contour: VectorContour, function: Callable[..., Any]) -> Callable[[Any], Any]:
    """Return a function of the vector, from one that may take named quantities instead."""
    names, derived = argument_names(function), quantities_of(contour)
    known = [*contour.names, *derived]
    if not names or not set(names) <= set(known):
        if len(names) > 1:
            raise ValueError(
                f"The function's arguments {names} are not all among {known!r:.300}. Name them so, "
                "or take the whole vector as one argument."
            )
        return function

    def call(vector: Any) -> Any:
        values = (
            derived[name](vector)[()] if name in derived else vector[contour.names.index(name)]
            for name in names
        )
        return function(*values)

    return call
