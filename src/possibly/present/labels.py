"""Labels as JSON that keeps their types. Only the types listed here are ever constructed."""

import datetime
from collections.abc import Callable, Hashable
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

_MOST_DEPTH = 20
_CONTAINERS: dict[str, Callable[[Any], Hashable]] = {"tuple": tuple, "frozenset": frozenset}
# How each other type is written as text, and read back.
_SCALARS: dict[type, tuple[Callable[[Any], str], Callable[[str], Hashable]]] = {
    float: (repr, float),
    complex: (repr, complex),
    bytes: (bytes.hex, bytes.fromhex),
    Decimal: (str, Decimal),
    Fraction: (
        lambda x: f"{x.numerator}/{x.denominator}",
        lambda text: Fraction(*map(int, text.split("/"))),
    ),
    **{
        kind: (kind.isoformat, kind.fromisoformat)
        for kind in (datetime.date, datetime.time, datetime.datetime)
    },
}
_READERS = {kind.__name__.lower(): read for kind, (_, read) in _SCALARS.items()}


def encode(label: Any) -> Any:
    """Return a label as JSON; a NumPy scalar becomes the Python value that it equals."""
    if isinstance(label, np.number | np.str_ | np.bool_):
        label = label.item()
    kind = type(label)
    if label is None or kind in (str, int, bool):
        return label
    if kind in _SCALARS:
        return {kind.__name__.lower(): _SCALARS[kind][0](label)}
    if kind in _CONTAINERS.values():
        return {kind.__name__: [encode(part) for part in label]}
    raise TypeError(
        f"A label of type {kind.__name__} cannot be saved. Use text, numbers, dates, or tuples or "
        "frozensets of them."
    )


def decode(data: Any, depth: int = 0) -> Hashable:
    """Return the label that `encode` wrote."""
    if data is None or isinstance(data, str | int | float):
        return data
    if isinstance(data, dict) and len(data) == 1 and depth < _MOST_DEPTH:
        ((kind, value),) = data.items()
        if kind in _CONTAINERS and isinstance(value, list):
            return _CONTAINERS[kind](decode(part, depth + 1) for part in value)
        if kind in _READERS and isinstance(value, str):
            return _READERS[kind](value)
    raise ValueError("a label is of no known type")
