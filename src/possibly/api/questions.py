"""Putting a user's points and events to a contour of any kind."""

from collections.abc import Hashable, Set
from typing import Any

import numpy as np

from possibly.api.vectors import of_whole_vector
from possibly.measure.contour import Contour, FiniteContour, LineContour, VectorContour
from possibly.measure.events import Event, Predicate, Region, VectorRegion, finite_event, line_event
from possibly.measure.sets import LabelSet, RealSet
from possibly.numerics.arrays import FAR, Array, real_array


def heights(contour: Contour, x: Any) -> Array | float:
    """Return the contour at a point, or at each of an array of them."""
    if isinstance(contour, FiniteContour):
        return _finite_heights(contour, x)
    points = real_array(x, "x", infinite=isinstance(contour, LineContour))
    if isinstance(contour, VectorContour):
        if points.shape[-1:] != (contour.dimension,):
            raise ValueError(
                f"x needs the {contour.dimension} coordinates on its last axis, got shape "
                f"{points.shape}."
            )
        found = contour.values(points.reshape(-1, contour.dimension))
        return plain(found.reshape(points.shape[:-1]))
    assert isinstance(contour, LineContour)
    if np.isinf(points).any():
        points = np.clip(points, -FAR, FAR)
    return plain(contour.values(points.ravel()).reshape(points.shape))


def possibility(contour: Contour, event: Event) -> float:
    """Return the supremum of a contour over an event."""
    subset = subset_of(contour, event)
    if isinstance(contour, FiniteContour) and isinstance(subset, LabelSet):
        return max((contour.heights[label] for label in subset), default=0.0)
    if isinstance(contour, LineContour) and isinstance(subset, RealSet):
        return contour.supremum(subset)
    if isinstance(subset, VectorRegion) and subset.contour is contour:
        return subset.own_possibility()
    assert isinstance(contour, LineContour | VectorContour)
    assert isinstance(subset, Predicate)
    from possibly.extension import predicates  # Slow to import, and seldom needed.

    return predicates.possibility(contour, subset)


def cut(contour: Contour, alpha: float, *, strict: bool) -> Region:
    if isinstance(contour, VectorContour):
        return VectorRegion(contour, alpha, strict=strict)
    assert isinstance(contour, FiniteContour | LineContour)
    return contour.cut(alpha, strict=strict)


def subset_of(contour: Contour, event: Event) -> RealSet | LabelSet | Predicate:
    """Return an event as a subset of the contour's space."""
    if isinstance(contour, FiniteContour):
        return finite_event(contour, event)
    if isinstance(event, Predicate):
        return event
    if callable(event):
        vector = isinstance(contour, VectorContour)
        return Predicate(of_whole_vector(contour, event) if vector else event)  # type: ignore[arg-type]
    if isinstance(contour, LineContour):
        return line_event(contour, event)
    if isinstance(event, Set | RealSet) and not event:
        return Predicate(lambda _: False)
    raise TypeError(
        "An event on a vector is a region or a predicate, such as lambda v: v[0] > v[1]."
    )


def plain(values: Array) -> Array | float:
    return values if values.ndim else float(values)


def _finite_heights(contour: FiniteContour, x: Any) -> Array | float:
    if isinstance(x, Hashable) and x in contour.heights:
        return contour.heights[x]
    if isinstance(x, list | tuple | range) or np.ndim(x):
        return np.array([_finite_heights(contour, label) for label in x])
    return max((contour.heights[label] for label in finite_event(contour, {x})), default=0.0)
