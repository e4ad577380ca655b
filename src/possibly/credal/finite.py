"""Sets of laws on finitely many labels. Each kind bounds nested events and expectations."""

import numbers
from abc import ABC, abstractmethod
from collections.abc import Hashable

import numpy as np

from possibly.credal.accuracy import stated
from possibly.credal.masses import Masses
from possibly.measure.contour import FiniteContour
from possibly.numerics.arrays import Array, Indices, Mask

_TIE = 1e-12


class FiniteCredal(ABC):
    """A set of laws on `labels`. The `route` of its accuracy names it."""

    labels: tuple[Hashable, ...]
    accuracy = stated("the given laws")
    origins: frozenset[str] = frozenset()

    @abstractmethod
    def chain(self, walk: Indices) -> Array:
        """Return the upper probability of the first one, two, … of the labels, taken as `walk`."""

    @abstractmethod
    def ranking(self) -> Array:
        """Return the default plausibility order."""

    def upper_expectation(self, values: Array) -> float:
        """Return the Choquet integral, which is the supremum for 2-monotone kinds."""
        walk = np.argsort(-values)
        weights = np.diff(self.chain(walk), prepend=0.0)
        return weighted_sum(weights, values[walk])

    def transformed(self, order: Array) -> Array:
        """Return the upper probability of {order ≤ order(x)} at each label, counting ties."""
        walk = np.argsort(order)
        last = np.searchsorted(order[walk], with_ties(order), side="right") - 1
        heights = np.maximum.accumulate(self.chain(walk))
        return np.asarray(heights[last] / heights[-1])

    def named_order(self, name: str | None) -> Array:
        """Return the default order, or one that goes by the labels' positions."""
        if name is None:
            return self.ranking()
        numeric = all(isinstance(label, numbers.Real) for label in self.labels)
        places = np.array(self.labels if numeric else range(len(self.labels)), dtype=float)
        position = np.argsort(np.argsort(places)).astype(float)
        if name == "symmetric":
            return np.minimum(self.transformed(position), self.transformed(-position))
        return position if name == "cumulative" else -position

    def possible(self) -> Mask:
        """Return which labels may have probability; the others have none under any member."""
        return self.ranking() > 0


def with_ties(levels: Array) -> Array:
    """Raise levels of an order enough to take in those that differ by rounding alone."""
    return np.asarray(levels + _TIE * np.abs(np.where(np.isfinite(levels), levels, 0.0)))


def weighted_sum(weights: Array, values: Array) -> float:
    """Return an upper expectation: values without weight don't count, and ∞ − ∞ is ∞."""
    counted = weights > 0
    if (values[counted] == np.inf).any():
        return np.inf
    return float(weights[counted] @ values[counted])


class Listed(FiniteCredal):
    """The laws in the rows of `masses`, and their mixtures."""

    def __init__(self, labels: tuple[Hashable, ...], masses: Array) -> None:
        self.labels, self.masses = labels, masses

    def chain(self, walk: Indices) -> Array:
        return np.asarray(np.cumsum(self.masses[:, walk], axis=1).max(axis=0))

    def ranking(self) -> Array:
        own = [Listed(self.labels, law[None]).transformed(law) for law in self.masses]
        return np.asarray(np.max(own, axis=0))

    def upper_expectation(self, values: Array) -> float:
        return max(weighted_sum(law, values) for law in self.masses)


class Dominated(FiniteCredal):
    """The laws consistent with a contour."""

    def __init__(self, contour: FiniteContour) -> None:
        self.labels = tuple(contour.heights)
        self.accuracy, self.origins = contour.accuracy, contour.origins
        self.heights = np.array(list(contour.heights.values()), dtype=float)

    def chain(self, walk: Indices) -> Array:
        return np.maximum.accumulate(self.heights[walk])

    def ranking(self) -> Array:
        return self.heights


class Allocated(FiniteCredal):
    """The laws that share out each mass within its focal set. On the line, labels are cells."""

    def __init__(self, source: Masses) -> None:
        self.source, self.accuracy = source, stated("a mass function")
        self.labels = tuple(getattr(source.frame, "labels", range(source.frame.size)))

    def chain(self, walk: Indices) -> Array:
        first = -self.source.highest(-np.argsort(walk).astype(float))
        return np.cumsum(np.bincount(first.astype(np.intp), self.source.masses, walk.size))

    def ranking(self) -> Array:
        return self.source.singletons()

    def upper_expectation(self, values: Array) -> float:
        return weighted_sum(self.source.masses, self.source.highest(values))
