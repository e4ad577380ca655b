"""Subsets of the line and of finite spaces. They serve both as events and as regions."""

import math
import numbers
from collections.abc import Hashable, Iterable, Set
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from possibly.numerics.arrays import Array, Mask, real_array


class Piece(NamedTuple):
    """One interval, with each end closed or open."""

    low: float
    high: float
    low_closed: bool = True
    high_closed: bool = True

    def text(self, digits: int = 6) -> str:
        """Write the interval, with more than `digits` where its ends would look alike."""
        span, size = self.high - self.low, max(abs(self.low), abs(self.high))
        if 0 < span < math.inf:
            digits = min(17, digits + max(0, int(math.log10(size / span)) - 1))
        left, right = "[" if self.low_closed else "(", "]" if self.high_closed else ")"
        return f"{left}{self.low:.{digits}g}, {self.high:.{digits}g}{right}"


def _tidy(piece: Piece, integer: bool) -> Piece:
    """Open the infinite ends and, among the integers, move the others onto members."""
    low, high = float(piece.low) + 0.0, float(piece.high) + 0.0
    has_low, has_high = math.isfinite(low), math.isfinite(high)
    if not integer:
        return Piece(
            low, high, has_low and bool(piece.low_closed), has_high and bool(piece.high_closed)
        )
    if has_low:
        low = float(math.ceil(low) if piece.low_closed else math.floor(low) + 1)
    if has_high:
        high = float(math.floor(high) if piece.high_closed else math.ceil(high) - 1)
    return Piece(low, high, has_low, has_high)


@dataclass(frozen=True, init=False)
class RealSet:
    """A finite union of intervals, joined with ``|``, ``&`` and ``~``.

    With `integer`, the space is the integers: the set holds the integers in its pieces, and so
    does whatever is made from it.
    """

    pieces: tuple[Piece, ...]
    integer: bool

    def __init__(self, pieces: Iterable[Piece] = (), *, integer: bool = False) -> None:
        merged: list[Piece] = []
        tidy = (_tidy(piece, integer) for piece in pieces)
        for new in sorted(tidy, key=lambda piece: (piece.low, not piece.low_closed)):
            is_point = new.low == new.high and new.low_closed and new.high_closed
            if not (new.low < new.high or is_point):
                continue
            last = merged[-1] if merged else None
            reach = last.high + integer if last else -math.inf
            if last and (
                new.low < reach or (new.low == reach and (new.low_closed or last.high_closed))
            ):
                high, closed = max((last.high, last.high_closed), (new.high, new.high_closed))
                merged[-1] = last._replace(high=high, high_closed=closed)
            else:
                merged.append(new)
        object.__setattr__(self, "pieces", tuple(merged))
        object.__setattr__(self, "integer", integer)

    @classmethod
    def closed(cls, intervals: Iterable[tuple[float, float]], *, integer: bool = False) -> Self:
        """Return the union of closed intervals."""
        return cls((Piece(low, high) for low, high in intervals), integer=integer)

    @classmethod
    def points(cls, points: Iterable[float]) -> Self:
        """Return a set of single points."""
        return cls.closed((point, point) for point in points)

    @property
    def intervals(self) -> list[tuple[float, float]]:
        """The sorted (low, high) pieces; ends may be infinite."""
        return [(piece.low, piece.high) for piece in self.pieces]

    @property
    def hull(self) -> tuple[float, float]:
        """The lowest and the highest end."""
        if not self.pieces:
            raise ValueError("The region is empty, so it has no interval. Raise the confidence.")
        return self.pieces[0].low, self.pieces[-1].high

    @property
    def length(self) -> float:
        """The total length or, among the integers, the number of members."""
        return sum(piece.high - piece.low + self.integer for piece in self.pieces)

    def closure(self) -> "RealSet":
        """Return the set with every finite end closed."""
        return RealSet.closed(self.intervals, integer=self.integer)

    def contains(self, x: Array) -> Mask:
        """Return which points of an array belong to the set."""
        x = np.asarray(x, dtype=float)
        if not self.pieces:
            return np.zeros(x.shape, dtype=bool)
        table = np.array(self.pieces, dtype=float)
        low, high, low_closed, high_closed = (
            column[np.maximum(np.searchsorted(table[:, 0], x, side="right") - 1, 0)]
            for column in table.T
        )
        inside = np.where(low_closed, x >= low, x > low) & np.where(
            high_closed, x <= high, x < high
        )
        return np.asarray(inside & (x == np.floor(x)) if self.integer else inside)

    def __contains__(self, x: Any) -> bool:
        return bool(self.contains(x))

    def __bool__(self) -> bool:
        return bool(self.pieces)

    def __invert__(self) -> "RealSet":
        gaps, low, closed = [], -math.inf, False
        for piece in self.pieces:
            gaps.append(Piece(low, piece.low, closed, not piece.low_closed))
            low, closed = piece.high, not piece.high_closed
        return RealSet([*gaps, Piece(low, math.inf, closed)], integer=self.integer)

    def __or__(self, other: "RealSet | Set[Any]") -> "RealSet":
        if (added := as_real_set(other)) is None:
            return NotImplemented
        return RealSet(self.pieces + added.pieces, integer=self.integer or added.integer)

    def __and__(self, other: "RealSet | Set[Any]") -> "RealSet":
        if (kept := as_real_set(other)) is None:
            return NotImplemented
        return ~(~self | ~kept)

    def __sub__(self, other: "RealSet | Set[Any]") -> "RealSet":
        if (removed := as_real_set(other)) is None:
            return NotImplemented
        return self & ~removed

    __ror__ = __or__
    __rand__ = __and__

    def __le__(self, other: "RealSet") -> bool:
        return not self & ~other

    def text(self, digits: int = 6) -> str:
        """Write the set, with its ends rounded."""
        if not self.pieces:
            return "∅"
        if self.integer:
            return " ∪ ".join(
                f"{{{low:.0f}}}" if low == high else f"{{{low:.0f}, …, {high:.0f}}}"
                for low, high in self.intervals
            )
        return " ∪ ".join(piece.text(digits) for piece in self.pieces)

    def __repr__(self) -> str:
        return self.text()


