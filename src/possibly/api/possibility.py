"""The contour that users hold."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from possibly.measure.accuracy import Accuracy
from possibly.measure.contour import Contour, FiniteContour, LineContour, VectorContour
from possibly.measure.events import (
    Event,
    Predicate,
    Region,
    VectorRegion,
    finite_event,
    line_event,
)
from possibly.measure.levels import alpha_of, check_level
from possibly.measure.sets import LabelSet, RealSet
from possibly.numerics.arrays import Array, real_array
from possibly.present import display


class Possibility:
    """A possibility contour π on a finite space, the integers, the line or vectors.

    It is valid: P{π(X) ≤ α} ≤ α for every α, in the sense that `accuracy` states.

    >>> import possibly as ps
    >>> load = ps.triangular(8, 10, 13)
    >>> load.interval(0.5)
    (9.0, 11.5)
    >>> load.possibility(ps.above(12.25))
    0.25
    """

    __slots__ = ("_contour",)
    _contour: Contour

    def __init__(self, contour: Contour) -> None:
        object.__setattr__(self, "_contour", contour)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("A Possibility cannot be changed. Make a new one instead.")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._contour,)

    @property
    def accuracy(self) -> Accuracy:
        """The guarantee, how the contour was obtained, its assumptions and its error."""
        return self._contour.accuracy

    @property
    def name(self) -> str | None:
        """What the quantity is called in tables and plots."""
        return self._contour.name

    def contour(self, x: Any) -> Any:
        """Return π(x), on arrays too. A vector's coordinates are on the last axis."""
        contour = self._contour
        if isinstance(contour, FiniteContour):
            return _finite_heights(contour, x)
        points = real_array(x, "x", infinite=isinstance(contour, LineContour))
        if isinstance(contour, VectorContour):
            if points.shape[-1:] != (contour.dimension,):
                raise ValueError(
                    f"x needs the {contour.dimension} coordinates on its last axis, got shape "
                    f"{points.shape}."
                )
            heights = contour.values(points.reshape(-1, contour.dimension))
            return _plain(heights.reshape(points.shape[:-1]))
        assert isinstance(contour, LineContour)
        if np.isinf(points).any():
            points = np.clip(points, -1e150, 1e150)
        return _plain(contour.values(points.ravel()).reshape(points.shape))

    def standard_error(self, x: Any) -> Any:
        """Return the simulation standard error of π(x); 0 where nothing was simulated."""
        return _plain(self._contour.standard_errors(np.asarray(self.contour(x))))

    def possibility(self, event: Event) -> float:
        """Return the supremum of π over the event: an upper bound on its probability."""
        contour, subset = self._contour, self._subset(event)
        if isinstance(contour, FiniteContour) and isinstance(subset, LabelSet):
            return max((contour.heights[label] for label in subset), default=0.0)
        if isinstance(contour, LineContour) and isinstance(subset, RealSet):
            return contour.supremum(subset)
        if isinstance(subset, VectorRegion) and subset.contour is contour:
            return subset.own_possibility()
        raise TypeError("This event is not a region of this contour.")

    def necessity(self, event: Event) -> float:
        """Return 1 − the possibility of the complement: a lower bound on the probability."""
        return 1.0 - self.possibility(~self._subset(event))

    def cut(self, alpha: float) -> Region:
        """Return the region {π ≥ alpha}; at 0, the closed support."""
        return self._cut(check_level(alpha, "alpha"), strict=False)

    def region(self, confidence: float = 0.95) -> Region:
        """Return {π > 1 − confidence}, which holds the quantity with at least that probability."""
        return self._cut(alpha_of(confidence), strict=True)

    def interval(self, confidence: float = 0.95) -> tuple[float, float]:
        """Return the hull of the region, as (low, high)."""
        region = self.region(confidence)
        if isinstance(region, VectorRegion):
            raise TypeError("A vector has no interval. Choose one quantity with marginal() first.")
        return (region.on_line() if isinstance(region, LabelSet) else region).hull

    def copy(self) -> "Possibility":
        """Return a different quantity with the same contour, such as a second part of a batch."""
        return Possibility(self._contour.copy())

    def __repr__(self) -> str:
        return display.text(self._contour)

    def _cut(self, alpha: float, *, strict: bool) -> Region:
        contour = self._contour
        if isinstance(contour, VectorContour):
            return VectorRegion(contour, alpha, strict=strict)
        assert isinstance(contour, FiniteContour | LineContour)
        return contour.cut(alpha, strict=strict)

    def _subset(self, event: Event) -> RealSet | LabelSet | Predicate:
        contour = self._contour
        if isinstance(contour, FiniteContour):
            return finite_event(contour, event)
        if callable(event):
            return event if isinstance(event, Predicate) else Predicate(event)
        if isinstance(contour, LineContour):
            return line_event(contour, event)
        raise TypeError(
            "An event on a vector is a region or a predicate, such as lambda v: v[0] > v[1]."
        )


def contour_of(value: object, name: str) -> Contour:
    """Return the contour inside a Possibility, for the engines."""
    if not isinstance(value, Possibility):
        raise TypeError(
            f"{name} must be a Possibility, got {type(value).__name__}. Make one with transform(), "
            "infer() or a shape such as triangular()."
        )
    return value._contour


def _plain(values: Array) -> Array | float:
    return values if values.ndim else float(values)


def _finite_heights(contour: FiniteContour, x: Any) -> Array | float:
    if isinstance(x, Hashable) and x in contour.heights:
        return contour.heights[x]
    if isinstance(x, list | tuple | range) or np.ndim(x):
        return np.array([_finite_heights(contour, label) for label in x])
    return max((contour.heights[label] for label in finite_event(contour, {x})), default=0.0)
