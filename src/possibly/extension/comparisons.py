"""How near a predicate that cannot be traced comes to changing its answer.

Most predicates compare something with a limit. In a copy of the predicate, each number that it
names is replaced by an equal one that notes what it is compared with.
"""

import operator
from collections.abc import Callable
from dataclasses import replace
from types import CellType, FunctionType
from typing import Any

import numpy as np

from possibly.measure.events import Predicate

_DEEPEST = 8


def _limit_type(gaps: list[float]) -> type[np.float64]:
    """Return a kind of number whose comparisons add to `gaps`."""

    def noting(compare: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
        def method(limit: Any, other: Any) -> Any:
            gaps.append(float(np.abs(other - float(limit)).min()))
            return compare(float(limit), other)

        return method

    # Python asks a subclass first, on whichever side of the comparison it stands.
    methods = {
        name: noting(getattr(operator, name)) for name in ("__lt__", "__le__", "__gt__", "__ge__")
    }
    index = {"__index__": lambda limit: int(float(limit)), "__hash__": np.float64.__hash__}
    return type("Limit", (np.float64,), methods | index)


def _watched(value: Any, limit: type[np.float64], depth: int) -> Any:
    """Return a number as a limit, and a function as a copy whose numbers are limits."""
    if type(value) in (int, float, np.float64):
        return limit(value)
    if type(value) is Predicate:
        return replace(value, holds=_watched(value.holds, limit, depth))
    if not (depth and isinstance(value, FunctionType)):
        return value
    code, names = value.__code__, value.__globals__
    named = {name: _watched(names[name], limit, 0) for name in code.co_names if name in names}
    constants, defaults, closed = (
        tuple(_watched(each, limit, depth - 1) for each in values)
        for values in (
            code.co_consts,
            value.__defaults__ or (),
            [cell.cell_contents for cell in value.__closure__ or ()],
        )
    )
    cells = tuple(map(CellType, closed))
    copy = FunctionType(code.replace(co_consts=constants), names | named, None, defaults, cells)
    copy.__kwdefaults__ = value.__kwdefaults__
    return copy


class Gauge:
    """Tells how far a point is from each limit. It only guides: the predicate itself decides."""

    def __init__(self, holds: Callable[[Any], Any]) -> None:
        self._holds, self._gaps = holds, list[float]()
        self._copy: Callable[[Any], Any] | None = None

    def gaps(self, point: Any) -> list[float]:
        """Return the distance from the limit at each comparison made, in order."""
        self._gaps.clear()
        try:
            self._copy = self._copy or _watched(self._holds, _limit_type(self._gaps), _DEEPEST)
            self._copy(point)
        except Exception:  # A limit cannot stand in for every whole number.
            return []
        return self._gaps.copy()
