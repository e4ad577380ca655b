"""Laws and random sets that a contour allows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, overload

import numpy as np

from possibly.api.possibility import Possibility, contour_of
from possibly.credal import members
from possibly.credal.approach import highest_vector
from possibly.credal.nested import Nested, on_line
from possibly.measure.contour import Contour, FiniteContour, LineContour, VectorContour
from possibly.measure.events import Event, Region, finite_event, line_event
from possibly.measure.sets import LINE
from possibly.numerics.arrays import Array, Mask, count
from possibly.numerics.randomness import MAX_DRAWS, Rng, Streams

_SHORTFALL = 1e-3


@dataclass(frozen=True, eq=False)
class Witness:
    """A discrete law, with `masses` on `points`."""

    points: Any
    masses: Array


def witness(p: Possibility, event: Event) -> Witness:
    """Return a discrete member of the credal set that gives the event its possibility.

    It puts the mass π(x) on the event's most plausible point x, and the rest on a point where
    π = 1. Where the supremum is not attained, x comes as close as floats and the contour allow.
    For a predicate x is searched for, and a shortfall above 0.001 is an error.

    >>> import possibly as ps
    >>> law = witness(ps.triangular(8, 10, 13), ps.between(12.25, 20))
    >>> law.points, law.masses
    (array([12.25, 10.  ]), array([0.25, 0.75]))
    """
    contour = contour_of(p, "p")
    if isinstance(contour, FiniteContour):
        inside, height = finite_event(contour, event), contour.heights.__getitem__
        best = sorted(filter(inside.__contains__, contour.heights), key=height)[-1:]
        points: Any = [*best, max(contour.heights, key=height)]
    elif isinstance(contour, LineContour):
        subset = Nested(contour).where(event) if callable(event) else line_event(contour, event)
        subsets = subset, contour.restrict(LINE)
        found = (members.highest_point(contour, subset) for subset in subsets)
        points = np.array([point for point in found if point is not None])
    else:
        assert isinstance(contour, VectorContour)
        points = np.array([*_vector_witness(p, contour, event), contour.peaks()[0]])
    first = float(p.contour(points[0])) if len(points) > 1 else 0.0
    if callable(event):
        _check_reached(first, p.possibility(event))
    if first in (0.0, 1.0):
        return Witness(points[:1] if first else points[-1:], np.ones(1))
    return Witness(points, np.array([first, 1 - first]))


def _vector_witness(p: Possibility, contour: VectorContour, event: Event) -> list[Array]:
    goal = p.possibility(event)
    assert callable(event)
    with np.errstate(all="ignore"):
        point = highest_vector(contour, event, goal) if goal else None
    return [] if point is None else [point]


def _check_reached(height: float, goal: float) -> None:
    if goal - height > _SHORTFALL:
        raise ValueError(
            f"The event has possibility {goal:.4g}, but the best point found in it has only "
            f"{height:.4g}. State it with between(), above() or below(), on a marginal()."
        )


def _size(size: int, contour: Contour) -> int:
    width = contour.dimension if isinstance(contour, VectorContour) else 1
    return count(size, "size", least=1, most=MAX_DRAWS // max(width, 10))


def member(p: Possibility, size: int = 1000, rng: Rng = None) -> Any:
    """Return draws from one law that is consistent with the contour: an array, or a list of labels.

    Each is a point of the cut at a uniform level, spread evenly over it on labels and on the line.
    The contour of a multivariate normal or t gives that law itself.

    >>> import possibly as ps
    >>> draws = member(ps.triangular(8, 10, 13), 500, rng=1)
    >>> bool(8 < draws.min() and draws.max() < 13)
    True
    """
    contour, generator = contour_of(p, "p"), Streams.of(rng).generator()
    if isinstance(contour, FiniteContour):
        return members.label_draws(contour, _size(size, contour), generator)
    if isinstance(contour, LineContour):
        return members.line_draws(contour, _size(size, contour), generator)
    assert isinstance(contour, VectorContour)
    return members.vector_draws(
        contour, members.uniform_levels(_size(size, contour), generator), generator
    )


@dataclass(frozen=True, eq=False, repr=False)
class RandomSet(Sequence[Region]):
    """Draws of a nested random set: the cuts of `source` at `levels`, each made when it is read."""

    source: Possibility
    levels: Array

    def __len__(self) -> int:
        return self.levels.size

    @overload
    def __getitem__(self, index: int) -> Region: ...
    @overload
    def __getitem__(self, index: slice) -> "RandomSet": ...
    def __getitem__(self, index: int | slice) -> "Region | RandomSet":
        if isinstance(index, slice):
            return RandomSet(self.source, self.levels[index])
        return self.source.cut(float(self.levels[index]))

    def meets(self, event: Event) -> Mask:
        """Return which of the sets have a point in the event."""
        return self.levels <= self.source.possibility(event)

    def hulls(self) -> tuple[Array, Array]:
        """Return the lowest and the highest end of every set."""
        contour = contour_of(self.source, "p")
        if not isinstance(contour, FiniteContour | LineContour):
            raise TypeError("A vector's sets have no two ends. Take its marginal() first.")
        return on_line(contour).hulls(self.levels)

    def __repr__(self) -> str:
        return f"{len(self):,} draws of a nested random set"


def random_set(p: Possibility, size: int = 1000, rng: Rng = None) -> RandomSet:
    """Return draws of the cut {π ≥ U} at a uniform level U, which holds x with probability π(x).

    >>> import possibly as ps
    >>> sets = random_set(ps.triangular(8, 10, 13), 10_000, rng=1)
    >>> 10 in sets[0], round(float(sets.meets(ps.above(11.5)).mean()), 1)
    (True, 0.5)
    """
    levels = members.uniform_levels(_size(size, contour_of(p, "p")), Streams.of(rng).generator())
    return RandomSet(p, levels)