LINE = ~RealSet()


def as_real_set(event: object) -> RealSet | None:
    """Return a subset of the line as it is, a set of numbers as its points, and otherwise None."""
    if isinstance(event, Set) and all(isinstance(x, numbers.Real) for x in event):
        return RealSet.points(real_array(list(event), "the event"))
    return event if isinstance(event, RealSet) else None


class LabelSet(frozenset[Hashable]):
    """A subset of a finite space, which knows that space and so has a complement."""

    space: tuple[Hashable, ...]

    def __new__(cls, labels: Iterable[Hashable], space: Iterable[Hashable] = ()) -> Self:
        self = super().__new__(cls, labels)
        self.space = tuple(space)
        return self

    @property
    def intervals(self) -> list[tuple[float, float]]:
        """The members as (low, high) pieces, where the labels are numbers."""
        return self.on_line().intervals

    def on_line(self) -> RealSet:
        """Return the members as points of the line."""
        points = [float(x) for x in list[Any](self) if isinstance(x, numbers.Real)]
        if len(points) < len(self):
            raise TypeError("These labels are not numbers, so they have no interval. Use region().")
        return RealSet.points(points)

    def __invert__(self) -> "LabelSet":
        return LabelSet((label for label in self.space if label not in self), self.space)

    def __or__(self, other: Any) -> "LabelSet":
        if isinstance(other, RealSet):
            other = [label for label in self.space if label in other]
        return LabelSet(self.union(other), self.space)

    def __and__(self, other: Any) -> "LabelSet":
        return LabelSet((label for label in self if label in other), self.space)

    def __repr__(self) -> str:
        members = [repr(label) for label in self.space if label in self]
        return "{" + ", ".join(members) + "}" if members else "∅"
