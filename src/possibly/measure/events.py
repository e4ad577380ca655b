"""Events, and reading what users pass as an event on a given space."""

import math
from collections.abc import Callable, Hashable, Set
from dataclasses import dataclass
from typing import Any

import numpy as np

from possibly.measure.contour import FiniteContour, LineContour, VectorContour
from possibly.measure.sets import LabelSet, Piece, RealSet, as_real_set
from possibly.numerics.arrays import real, real_array


def between(low: float, high: float) -> RealSet:
    """Return the closed event low ≤ X ≤ high.

    >>> between(0, 1) | above(5)
    [0, 1] ∪ (5, inf)
    """
    low, high = real(low, "low", infinite=True), real(high, "high", infinite=True)
    if low > high:
        raise ValueError(f"between needs low ≤ high, got {low:g} and {high:g}. Swap them.")
    return RealSet.closed([(low, high)])


def above(limit: float) -> RealSet:
    """Return the open event X > limit; ``~below(limit)`` is X ≥ limit."""
    return RealSet([Piece(real(limit, "limit", infinite=True), math.inf, low_closed=False)])


def below(limit: float) -> RealSet:
    """Return the open event X < limit; ``~above(limit)`` is X ≤ limit."""
    return RealSet([Piece(-math.inf, real(limit, "limit", infinite=True), high_closed=False)])


@dataclass(frozen=True, eq=False)
class Predicate:
    """The event that a function of one point is true, joined with ``|``, ``&`` and ``~``."""

    holds: Callable[[Any], Any]

    def __call__(self, x: Any) -> Any:
        return self.holds(x)

    def __contains__(self, x: Any) -> bool:
        return bool(self.holds(x))

    def __invert__(self) -> "Predicate":
        return Predicate(lambda x: np.logical_not(self(x)))

    def __or__(self, other: Callable[[Any], Any]) -> "Predicate":
        return Predicate(lambda x: np.logical_or(self(x), other(x)))

    def __and__(self, other: Callable[[Any], Any]) -> "Predicate":
        return Predicate(lambda x: np.logical_and(self(x), other(x)))

    __ror__ = __or__
    __rand__ = __and__


class VectorRegion(Predicate):
    """A cut of a vector's contour or, with `outside`, all that is not in that cut."""

    def __init__(
        self, contour: VectorContour, alpha: float, *, strict: bool = False, outside: bool = False
    ) -> None:
        super().__init__(self._holds)
        self.contour, self.alpha, self.strict, self.outside = contour, alpha, strict, outside

    def _holds(self, x: Any) -> bool:
        point = real_array(x, "the point")
        if point.shape != (self.contour.dimension,):
            raise ValueError(
                f"A point needs {self.contour.dimension} coordinates, got shape {point.shape}."
            )
        if self.alpha == 0:
            inside = self.contour.slack(point[None], 0.0)[0] >= 0
        else:
            height = self.contour.values(point[None])[0]
            inside = height > self.alpha if self.strict else height >= self.alpha
        return bool(inside) != self.outside

    def own_possibility(self) -> float:
        """Return this event's possibility under the contour that it was cut from."""
        return self.alpha if self.outside else float(self.alpha < 1 or not self.strict)

    def __invert__(self) -> "VectorRegion":
        return VectorRegion(self.contour, self.alpha, strict=self.strict, outside=not self.outside)

    def __repr__(self) -> str:
        sign = [["≥", ">"], ["<", "≤"]][self.outside][self.strict]
        return f"{{({', '.join(self.contour.names)}): contour {sign} {self.alpha:g}}}"


Region = RealSet | LabelSet | VectorRegion
Event = RealSet | Set[Hashable] | Callable[[Any], Any]


def finite_event(contour: FiniteContour, event: Event) -> LabelSet:
    """Return the labels in an event."""
    labels = contour.heights
    if isinstance(event, RealSet):
        if not contour.numeric:
            raise TypeError("These labels are not numbers. Write the event as a set of labels.")
        return LabelSet((label for label in labels if label in event), labels)
    if isinstance(event, Set):
        unknown = [label for label in event if label not in labels]
        if unknown and not (contour.numeric or isinstance(event, LabelSet)):
            raise ValueError(
                f"{unknown[0]!r} is not a label of this contour. Its labels: {list(labels)!r:.200}"
            )
        return LabelSet((label for label in labels if label in event), labels)
    if callable(event):
        return LabelSet(filter(event, labels), labels)
    raise TypeError(f"An event here is a set of labels, got {event!r}. For one label, use {{...}}.")


def line_event(contour: LineContour, event: Event) -> RealSet:
    """Return an event as a subset of the contour's line."""
    if (subset := as_real_set(event)) is None:
        raise TypeError(
            "An event on the line is made of between(), above() and below(), or is a set of "
            f"numbers, got {event!r}."
        )
    return contour.restrict(subset)
