"""The protocol that every engine reads and writes: a contour's values and the shape of its cuts."""

import copy
import math
import numbers
import os
from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping
from functools import cached_property
from types import MappingProxyType
from typing import Self

import numpy as np

from possibly.measure.accuracy import Accuracy
from possibly.measure.sets import LabelSet, Piece, RealSet
from possibly.numerics.arrays import Array


class Contour:
    """A possibility contour on some space. Once built, it never changes.

    Two uses of one object are the same quantity. `origins` names the sources of its uncertainty:
    contours that share one, such as two profiles of a fit, cannot be independent.
    """

    accuracy: Accuracy
    name: str | None = None

    @cached_property
    def origins(self) -> frozenset[str]:
        return frozenset({os.urandom(16).hex()})

    def copy(self) -> Self:
        """Return a different quantity with the same contour."""
        twin = copy.copy(self)
        twin.origins = frozenset({os.urandom(16).hex()})
        return twin

    def standard_errors(self, heights: Array) -> Array:
        """Return the simulation standard error of contour values of these heights."""
        # A proportion's error is largest at one half, where `accuracy` states it.
        return 2 * self.accuracy.standard_error * np.sqrt(heights * (1 - heights))


class FiniteContour(Contour):
    """A contour on finitely many hashable labels."""

    def __init__(self, heights: Mapping[Hashable, float], accuracy: Accuracy) -> None:
        self._heights = dict(heights)
        self.accuracy = accuracy

    @property
    def heights(self) -> Mapping[Hashable, float]:
        return MappingProxyType(self._heights)

    @property
    def numeric(self) -> bool:
        """Whether every label is a number."""
        return all(isinstance(label, numbers.Real) for label in self._heights)

    def cut(self, alpha: float, *, strict: bool = False) -> LabelSet:
        """Return {π ≥ alpha}, or {π > alpha} if `strict`; at 0, the support."""
        members = (
            label
            for label, height in self._heights.items()
            if height > alpha or (0 < height == alpha and not strict)
        )
        return LabelSet(members, self._heights)


class LineContour(Contour, ABC):
    """A contour on the real line or, with `integer`, on the integers.

    A kind supplies `values`, `level_set` and `support`. The rest follows, and a kind overrides it
    only to be faster. Kinds that are monotone between known points derive from `Piecewise`.
    """

    integer: bool = False

    @abstractmethod
    def values(self, x: Array) -> Array:
        """Return π at a flat array of finite points."""

    @abstractmethod
    def level_set(self, alpha: float, *, strict: bool) -> RealSet:
        """Return {π ≥ alpha}, or {π > alpha} if `strict`, for 0 < alpha ≤ 1."""

    @abstractmethod
    def support(self) -> RealSet:
        """Return the closure of {π > 0}, including where π is too small for a float."""

    def cut(self, alpha: float, *, strict: bool = False) -> RealSet:
        """Return the level set at any height from 0 to 1; at 0, the support."""
        if strict and alpha == 1:
            return RealSet(integer=self.integer)
        if alpha > 0:
            return self.level_set(alpha, strict=strict)
        support = self.support()
        if not strict or self.integer:
            return support
        ends = np.array([end for pair in support.intervals for end in pair if math.isfinite(end)])
        return support & ~RealSet.points(ends[self.values(ends) == 0]) if ends.size else support

    def hulls(self, alphas: Array) -> tuple[Array, Array]:
        """Return the lowest and the highest end of the cut at each of a flat array of heights."""
        ends = np.array([self.cut(float(alpha)).hull for alpha in alphas]).reshape(-1, 2)
        return ends[:, 0], ends[:, 1]

    def supremum(self, event: RealSet) -> float:
        """Return the supremum of π over the event: the highest cut that meets it, rounded up."""
        if not self.support() & event:
            return 0.0
        if self.cut(1.0) & event:
            return 1.0
        low, high = 1e-300, 1.0
        while high - low > 1e-12 * high:
            middle = math.sqrt(low) * math.sqrt(high)
            low, high = (middle, high) if self.cut(middle) & event else (low, middle)
        return high if low > 1e-300 else 0.0

    def step_heights(self) -> Array | None:
        """Return the sorted values of a contour that takes finitely many, and otherwise None."""
        return None

    def restrict(self, event: RealSet) -> RealSet:
        """Return an event as a subset of this contour's space."""
        if self.integer or not event.integer:
            return RealSet(event.pieces, integer=self.integer)
        if event.length > 10**5:
            raise ValueError("This region of integers is too large an event for a real quantity.")
        members = (k for low, high in event.intervals for k in range(int(low), int(high) + 1))
        return RealSet(Piece(k, k) for k in members)


class VectorContour(Contour, ABC):
    """A contour on vectors, whose coordinates are called `names`."""

    names: tuple[str, ...]

    @abstractmethod
    def values(self, x: Array) -> Array:
        """Return π at points of shape (n, dimension)."""

    @abstractmethod
    def peaks(self) -> Array:
        """Return points from which a search reaches every part of a cut, the highest first."""

    @abstractmethod
    def box(self, alpha: float) -> tuple[Array, Array]:
        """Return the corners of a box that holds {π ≥ alpha}; they may be infinite."""

    @property
    def dimension(self) -> int:
        return len(self.names)

    def slack(self, x: Array, alpha: float) -> Array:
        """Return a function that is ≥ 0 just on {π ≥ alpha}, as smooth as the kind can make it."""
        return self.values(x) - alpha

    def coordinate(self, index: int) -> LineContour | None:
        """Return one coordinate's marginal where a formula gives it, and otherwise None."""
        return None


def default_names(dimension: int) -> tuple[str, ...]:
    """Name coordinates that the user has not named."""
    return tuple(f"x{index}" for index in range(dimension))
